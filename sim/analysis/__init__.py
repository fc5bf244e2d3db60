"""From tallies to figures, intervals and verdicts."""
