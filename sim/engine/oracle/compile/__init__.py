"""Trace the rules into the programs that the sampler and the solver run."""
