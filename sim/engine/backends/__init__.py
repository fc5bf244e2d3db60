"""The ways to run a program. None of them knows a game.

`sampled` rolls real dice in every lane. `exact` gives every way that the dice can fall a lane and
a chance.
"""
