"""Kannagara's pools: roll some dice and keep the highest, or the lowest."""
