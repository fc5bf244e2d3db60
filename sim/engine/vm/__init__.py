"""A small vector machine that plays thousands of trials in step, one to a *lane*.

Rules are plain Python over whole numbers. Given ints, they play one trial. Given `Traced` values,
they record their arithmetic on a tape (`tracer`, `signed`), and the `assembler` turns the tape into
a program. Two interpreters run programs: `run_sampled` rolls real dice in every lane, and
`run_exact` gives every way that the dice can fall a lane and a chance.
"""
