"""Floats that compare as a query's do: a constant is rounded to float32 where it meets a stored float32."""

import ast
import operator

import numpy as np

THRESHOLDS = [0.1, 0.3, -45.1, 273.15]


def around(thresholds):
    """The float32 of each, and its two neighbours."""
    at = np.array(thresholds, np.float32)
    return np.concatenate([at, np.nextafter(at, np.float32(np.inf)), np.nextafter(at, np.float32(-np.inf))]).tolist()


def comparison(test):
    def compare(self, other):
        if {type(self), type(other)} == {Float32, Constant}:
            return bool(test(np.float32(self), np.float32(other)))
        return test(float(self), float(other) if isinstance(other, float) else other)

    return compare


class Marked(float):
    __lt__, __le__, __gt__, __ge__ = map(comparison, (operator.lt, operator.le, operator.gt, operator.ge))
    __eq__, __ne__ = comparison(operator.eq), comparison(operator.ne)
    __hash__ = float.__hash__

    def __pos__(self):
        return self

    def __neg__(self):
        return type(self)(-float(self))

    def __abs__(self):
        return type(self)(abs(float(self)))


class Float32(Marked):
    pass


class Constant(Marked):
    pass


class MarkedLiterals(ast.NodeTransformer):
    def visit_Constant(self, node):
        return ast.Call(ast.Name("Constant", ast.Load()), [node], []) if isinstance(node.value, float) else node
