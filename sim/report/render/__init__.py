"""Blocks and charts for each medium. A renderer knows nothing of any study."""
