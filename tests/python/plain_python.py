"""The meaning of a query: CPython runs it once for each event, with the language's few differences.

Orthant raises only where a result needs the value. So what Python would raise on gives FAULT here, which spreads
through all that is computed from it. A result needs it if it arrives there, or if its truth decides what is filled.
"""

import ast
import bisect
import collections
import functools
import itertools
import math
import operator
import types

import numpy as np
import pyarrow as pa

from plain_numbers import Constant, Float32, MarkedLiterals

RESULT_KINDS = ["count", "total", "mean", "stats", "fit", "quantiles", "hist", "select", "top"]

Fill = collections.namedtuple("Fill", "kind name args named")
# `fills` is None if a fault hides them. Orthant may fail at any row that `raises`, and must if one `needs` a fault.
Outcome = collections.namedtuple("Outcome", "fills raises needs")


class NoWayOnError(Exception):
    """A fault is looped over or unpacked."""


class TooSlowError(Exception):
    """The query takes more steps than a test should spend."""


class Fault:
    made = False
    truth = False

    def __bool__(self):
        return Fault.truth

    def __iter__(self):
        raise NoWayOnError

    def _spread(self, *_):
        return self

    __lt__ = __le__ = __gt__ = __ge__ = __eq__ = __ne__ = _spread
    __hash__ = object.__hash__

    def __repr__(self):
        return "FAULT"


FAULT = Fault()


def fault():
    Fault.made = True
    return FAULT


def strict(function):
    """A fault among the arguments is the answer; so is what Python raises."""

    def call(*args, **named):
        if any(arg is FAULT for arg in args):
            return FAULT
        try:
            result = function(*args, **named)
        except (ArithmeticError, LookupError, ValueError):
            return fault()
        return Constant(result) if type(result) is float and {*map(type, args)} == {Constant} else result

    return call


def is_nan(x):
    return isinstance(x, float) and math.isnan(x)


def wrapped(x):
    return (x + 2**63) % 2**64 - 2**63 if type(x) is int else x


def ieee(function):
    return lambda *args: float(function(*map(float, args)))


def arithmetic(on_ints, on_floats=None):
    def call(a, b):
        if isinstance(a, float) or isinstance(b, float):
            return (on_floats or on_ints)(a, b)
        return wrapped(on_ints(a, b))

    return call


def int_power(base, exponent):
    return pow(base, exponent, 2**64) if exponent >= 0 else fault()


def to_int(x):
    return int(x) if -(2**63) <= x < 2**63 else fault()


def rounding(function):
    return lambda x, *digits: float(function(x, *digits)) if isinstance(x, float) else int(x)


class Record:
    def __init__(self, origin, fields):
        self.origin, self.fields = origin, fields

    def __eq__(self, other):
        return self.origin == other.origin if isinstance(other, Record) else NotImplemented

    __hash__ = None


class Vector:
    def __init__(self, px, py, pz, energy):
        self.px, self.py, self.pz, self.energy = self.parts = px, py, pz, energy

    def __add__(self, other):
        return Vector(*map(operator.add, self.parts, other.parts))

    def __sub__(self, other):
        return Vector(*map(operator.sub, self.parts, other.parts))

    pt = property(lambda self: math.hypot(self.px, self.py))
    phi = property(lambda self: math.atan2(self.py, self.px))
    eta = property(lambda self: math.asinh(np.divide(self.pz, self.pt)))

    @property
    def mass(self):
        square = self.energy**2 - self.px**2 - self.py**2 - self.pz**2
        return math.copysign(math.sqrt(abs(square)), square)


@strict
def field(thing, name):
    if isinstance(thing, list):
        return [field(item, name) for item in thing]
    return thing.fields[name] if isinstance(thing, Record) else getattr(thing, name)


@strict
def from_polar(pt, eta, phi, mass):
    pz = pt * math.sinh(eta)
    return Vector(pt * math.cos(phi), pt * math.sin(phi), pz, math.hypot(pt, pz, mass))


def p4(*things, **parts):
    names = ("pt", "eta", "phi", "mass")
    if parts:
        return from_polar(*(parts[name] for name in names))
    if len(things) == 1 and isinstance(things[0], list | tuple):
        things = things[0]
    vectors = [t if isinstance(t, Vector) else from_polar(*(field(t, name) for name in names)) for t in things]
    return functools.reduce(OPERATORS["Add"], vectors, Vector(0.0, 0.0, 0.0, 0.0))


def delta_phi(a, b):
    a, b = (x if isinstance(x, float) else field(x, "phi") for x in (a, b))
    return (a - b + math.pi) % (2 * math.pi) - math.pi


def ancestors(records, index, parent):
    found = []
    while 0 <= index < len(records) and len(found) < len(records):
        found.append(records[index])
        index = field(found[-1], parent)
        if index is FAULT:
            return FAULT
    return found


def extreme(function):
    def call(*args, key=None, **default):
        items = list(args[0] if len(args) == 1 else args)
        if key:
            keys = [key(item) for item in items]
            places = [i for i, own in enumerate(keys) if not is_nan(own)]
            return items[function(places, key=keys.__getitem__, default=0)] if items else function([], **default)
        return math.nan if any(map(is_nan, items)) else function(items, **default)

    return call


def ordered(items, key=lambda item: item, reverse=False):
    pairs = [(key(item), item) for item in items]
    in_order = sorted((pair for pair in pairs if not is_nan(pair[0])), key=lambda pair: pair[0], reverse=bool(reverse))
    return [item for _, item in in_order] + [item for own, item in pairs if is_nan(own)]


def listed(function):
    return lambda *args: list(function(*args))


def contains(part, whole):
    """Unlike Python's `in`, this never takes a NaN for itself."""
    return part in whole if isinstance(whole, str | dict) else any(part == item for item in whole)


def item_at(whole, index, is_literal):
    return whole[index] if is_literal or isinstance(whole, dict) or index >= 0 else fault()


OPERATORS = {
    name: strict(function)
    for name, function in {
        "Add": arithmetic(operator.add),
        "Sub": arithmetic(operator.sub),
        "Mult": arithmetic(operator.mul),
        "Div": ieee(np.divide),
        "FloorDiv": arithmetic(operator.floordiv, ieee(np.floor_divide)),
        "Mod": arithmetic(operator.mod, ieee(np.mod)),
        "Pow": arithmetic(int_power, lambda a, b: a * a if b == 2 else ieee(np.power)(a, b)),
        "BitAnd": operator.and_,
        "BitOr": operator.or_,
        "BitXor": operator.xor,
        "LShift": lambda a, b: wrapped(a << min(b, 64)),
        "RShift": operator.rshift,
        "USub": lambda a: wrapped(-a),
        "UAdd": operator.pos,
        "Invert": operator.invert,
        "Not": operator.not_,
        "In": contains,
        "NotIn": lambda part, whole: not contains(part, whole),
        "Is": operator.eq,
        "IsNot": operator.ne,
        "Item": item_at,
        "Slice": lambda whole, low, high: whole[low:high],
    }.items()
}

FUNCTIONS = {
    name: strict(function)
    for name, function in {
        **{f.__name__: f for f in (len, any, all, list, float, bool, p4, delta_phi, ancestors)},
        **{f.__name__: listed(f) for f in (zip, range, itertools.combinations, itertools.product)},
        **{n: ieee(getattr(np, n)) for n in ("sqrt", "exp", "log", "log10", "sin", "cos", "tan", "hypot")},
        **{n: ieee(getattr(np, n)) for n in ("sinh", "cosh", "tanh")},
        **{n: ieee(getattr(np, "arc" + n[1:])) for n in ("asin", "acos", "atan", "atan2", "asinh")},
        **{n: getattr(math, n) for n in ("radians", "degrees", "isnan", "isfinite")},
        # Python's own sum compensates for rounding since 3.12.
        "sum": lambda items, start=0: OPERATORS["Add"](start, functools.reduce(OPERATORS["Add"], items, 0)),
        "prod": lambda items: functools.reduce(OPERATORS["Mult"], items, 1),
        "enumerate": lambda items, start=0: [(wrapped(i), item) for i, item in enumerate(items, start)],
        "abs": lambda x: wrapped(abs(x)),
        "int": to_int,
        "min": extreme(min),
        "max": extreme(max),
        "sorted": ordered,
        "bisect": bisect.bisect_right,
        "floor": rounding(np.floor),
        "ceil": rounding(np.ceil),
        "round": rounding(np.round),
        "replace": lambda record, **fields: Record(record.origin, record.fields | fields),
        "delta_r": lambda a, b: math.hypot(field(a, "eta") - field(b, "eta"), delta_phi(a, b)),
    }.items()
}


def call_of(name, *args):
    return ast.Call(ast.Name(name, ast.Load()), list(args), [])


class Differences(ast.NodeTransformer):
    """Turns the operators whose meaning differs into calls, and counts the steps of loops."""

    def generic_visit(self, node):
        match super().generic_visit(node):
            case ast.BinOp(a, op, b) | ast.Compare(a, [ast.In() | ast.NotIn() | ast.Is() | ast.IsNot() as op], [b]):
                return call_of(type(op).__name__, a, b)
            case ast.UnaryOp(ast.USub(), ast.Constant(value)):
                return ast.Constant(-value)
            case ast.UnaryOp(op, a):
                return call_of(type(op).__name__, a)
            case ast.AugAssign(target, op, b):
                return ast.Assign([target], call_of(type(op).__name__, ast.Name(target.id, ast.Load()), b))
            case ast.Subscript(whole, ast.Slice(low, high)):
                return call_of("Slice", whole, low or ast.Constant(None), high or ast.Constant(None))
            case ast.Subscript(whole, index):
                return call_of("Item", whole, index, ast.Constant(isinstance(index, ast.Constant)))
            case ast.Attribute(thing, name):
                return call_of("Field", thing, ast.Constant(name))
            case ast.Name(name) if name in NULLABLE:
                return call_of("Present", node)
            case ast.For() | ast.comprehension():
                node.iter = call_of("Counted", node.iter)
            case ast.Lambda():
                node.body = call_of("Counted", node.body)
        return node


# Reading one of these may itself be a fault.
NULLABLE = {"patchy"}


def without_nulls(value, kind):
    if pa.types.is_list(kind):
        return [without_nulls(item, kind.value_type) for item in value or []]
    if pa.types.is_struct(kind):
        return {part.name: without_nulls(value[part.name], part.type) for part in kind}
    value = math.nan if value is None and pa.types.is_floating(kind) else value
    return Float32(value) if pa.types.is_float32(kind) else value


def events_of(table):
    """For each row of a table from random_events.py, the names that a query can read."""
    events = []
    for row in table.to_pylist():
        names = without_nulls(row, pa.struct(table.schema))
        muon = {name.removeprefix("Muon_"): items for name, items in names.items() if name.startswith("Muon_")}
        names["Muon"] = [{name: items[i] for name, items in muon.items()} for i in range(len(muon["pt"]))]
        for group in ("Jet", "Muon"):
            names[group] = [Record((group, i), fields) for i, fields in enumerate(names[group])]
            names[f"n{group}"] = len(names[group])
        names |= {f"Jet_{name}": field(names["Jet"], name) for name in ("pt", "iso", "id", "hits")}
        names["MET"] = Record("MET", {"pt": names["MET_pt"], "phi": names["MET_phi"]})
        names["row"] = types.SimpleNamespace(get=functools.partial(column_or, names))
        events.append(names)
    return events


def column_or(names, name, default):
    return default if names.get(name) is None else names[name]


class Query:
    def __init__(self, code, most_steps):
        module = ast.parse("def Event():\n    for _ in (0,):\n        pass")
        module.body[0].body[0].body = MarkedLiterals().visit(Differences().visit(ast.parse(code))).body
        self.steps_left, self.fills = most_steps, []
        self.names = {"__builtins__": {}, "pi": math.pi, "inf": math.inf, "nan": math.nan, **OPERATORS, **FUNCTIONS}
        self.names |= {"Constant": Constant}
        self.names |= {"Field": field, "Counted": self.counted, "Present": lambda x: fault() if x is None else x}
        self.names |= {kind: functools.partial(self.fill, kind) for kind in RESULT_KINDS}
        exec(compile(ast.fix_missing_locations(module), "query", "exec"), self.names)

    def counted(self, value):
        self.steps_left -= len(value) if isinstance(value, list) else 1
        if self.steps_left < 0:
            raise TooSlowError
        return value

    def fill(self, kind, name, /, *args, **named):
        self.fills.append(Fill(kind, name, args, named))

    def attempt(self, truth_of_faults):
        Fault.truth, self.fills = truth_of_faults, []
        try:
            self.names["Event"]()
        except NoWayOnError:
            return None
        return self.fills

    def run(self, event):
        self.names.update(event)
        Fault.made = False
        with np.errstate(all="ignore"):
            fills = self.attempt(False)
            if not Fault.made:
                return Outcome(fills, raises=False, needs=False)
            others = self.attempt(True)
        if fills is None or others is None:
            return Outcome(None, raises=True, needs=False)
        return Outcome(fills, raises=True, needs="FAULT" in repr(fills) or repr(fills) != repr(others))
