"""Stage 4: from validated definitions to the engine's plans."""
