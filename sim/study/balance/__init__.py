"""`sim balance`."""
