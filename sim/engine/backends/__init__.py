"""The ways to run a program. None of them knows a game.

`sampled` rolls real dice in every lane, for the trials in a `table`. Its arithmetic is interpreted
by `arithmetic`, until a program has run for long enough that `native` compiles it. `exact` gives
every way that the dice can fall a lane and a chance.
"""
