"""The designer's words: from YAML, through a validated model, to the engine's plans."""
