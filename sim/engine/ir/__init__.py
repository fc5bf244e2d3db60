"""From rules to programs, which play thousands of trials in step, one to a *lane*.

Rules are plain Python over whole numbers. Given ints, they play one trial. Given `Traced` values,
they record their arithmetic on a tape (`tracer`, `signed`), and the `assembler` turns the tape into
a program for the back ends.
"""
