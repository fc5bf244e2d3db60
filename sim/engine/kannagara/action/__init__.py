"""Kannagara's actions: steps that put rolls together, and keep score in counters."""
