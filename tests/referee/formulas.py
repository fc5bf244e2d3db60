"""Formulas, read by Python's own parser and worked out on plain numbers."""

import ast
import operator
from functools import cache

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
    return ast.parse(text, mode="eval").body


def work_out(formula, look_up):
    """`look_up(prefix, name, argument)` gives the value of a name such as `it.has(asleep)`."""

    def name(node, argument=None):
        if isinstance(node, ast.Attribute):
            return look_up(node.value.id, node.attr, argument)
        return look_up(None, node.id, argument)

    def value(node):
        match node:
            case ast.Constant():
                return node.value
            case ast.UnaryOp():
                return OPERATORS[type(node.op)](value(node.operand))
            case ast.BinOp():
                return OPERATORS[type(node.op)](value(node.left), value(node.right))
            case ast.BoolOp():
                return OPERATORS[type(node.op)](map(value, node.values))
            case ast.Compare():
                terms = [value(term) for term in (node.left, *node.comparators)]
                links = zip(node.ops, terms, terms[1:], strict=False)
                return all(OPERATORS[type(op)](left, right) for op, left, right in links)
            case ast.Call(func=ast.Name(id="min" | "max" as which)):
                return {"min": min, "max": max}[which](map(value, node.args))
            case ast.Call():
                return name(node.func, node.args[0].id)
        return name(node)

    return int(value(parsed(formula)) if isinstance(formula, str) else formula)
