"""Reductions, pyramids and lossy copies stay true through random changes to their dataset.

ORTHANT_SEEDS=N runs the first N seeds, and ORTHANT_SEEDS=A:B those from A up to B.
"""

import itertools
import math
import os

import numpy as np
import pytest

import orthant
from harness import query, run
from test_coarse import Field, assert_close, random_abstract, random_layout
from test_lossy import TRANSFORMS, loss_of, read, true_error

SEEDS = range(*map(int, os.environ.get("ORTHANT_SEEDS", "2").split(":")))


def check(location, field, originals, options, levels):
    """`originals` are those of `t`, in the steps that the version has."""
    stored, whole = Field(0), orthant.open(location).to_xarray(decode_times=False)
    vars(stored).update(vars(field), shape=originals.shape, days=field.days[: len(originals)])
    stored.t, stored.n = whole.t.to_numpy(), field.n[: len(originals)]
    assert true_error(read(location, "t"), originals) == 0
    assert true_error(read(f"{location}#small", "t"), originals) == loss_of(f"{location}#small", "t")["error"] <= 0.5
    for number, hows in enumerate(levels, 1):
        stored.check(orthant.open(f"{location}#coarse.{number}"), hows, options[0] == "--reduce")
    code = "mean('m', t - 273.15, by=time.year, weight=area - 1.5)\ntotal('n', n)"
    assert_close(query(location, code)["results"], query(location, code, "--no-prune")["results"])
    known = originals[~np.isnan(originals)].astype("f8")
    cut = round(np.median(known))
    bounded = query(f"{location}#small", f"stats('s', t)\nif t > {cut}: count('n')", "--tolerance=0")["results"]
    for name, measure, truth in [("s", "std", known.std()), ("n", "count", (known > cut).sum())]:
        low, high = bounded[name]["bounds"][measure]
        assert low <= truth <= high < math.inf


@pytest.mark.parametrize("seed", SEEDS)
def test_summaries_follow_their_dataset(seed, tmp_path):
    field, dataset, names = Field(seed), tmp_path / "d", (tmp_path / f"{n}.nc" for n in itertools.count())
    rng, end, factor = field.rng, 3, 1
    options, levels = random_abstract(rng)
    small = ["--abstract", "small", "--error-bound", "t=0.5", "--transform", rng.choice(TRANSFORMS)]
    run(
        "build",
        dataset,
        field.write(next(names), 0, end),
        *random_layout(rng),
        "--abstract",
        "coarse",
        *options,
        *small,
    )
    for change in rng.sample(["append", "append", "overlap", "replace", "define", "reorganize", "copy"], 7):
        before, version = field.t[:end].copy(), orthant.open(dataset).info["version"]
        if change in ("append", "overlap"):
            first, end = end - 2 * (change == "overlap"), end + rng.randint(1, 5)
            field.t[first:end] += 1
            run("build", dataset, field.write(next(names), first, end), "--append", "--overlap", "last")
            field.t[first:end] *= factor
        elif change == "replace":
            field.t, factor = field.t[:, ::-1].copy(), 1
            run("build", dataset, field.write(next(names), 0, end), "--replace", *random_layout(rng))
        elif change == "define":
            field.t[:end] *= (factor := 2)
            run("define", dataset, "t", "-e", "2 * t", "--replace")
        elif change == "reorganize":
            run("reorganize", dataset, *random_layout(rng)[:2])
        else:
            run("copy", dataset, dataset := tmp_path / "copied")
        run("gc", dataset, "--keep", 2, "--grace", 0)
        check(dataset, field, field.t[:end], options, levels)
        if change == "replace":
            check(f"{dataset}@{version}", field, before, options, levels)
    run("verify", dataset)
