"""Stage 2: the keys that a scenario may have, and their validation."""
