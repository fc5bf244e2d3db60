"""Stage 1: from text to YAML trees, numbers, names and dice notation."""
