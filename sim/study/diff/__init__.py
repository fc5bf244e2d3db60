"""`sim diff`."""
