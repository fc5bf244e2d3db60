"""Kannagara: roll some dice, and keep the highest or the lowest.

`pools` answers questions about one roll, and `action` about steps that put rolls together. The
modules beside them hold what both need: what a pool is, and how kernels throw and keep its dice.
"""
