"""Random grids, layouts and queries on them."""

import random

import numpy as np

from harness import run
from plain_grids import Grid
from plain_numbers import THRESHOLDS, Float32, around

LEVELS = [850.1, 500.3]


def random_field(rng, shape, dtype):
    """Smooth enough for abstracts to prune, in eighths so that sums are exact, with missing cells and blocks."""
    values = rng.integers(-8, 9, shape).astype(float)
    for axis in range(len(shape)):
        values += np.expand_dims(
            rng.integers(-12, 13, shape[axis]).cumsum(), [a for a in range(len(shape)) if a != axis]
        )
    missing = rng.random(shape) < rng.choice([0, 0.1])
    for mark in (missing, values):
        if rng.random() < 0.6:
            mark[
                tuple(
                    slice(*sorted(rng.integers(0, length + 1, 2))) if rng.random() < 0.5 else slice(None)
                    for length in shape[1:]
                )
            ] = 1
    if dtype == "thresholds":
        near = np.array(sorted(around(THRESHOLDS)), np.float32)
        return np.ma.array(near[(values // 4).astype(int) % len(near)], mask=missing)
    return np.ma.array((values / 8 if dtype == "f4" else values // 8).astype(dtype), mask=missing & (dtype != "i4"))


def random_grids(seed):
    rng = np.random.default_rng(seed)
    width = rng.choice([6, 9, 12])
    axes = {
        "time": rng.integers(1, 40, rng.integers(2, 12)).cumsum().tolist(),
        **({"lev": [Float32(np.float32(level)) for level in LEVELS]} if rng.random() < 0.3 else {}),
        "lat": (np.arange(rng.integers(2, 8)) * 10.0 - 30)[:: rng.choice([1, -1])].tolist(),
        "lon": (np.arange(width) * rng.choice([360 / width, 8]) - rng.choice([0, 180])).tolist(),
    }

    def grid_of(axes, **variables):
        return Grid(
            axes,
            {
                name: (dimensions, random_field(rng, [len(axes[d]) for d in dimensions], dtype))
                for name, (dtype, *dimensions) in variables.items()
            },
        )

    own = grid_of(
        axes,
        a=("f4", *axes),
        b=("i2", *axes),
        land=("i4", "lat", "lon"),
        zonal=("f4", "lat", "time"),
        series=("f4", "time"),
        level=("thresholds", *axes),
        profile=("thresholds", "lat"),
    )
    turned = {"month": list(range(1, 13)), "lat": axes["lat"][::-1], "lon": sorted(lon % 360 for lon in axes["lon"])}
    coarse = {"lat": [-32.0, -16.0, 0.0, 16.0], "lon": [1.0 + 32 * step for step in range(4)]}
    return own, {
        "clim": grid_of(turned, a=("f4", *turned), level=("thresholds", *turned)),
        "coarse": grid_of(coarse, a=("f4", *coarse)),
    }


class Writer:
    def __init__(self, seed, grid):
        self.rng, self.grid = random.Random(seed), grid

    def value(self, depth=2):
        pick, dimension = self.rng.choice, self.rng.choice(self.grid.dimensions)
        if depth and self.rng.random() < 0.3:
            return f"({self.value(depth - 1)} {pick('+-*')} {self.value(0)})"
        return pick(
            [
                *"aaaaaabb",
                "land",
                "zonal",
                "series",
                "lat",
                "time.day",
                "abs(a)",
                f"row.shift({dimension}={pick([-3, -1, 1, 2])}).{pick(['a', 'b', 'land'])}",
                "row.shift(lat=1, lon=-1).a",
                "clim.at(month=time.month).a",
                "clim.at(month=3).a",
                "clim.at(month=abs(land)).a",
                "coarse.nearest(lat=lat + 0.5, lon=lon + 0.5).a",
                "coarse.interp(lat=lat, lon=lon).a",
                "coarse.interp(lat=a, lon=lon).a",
            ]
        )

    def float32(self, depth=2):
        pick = self.rng.choice
        if depth and self.rng.random() < 0.3:
            form = pick(["-{}", "abs({})", "min({}, {})", "max({}, {})", "({} if a > 0 else {})", "max({}, 0.1)"])
            return form.format(self.float32(depth - 1), self.float32(0))
        return pick(["level", "level", "profile", "row.shift(lon=1).level", "clim.at(month=time.month).level"])

    def boundary(self):
        """A test of float32 values against a constant that some of them are rounded from."""
        pick, limit, relation = (
            self.rng.choice,
            self.rng.choice(THRESHOLDS),
            self.rng.choice(["<", "<=", ">", ">=", "==", "!="]),
        )
        return pick(
            [
                *[f"{self.float32()} {relation} {limit}"] * 3,
                f"{limit} <= {self.float32()} <= {pick(THRESHOLDS)}",
                f"{self.float32()} in ({limit}, {pick(THRESHOLDS)})",
                f"level * 1 {relation} {limit}",
                *[f"lev {relation} {pick(LEVELS)}"] * 2 * ("lev" in self.grid.axes),
            ]
        )

    def condition(self, depth=2):
        pick, axes = self.rng.choice, self.grid.axes
        if depth and self.rng.random() < 0.4:
            return f"({self.condition(depth - 1)} {pick(['and', 'and', 'or', 'and not'])} {self.condition(depth - 1)})"
        relation = pick(["<", "<=", ">", ">="])
        period = self.grid.coordinate("time", self.rng.randrange(len(axes["time"])))[: pick([7, 10])]
        return pick(
            [
                *[f"{self.value()} {relation} {self.rng.randint(-3, 3)}"] * 5,
                *[self.boundary()] * 3,
                f"lat {relation} {pick(axes['lat'])}",
                f"time {relation} '{period}'",
                f"lon_between(lon, {pick(axes['lon'])}, {self.rng.randint(-180, 360)})",
                "time.month in (1, 2, 6)",
                f"isnan({self.value(0)})",
            ]
        )

    def result(self, name):
        pick, x = self.rng.choice, self.value()
        keys = ["time", "time.month", "time.season", "lat", "lon", "lon", "lat > 0", "series", "land", "b"]
        by = pick(
            ["", f", by={pick(keys)}", f", by=({', '.join(self.rng.sample(keys, 2))})", ", by=(time.month, lat, lon)"]
        )
        options = by + pick(["", "", ", weight=abs(lat) / 10 + 1", ", weight=abs(b) + 1"])
        return pick(
            [
                *[f"{kind}('{name}', {x}{options})" for kind in ("total", "mean", "mean", "stats")],
                f"count('{name}'{options})",
                f"hist('{name}', {x}, (6, -3, 3){options})",
                f"fit('{name}', time.day, {x}{options})",
                f"quantiles('{name}', {x}, [0.25, 1]{by})",
                f"select('{name}', x={x}, time=time, lon=lon)",
                f"top('{name}', 3, {x}, lat=lat, time=time{by})",
                f"regions('{name}', {x})",
                f"regions('{name}', a)",
                f"spells('{name}', along='{pick(self.grid.dimensions)}', min_length={pick([1, 2])}{by})",
            ]
        )

    def query(self):
        lines = ["whole = a"]  # so that the loop has every dimension
        for name in "pqr":
            call = self.result(name)
            for _ in range(self.rng.choice([1, 1, 1, 2])):
                lines.append(f"if {self.condition()}:\n    {call}" if self.rng.random() < 0.7 else call)
        return "\n".join(lines)


def random_layout(rng, grid):
    shape = ",".join(f"{name}={rng.randint(1, min(len(grid.axes[name]), 5))}" for name in grid.dimensions)
    options = rng.choice([["--leaf-shape", shape], ["--leaf-size", rng.choice([1, 4, 30])]])
    return (
        options
        + rng.choice([[], ["--scheme", "kd"], ["--scheme", "quadtree"], ["--spread", 2]])
        + ["--order", rng.choice(["morton", "hilbert", "row-major"])]
    )


def build_all(rng, own, others, folder):
    """Datasets of `own` in several layouts, and the options that join the others."""
    datasets = [folder / f"{number}.ort" for number in range(4)]
    for number, dataset in enumerate(datasets):
        run("build", dataset, own.save(folder / "own.nc"), *(random_layout(rng, own) if number else []))
    for name, other in others.items():
        run("build", folder / name, other.save(folder / f"{name}.nc"), *random_layout(rng, other))
    return datasets, [f"--with={name}={folder / name}" for name in others]
