"""Stage 3: includes, `like`, and the changes that `--set` and sweeps make."""
