"""Other ways to get the same answers. None of them uses Wildkeep's rules."""
