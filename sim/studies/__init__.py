"""Questions over many cells: run, check, tune, compare, rulings and diff."""
