"""A library's function in a Python query has that library's meaning and arguments, or is refused."""
# ruff: noqa: F821

import cmath
import math
import statistics
from itertools import count

import awkward as ak
import numpy as np
import pytest

import orthant

LISTS = [[-1.5, -2.25], [4.0], [0.0, 3.0, 1.0], [math.nan, 1.0]]
NUMBERS = [-0.255, 2.5, 7.125, math.nan]


@pytest.fixture(scope="module")
def ds(tmp_path_factory):
    columns = {"xs": LISTS, "x": NUMBERS, "nested": [[[0.0], [0.0]]] * 4}
    return orthant.build(tmp_path_factory.mktemp("libraries") / "events.ort", ak.Array(columns))


@pytest.mark.parametrize(
    "value",
    [
        lambda xs, x: np.sum(xs, -1),
        lambda xs, x: np.sum(xs, axis=0) + np.prod(xs, None),
        lambda xs, x: np.max(xs, 0),
        lambda xs, x: np.min(xs, -1) + np.amax(a=xs),
        lambda xs, x: np.minimum(x, 1) + np.maximum(x, 3),
        lambda xs, x: np.round(x) + np.round(x, decimals=2),
        lambda xs, x: 2 * np.any(xs, 0) + np.all(xs),
        lambda xs, x: np.sqrt(x),
        lambda xs, x: max([[1.0, 2.0], [2.5]], key=np.sum)[0],
        lambda xs, x: ak.sum(xs, -1) + ak.max(xs, 0),
        lambda xs, x: math.prod(xs, start=2) + math.fabs(x),
    ],
)
def test_a_function_gives_what_its_library_gives(ds, value):
    with np.errstate(invalid="ignore"):
        expected = list(map(value, LISTS, NUMBERS))
    np.testing.assert_array_equal(ds.query("select('s', v=value(xs, x))", value=value)["s"]["v"], expected)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        (lambda: total("t", np.min(x, 1)), "is an axis"),
        (lambda: total("t", np.max(xs, x)), "is an axis"),
        (lambda: total("t", np.max(x, 0)), "expected a list"),
        (lambda: total("t", np.sum(xs, 0, None)), "takes 2 arguments"),
        (lambda: total("t", np.max(xs, default=0)), "no parameter 'default'"),
        (lambda: total("t", np.maximum(xs)), "needs its argument"),
        (lambda: total("t", np.maximum(x, 1, 2)), "takes 2 arguments"),
        (lambda: total("t", np.minimum([x, 9], [1, 2])), "expected a number"),
        (lambda: total("t", np.any(nested)), "expected a number"),
        (lambda: total("t", np.max([(x, 9), (1, 2)])), "expected a number"),
        (lambda: total("t", np.emath.sqrt(x)), "cannot call 'np.emath.sqrt'"),
        (lambda: total("t", cmath.sqrt(x)), "cannot call 'cmath.sqrt'"),
        (lambda: statistics.mean("m", x), "cannot call 'statistics.mean'"),
    ],
)
def test_other_arguments_and_functions_are_refused_at_their_line(ds, query, message):
    with pytest.raises(orthant.UsageError, match=rf"(?s)line {query.__code__.co_firstlineno}\b.*{message}"):
        ds.query(query)


def test_an_import_does_not_hide_a_result(ds):
    assert ds.query(lambda: count("n"))["n"].count == len(NUMBERS)
