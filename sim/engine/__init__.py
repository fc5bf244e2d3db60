"""Numbers only: plans go in, and counts or a row a trial come out."""

# Raise this whenever a seed would give other dice, or a rule is corrected.
ENGINE_VERSION = 2
