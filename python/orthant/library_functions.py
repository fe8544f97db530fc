"""The functions of Python's libraries that a query may call. Each has its library's meaning and arguments.

A name alone does not tell: ``np.max(x, 0)`` takes an axis, where the language's ``max(x, 0)`` takes a second number.
"""

import ast
import sys
from collections.abc import Iterable
from typing import NamedTuple

from .errors import UsageError

LIBRARIES = {*sys.stdlib_module_names, "awkward", "matplotlib", "numpy", "scipy"}
# Called by these bare names, a function is the language's result, whatever else has been imported.
RESULTS = {"count", "total", "mean", "stats", "fit", "quantiles", "hist", "select", "top", "regions", "spells"}


class Translation(NamedTuple):
    """The language's function ``name``; or, with parameters, a function that returns ``body``."""

    name: str
    parameters: str = ""
    body: str = ""


def _alike(names: Iterable[str], **renamed: str) -> dict[str, Translation]:
    return {name: Translation(own) for name, own in ({name: name for name in names} | renamed).items()}


def _reductions(library: str, array: str, bodies: dict[str, str]) -> dict[str, Translation]:
    return {
        name: Translation(f"{library}_{name}", f"{array}, axis=None", body.format(array))
        for name, body in bodies.items()
    }


_SHARED = (
    *("sqrt", "exp", "log", "log10", "sin", "cos", "tan", "sinh", "cosh", "tanh", "hypot"),
    *("floor", "ceil", "radians", "degrees", "isnan", "isfinite"),
)
_INVERSES = ("asin", "acos", "atan", "atan2", "asinh")
_BUILTINS = (
    *("abs", "all", "any", "bool", "enumerate", "float", "int", "len", "list"),
    *("max", "min", "range", "round", "sorted", "sum", "zip"),
)
# A unary plus refuses all but numbers, so nested lists are never ordered or tested as Python's lists are.
_REDUCTIONS = {
    **{name: name + "({})" for name in ("sum", "prod")},
    **{name: name + "([+x for x in {}])" for name in ("any", "all", "min", "max")},
}
_FUNCTIONS = {
    "builtins": _alike(_BUILTINS),
    "math": _alike([*_SHARED, *_INVERSES, "prod"], fabs="abs"),
    "itertools": _alike(["combinations", "product"]),
    "bisect": _alike([], bisect_right="bisect"),
    "operator": _alike(["abs"]),
    "numpy": {
        **_alike(_SHARED, absolute="abs", fabs="abs", deg2rad="radians", rad2deg="degrees"),
        **_alike([], **{f"arc{name[1:]}": name for name in _INVERSES}),
        "minimum": Translation("np_minimum", "x1, x2", "min(+x1, +x2)"),
        "maximum": Translation("np_maximum", "x1, x2", "max(+x1, +x2)"),
        **dict.fromkeys(("round", "around"), Translation("np_round", "a, decimals=0", "round(a, decimals)")),
        **_reductions("np", "a", _REDUCTIONS | {"amin": _REDUCTIONS["min"], "amax": _REDUCTIONS["max"]}),
    },
    "awkward": _alike(["combinations"]) | _reductions("ak", "array", _REDUCTIONS),
}


def is_of_a_library(value: object) -> bool:
    module = getattr(value, "__module__", None) or type(value).__module__
    return callable(value) and module.partition(".")[0] in LIBRARIES


def translate(function: object, text: str, call: ast.Call | None) -> Translation:
    """``text`` is how the query names the function, and ``call`` is None where it only passes it on."""
    if call and text in RESULTS:
        return Translation(text)
    found = (
        translation
        for library, functions in _FUNCTIONS.items()
        for name, translation in functions.items()
        if getattr(sys.modules.get(library), name, None) is function
    )
    if (translation := next(found, None)) is None:
        raise UsageError(f"a query cannot call '{text}'; write it with the language's own functions")
    if not translation.parameters.endswith("axis=None"):
        return translation
    if call is None:
        return translation._replace(parameters=translation.parameters.partition(",")[0])
    axes = [*call.args[1:2], *(keyword.value for keyword in call.keywords if keyword.arg == "axis")]
    if any(ast.unparse(axis) not in ("None", "0", "-1") for axis in axes):
        raise UsageError(
            f"the second argument of '{text}' is an axis, and a query's list has only one: write 0, -1 or None. "
            "For the smaller or larger of two numbers, use np.minimum or np.maximum"
        )
    return translation
