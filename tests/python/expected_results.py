"""What the calls of results, as plain Python recorded them, must come to."""

import bisect
import collections
import math

import numpy as np

from plain_python import is_nan

HUGE = 1e100


class Near:
    """A sum, which may differ by the rounding of terms of size `scale`."""

    def __init__(self, value, scale):
        self.value, self.scale = float(value), float(scale)

    def __eq__(self, other):
        other = math.nan if other is None else float(other)
        if HUGE < self.scale < math.inf:  # whether it overflows depends on the order of the terms
            return True
        if not math.isfinite(self.value):
            return repr(self.value) == repr(other)
        return abs(self.value - other) <= 1e-10 * self.scale + 1 / HUGE

    __hash__ = None

    def __repr__(self):
        return f"about {self.value}"


ANYTHING = Near(0, 2 * HUGE)


def summed(terms):
    terms = np.array(terms, float)
    return Near(terms.sum(), min(np.abs(terms[np.isfinite(terms)]).sum(), 2 * HUGE))


def points_of(fills, stride=1):
    """The (values..., weight) that hold no NaN, and how many others there are."""
    points = []
    for fill in fills:
        values = fill.args[::stride]
        rows = [[item] for item in values[0]] if values and isinstance(values[0], list) else [values]
        points += [(*row, fill.named.get("weight", 1)) for row in rows]
    kept = [point for point in points if not any(map(is_nan, point))]
    return kept, len(points) - len(kept)


def expected_count(fills):
    weights = [float(w) for (w,) in points_of(fills)[0]]
    sums = {"sumw": summed(weights), "sumw2": summed([w * w for w in weights])}
    return {"count": len(weights)} | (sums if "weight" in fills[0].named else {})


def expected_moments(fills):
    points, missing = points_of(fills)
    x, w = np.array(points, float).reshape(-1, 2).T
    size = min(np.abs(x[np.isfinite(x)]).max(initial=0), 2 * HUGE)
    mean = (x * w).sum() / w.sum()
    fields = {
        "count": len(points),
        "missing": missing,
        "sum": summed(x * w),
        "mean": Near(mean, size),
        "std": Near(np.sqrt((w * (x - mean) ** 2).sum() / w.sum()), size),
        "min": min((value + 0 for value, _ in points), default=math.nan),
        "max": max((value + 0 for value, _ in points), default=math.nan),
    }
    wanted = {"total": ["count", "sum"], "mean": ["count", "mean"], "stats": list(fields)}[fills[0].kind]
    return {name: fields[name] for name in wanted}


def expected_fit(fills):
    points, _ = points_of(fills)
    x, y, w = np.array(points, float).reshape(-1, 3).T
    dx, dy = (v - (v * w).sum() / w.sum() for v in (x, y))
    xx, xy, yy = ((w * a * b).sum() / w.sum() for a, b in ((dx, dx), (dx, dy), (dy, dy)))
    # Without a spread that stands out from the values' size, the line is only rounding.
    if not all(1 / HUGE < 1e-6 * (v * v).max(initial=0) < spread < HUGE for v, spread in ((x, xx), (y, yy))):
        return {"count": len(points)}
    return {"count": len(points), "slope": Near(xy / xx, 1e3 * np.sqrt(yy / xx)), "r": Near(xy / np.sqrt(xx * yy), 1e3)}


def expected_quantiles(fills):
    x = sorted(float(value) for value, _ in points_of(fills, stride=2)[0])
    values = []
    for level in fills[0].args[1]:
        place = level * (len(x) - 1)
        low, high = (x[math.floor(place)], x[math.ceil(place)]) if x else (math.nan, math.nan)
        between = Near(low + (high - low) * (place % 1), abs(low) + abs(high))
        values.append(ANYTHING if math.isinf(low) or math.isinf(high) else between)
    return {"count": len(x), "values": values}


def expected_hist(fills):
    def edges_of(bins):
        if isinstance(bins, list):
            return [float(edge) for edge in bins]
        n, low, high = bins
        return [(low * (n - i) + high * i) / n for i in range(n + 1)]

    edges = [edges_of(bins) for bins in fills[0].args[1::2]]
    points, missing = points_of(fills, stride=2)
    values, variances = np.zeros((2, *(len(axis) + 1 for axis in edges)))
    for *point, weight in points:
        place = tuple(map(bisect.bisect_right, edges, point))
        values[place] += weight  # the weights are multiples of 1/8, so these sums are exact
        variances[place] += weight * weight
    fields = {"edges": edges, "missing": missing, "values": values.tolist()}
    return fields | ({"variances": variances.tolist()} if "weight" in fills[0].named else {})


def expected_select(fills):
    return {"count": len(fills), "columns": {name: [fill.named[name] for fill in fills] for name in fills[0].named}}


def expected_top(fills):
    ranked = sorted((fill for fill in fills if not is_nan(fill.args[1])), key=lambda fill: -fill.args[1])
    ranked = ranked[: fills[0].args[0]]
    columns = {name: [fill.named[name] for fill in ranked] for name in fills[0].named if name != "by"}
    return {"columns": columns | {"key": [fill.args[1] for fill in ranked]}}


def expected_regions(fills):
    left = {fill.cell.indices: (fill.cell, fill.args[0]) for fill in fills if not is_nan(fill.args[0])}
    regions = []
    while left:
        members = [left.pop(min(left))]
        for cell, _ in members:
            members.extend(left.pop(indices) for indices in cell.neighbours() if indices in left)
        x = [float(value) for _, value in members]
        summary = {"cells": len(x), "min": min(x), "max": max(x), "mean": Near(np.mean(x), np.abs(x).max())}
        regions.append(summary | {"bounds": members[0][0].grid.bounds_of([cell.indices for cell, _ in members])})
    return {"regions": sorted(regions, key=lambda region: -region["cells"])}


def expected_spells(fills):
    grid, along = fills[0].cell.grid, fills[0].named["along"]
    axis, runs = grid.dimensions.index(along), {}  # the length of each run, by its last cell
    for indices in sorted({fill.cell.indices for fill in fills}):
        step = indices[axis]
        before = None if grid.spans_gap(along, step - 1, step) else (*indices[:axis], step - 1, *indices[axis + 1 :])
        runs[indices] = runs.pop(before, 0) + 1
    lengths = [length for length in runs.values() if length >= fills[0].named["min_length"]]
    return {"count": len(lengths), "longest": max(lengths, default=0), "cells": sum(lengths)}


EXPECTED = {
    "regions": expected_regions,
    "spells": expected_spells,
    "count": expected_count,
    "total": expected_moments,
    "mean": expected_moments,
    "stats": expected_moments,
    "fit": expected_fit,
    "quantiles": expected_quantiles,
    "hist": expected_hist,
    "select": expected_select,
    "top": expected_top,
}


def expected_result(fills):
    kind = fills[0].kind
    if "by" not in fills[0].named:
        return {"kind": kind} | EXPECTED[kind](fills)
    groups = collections.defaultdict(list)
    for fill in fills:
        by = fill.named["by"]
        key = tuple(by.values()) if isinstance(by, dict) else by if isinstance(by, tuple) else (by,)
        # An empty list of values reaches no group.
        if not any(map(is_nan, key)) and fill.args[:1] != ([],):
            groups[key].append(fill)
    return {"kind": kind, "groups": [{"key": list(key)} | EXPECTED[kind](groups[key]) for key in sorted(groups)]}


def assert_agrees(expected, actual, path):
    if isinstance(expected, dict):
        for name, value in expected.items():
            assert name in actual, f"{path} has no {name}"
            assert_agrees(value, actual[name], f"{path}.{name}")
    elif isinstance(expected, list):
        assert len(expected) == len(actual), f"{path}: expected {len(expected)} items, got {len(actual)}"
        for i, pair in enumerate(zip(expected, actual, strict=True)):
            assert_agrees(*pair, f"{path}[{i}]")
    else:
        if isinstance(expected, float):
            actual = math.nan if actual is None else float(actual)
        same = expected == actual or (is_nan(expected) and is_nan(actual))
        assert same and isinstance(expected, bool) == isinstance(actual, bool), f"{path}: {actual}, not {expected}"


def assert_same_results(calls, results):
    fills = collections.defaultdict(list)
    for fill in calls:
        fills[fill.name].append(fill)
    with np.errstate(all="ignore"):
        assert_agrees({name: expected_result(own) for name, own in fills.items()}, results, "results")
    for name in results.keys() - fills.keys():
        result = results[name]
        held = [*map(result.get, ("count", "missing", "groups", "regions")), *result.get("columns", {}).values()]
        assert not any(held) and not (result["kind"] == "hist" and np.any(result.get("values"))), f"{name} is filled"
