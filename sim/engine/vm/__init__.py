"""Thousands of trials in step, one to a lane.

Oracle's rules are plain Python over small whole numbers (`values`). Given ints, they play one
trial: that is a replay. Given `Traced`s, they leave a list of the sums to be done (`program`), in
which all that the scenario doesn't use has dropped out. Two kernels run such a list, each step a
short loop over the lanes (`machine`): `sampling` rolls real dice in every lane, and `weighing`
gives every way that the dice can fall a lane and a weight.
"""
