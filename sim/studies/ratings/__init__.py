"""`sim ratings`."""
