"""The result folder: written whole or not at all, resumed after a break, and opened again."""
