"""Formulas, read by Python's own parser and worked out on plain numbers."""

import ast
import operator
import re
from functools import cache

PLAIN_DICE = re.compile(r"\b(\d*)d(\d+)\b")
OPERATORS = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.floordiv,
    ast.Mod: operator.mod,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.And: all,
    ast.Or: any,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.GtE: operator.ge,
    ast.Gt: operator.gt,
}


@cache
def parsed(text):
    """Python can't read `2d6`, so that becomes `plain_dice(2, 6)`."""
    text = PLAIN_DICE.sub(lambda dice: f"plain_dice({dice[1] or 1}, {dice[2]})", text)
    return ast.parse(text.strip(), mode="eval").body


@cache
def name_of(node):
    """The prefix, the name and the arguments of a term such as `it.has(asleep)`.

    The arguments stay text, because some are words and some are formulas.
    """
    if isinstance(node, ast.Call):
        return *name_of(node.func)[:2], tuple(map(ast.unparse, node.args))
    if isinstance(node, ast.Attribute):
        return node.value.id, node.attr, ()
    return None, node.id, ()


@cache
def words_in(formula):
    """All its names, prefixes and arguments, but for the names that follow a prefix."""
    nodes = ast.walk(parsed(formula)) if isinstance(formula, str) else ()
    return {node.id for node in nodes if isinstance(node, ast.Name)} - {"min", "max"}


def terms_joined_by_and(node):
    if isinstance(node, ast.BoolOp) and isinstance(node.op, ast.And):
        return [term for value in node.values for term in terms_joined_by_and(value)]
    return [ast.unparse(node)]


def work_out(formula, look_up):
    """`look_up(prefix, name, arguments)` gives the value of each name. None is skipped."""

    def value(node):
        match node:
            case ast.Constant():
                return node.value
            case ast.UnaryOp():
                return OPERATORS[type(node.op)](value(node.operand))
            case ast.BinOp():
                return OPERATORS[type(node.op)](value(node.left), value(node.right))
            case ast.BoolOp():
                return OPERATORS[type(node.op)]([value(each) for each in node.values])
            case ast.Compare():
                terms = [value(term) for term in (node.left, *node.comparators)]
                links = zip(node.ops, terms, terms[1:], strict=False)
                return all(OPERATORS[type(op)](left, right) for op, left, right in links)
            case ast.Call(func=ast.Name(id="min" | "max" as which)):
                return {"min": min, "max": max}[which](map(value, node.args))
        return look_up(*name_of(node))

    return int(value(parsed(formula)) if isinstance(formula, str) else formula)
