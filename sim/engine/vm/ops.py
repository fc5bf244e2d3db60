"""The steps that a program is made of. A line of code is (op, out, a, b, c, ...)."""

from enum import IntEnum


class Op(IntEnum):
    FIELD = 0  # a row of the table; never executed
    FILL = 1  # the constant a
    NUMBER = 2  # the cell's number at index a
    COPY = 3
    ADD = 4
    MINUS = 5  # a - b, but never below 0
    TIMES = 6
    LEAST = 7
    MOST = 8
    GREATER = 9
    EQUAL = 10
    ONLY = 11  # a if b else 0
    WHERE = 12  # b if a else c
    ADD_MATCHES = 13  # a, plus the second of each of the next four pairs whose first equals b
    # The next two are only for sampling.
    ROLL = 14  # roll a dice from stream b, with c sides
    COUNT = 15  # how many of the first b dice of roll a show face c or higher
    PICK = 16  # one of 0 to a - 1, from stream b
    BINOMIAL = 17  # how many of a dice show one of b faces out of c; weighing only


WIDTH = 12  # of a line

# How many of a step's operands are rows. The rest are plain numbers.
ROW_OPERANDS: dict[int, int] = dict.fromkeys(map(int, Op), 2) | {
    Op.FIELD: 0,
    Op.FILL: 0,
    Op.NUMBER: 0,
    Op.COPY: 1,
    Op.WHERE: 3,
    Op.ADD_MATCHES: 10,
    Op.ROLL: 1,
    Op.PICK: 1,
    Op.BINOMIAL: 1,
}
