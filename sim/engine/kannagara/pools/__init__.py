"""Questions about one roll: its total, a contest, rolls that add up, and kegare."""
