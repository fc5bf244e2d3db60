"""One trial, told in words."""
