"""The workbench: a local page on a game's folder, which answers as the designer turns its knobs."""
