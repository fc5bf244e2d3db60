"""How a study's work is split into jobs, played and saved."""
