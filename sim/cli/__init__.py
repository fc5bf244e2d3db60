"""The `sim` command: parse, call, print. Heavy libraries are imported inside the commands."""
