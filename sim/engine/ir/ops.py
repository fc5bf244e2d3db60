"""The operations that a program is made of. A line of code is (op, out, a, b, c, d, ...)."""

# Inputs, which are the same in every lane or come from the table of trials.
FIELD = 0  # row a of the table
FILL = 1  # the constant a
NUMBER = 2  # the cell's number at index a
TURN = 3  # the turn's number less the cell's number at index a, kept within 0 and b

# Arithmetic.
ADD = 4
MINUS = 5  # a - b, but never below 0
TIMES = 6
DIVIDE = 7  # a divided by b, which is at least 1, rounded down
LEAST = 8
MOST = 9
GREATER = 10
EQUAL = 11
ONLY = 12  # a if b else 0
WHERE = 13  # b if a else c
ADD_MATCHES = 14  # a, plus the second of each of the next four pairs whose first equals b

RECORD = 15  # adds a, from every lane, to the run's total number b

# Dice.
COUNT = 16  # sampled only: how many of a dice from stream b, with c sides, show face d or higher
PICK = 17  # one of 0 to a - 1, from stream b
BINOMIAL = 18  # exact only: how many of a dice show one of b faces out of c

WIDTH = 12  # of a line

_OTHER_THAN_TWO = dict.fromkeys((FIELD, FILL, NUMBER, TURN), 0) | {WHERE: 3, ADD_MATCHES: 10}
_OTHER_THAN_TWO |= dict.fromkeys((RECORD, COUNT, PICK, BINOMIAL), 1)

# For each op, how many of its operands are values. The rest are plain numbers.
VALUE_OPERANDS = tuple(_OTHER_THAN_TWO.get(op, 2) for op in range(BINOMIAL + 1))
