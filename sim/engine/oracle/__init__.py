"""The Oracle System: the steps of a turn, and the loops that sample, solve and replay them."""
