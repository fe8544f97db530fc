"""Grids in memory, and queries on them cell by cell in plain Python."""

import ast
import collections
import itertools
import math

import netCDF4
import numpy as np

from plain_numbers import Constant, Float32, MarkedLiterals
from plain_python import FUNCTIONS

Fill = collections.namedtuple("Fill", "kind name args named cell")
KINDS = ("count", "total", "mean", "stats", "fit", "hist", "quantiles", "select", "top", "regions", "spells")


class Time(str):
    """A day of the 360-day calendar. As its own ISO text it sorts, and compares with results, as it should."""

    def __new__(cls, days):
        year, month, day = 2000 + days // 360, days % 360 // 30 + 1, days % 30 + 1
        self = super().__new__(cls, f"{year}-{month:02}-{day:02}T00:00:00")
        self.year, self.month, self.day = year, month, day
        self.season = ("DJF", "MAM", "JJA", "SON")[month % 12 // 3]
        return self

    def __le__(self, period):
        return self[: len(period)] <= str(period)

    def __gt__(self, period):
        return self[: len(period)] > str(period)


class Grid:
    """`axes` gives each dimension's values, and `variables` each name's dimensions and masked array."""

    def __init__(self, axes, variables):
        self.axes, self.variables, self.dimensions = axes, variables, list(axes)
        self.decoded = {name: values.astype(float).filled(math.nan) for name, (_, values) in variables.items()}
        lon = axes["lon"]
        self.wraps = len(lon) > 1 and abs(lon[1] - lon[0]) * len(lon) == 360
        steps = np.diff(axes.get("time", []))
        self.after_gaps = set(np.flatnonzero(steps > 1.5 * np.median(steps)) + 1) if len(steps) else set()

    def spans_gap(self, name, step, neighbour):
        return name == "time" and max(step, neighbour) in self.after_gaps

    def save(self, path):
        attributes = {
            "time": {"units": "days since 2000-01-01", "calendar": "360_day"},
            "lon": {"units": "degrees_east"},
        }
        with netCDF4.Dataset(path, "w") as file:
            for name, values in self.axes.items():
                file.createDimension(name, len(values))
                axis = file.createVariable(name, "f4" if type(values[0]) is Float32 else np.array(values).dtype, [name])
                axis[:] = values
                axis.setncatts(attributes.get(name, {}))
            for name, (dimensions, values) in self.variables.items():
                file.createVariable(name, values.dtype, dimensions, fill_value=-999)[...] = values
        return path

    def coordinate(self, name, step):
        return Time(self.axes[name][step]) if name == "time" else self.axes[name][step]

    def bounds_of(self, cells):
        bounds = {}
        for name, steps in zip(self.dimensions, map(set, zip(*cells, strict=True)), strict=True):
            length = len(self.axes[name])
            bounds[name] = sorted(
                (self.coordinate(name, step) for step in (min(steps), max(steps))),
                key=str.__str__ if name == "time" else None,
            )
            if name == "lon" and self.wraps and len(steps) < length:
                edges = [next(step for step in steps if (step + side) % length not in steps) for side in (-1, 1)]
                bounds[name] = [self.coordinate(name, step) for step in edges]
        return bounds

    def gaps(self, name, target):
        """From each step to the target."""
        gaps = target - np.array(self.axes[name], float)
        return (gaps + 180) % 360 - 180 if name == "lon" else gaps

    def spacing(self, name):
        return np.abs(np.diff(self.axes[name])).max()

    def nearest(self, name, target, tolerance):
        gaps = np.abs(self.gaps(name, target))
        return [(int(gaps.argmin()), 1)] if gaps.min() <= tolerance else []

    def between(self, name, target):
        shares = 1 - np.abs(self.gaps(name, target)) / self.spacing(name)
        sides = [(step, share) for step, share in enumerate(shares.tolist()) if share > 0]
        return sides if math.isclose(sum(share for _, share in sides), 1) else []


class Cell:
    """`places` gives each dimension's steps with their shares: none outside the grid, and two to interpolate."""

    def __init__(self, grid, places):
        self.grid, self.places = grid, places

    @property
    def indices(self):
        return tuple(self.places[name][0][0] for name in self.grid.dimensions)

    def __getattr__(self, name):
        dimensions, values = self.grid.variables[name][0], self.grid.decoded[name]
        terms = []
        for corner in itertools.product(*(self.places[dimension] for dimension in dimensions)):
            steps, shares = zip(*corner, strict=True)
            terms.append(values.item(steps) * math.prod(shares))
        is_stored = len(terms) == 1 and self.grid.variables[name][1].dtype == np.float32
        return Float32(terms[0]) if is_stored else sum(terms) if terms else math.nan

    def moved(self, find, targets):
        return Cell(self.grid, self.places | {name: find(name, target) for name, target in targets.items()})

    def at(self, **targets):
        return self.moved(lambda name, target: self.grid.nearest(name, target, 1e-6), targets)

    def nearest(self, **targets):
        return self.moved(lambda name, target: self.grid.nearest(name, target, self.grid.spacing(name)), targets)

    def interp(self, **targets):
        return self.moved(self.grid.between, targets)

    def shift(self, **offsets):
        def find(name, offset):
            length, step = len(self.grid.axes[name]), self.places[name][0][0] + offset
            return [(step % length, 1)] if 0 <= step < length or (name == "lon" and self.grid.wraps) else []

        return self.moved(find, offsets)

    def neighbours(self):
        steps = dict(zip(self.grid.dimensions, self.indices, strict=True))
        sides = [(name, side) for name in steps for side in (-1, 1)]
        cells = (
            self.shift(**{name: side})
            for name, side in sides
            if not self.grid.spans_gap(name, steps[name], steps[name] + side)
        )
        return [cell.indices for cell in cells if all(cell.places.values())]


def lon_between(lon, west, east):
    return east - west >= 360 or (lon - west) % 360 <= (east - west) % 360


def calls_of(code, grid, others):
    """Every call of a result, in the order of the loop."""
    calls, program = [], compile(ast.fix_missing_locations(MarkedLiterals().visit(ast.parse(code))), "query", "exec")
    names = {
        "Constant": Constant,
        "min": FUNCTIONS["min"],
        "max": FUNCTIONS["max"],
        "isnan": math.isnan,
        "lon_between": lon_between,
    }
    for kind in KINDS:
        names[kind] = lambda name, *args, kind=kind, **named: calls.append(Fill(kind, name, args, named, names["row"]))
    for indices in np.ndindex(*map(len, grid.axes.values())):
        steps = dict(zip(grid.dimensions, indices, strict=True))
        row = names["row"] = Cell(grid, {name: [(step, 1)] for name, step in steps.items()})
        names |= {name: grid.coordinate(name, step) for name, step in steps.items()}
        names |= {name: getattr(row, name) for name in grid.variables}
        names |= {
            name: Cell(other, {}).at(lat=names["lat"], lon=names["lon"])
            for name, other in others.items()
            if name in code
        }
        exec(program, names)
    return calls
