"""The Oracle System's rules, as plain arithmetic over ints or traced values."""
