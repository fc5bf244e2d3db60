"""Levels of play: what a side may choose, and the search for its best choices."""
