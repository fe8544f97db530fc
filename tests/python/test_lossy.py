"""No lossy value is outside its bound, and no answer on the originals is outside the bounds of a query.

ORTHANT_SEEDS=N runs the first N seeds, and ORTHANT_SEEDS=A:B those from A up to B.
"""

import json
import math
import random

import netCDF4
import numpy as np
import pytest

import orthant
from grid_inputs import CUBE, build, cells, refusal, write
from harness import build as build_events
from harness import query, run
from random_grids import Writer, random_grids, random_layout
from test_approximate import SEEDS, UNBOUNDED, assert_bounded

TRANSFORMS = ["quantise", "dct", "wavelet", "eof", "complex-eof"]


def weather(seed, shape=(12, 20, 30), dtype="f4"):
    rng = np.random.default_rng(seed)
    t, y, x = np.indices(shape)
    values = 280 + 8 * np.sin(x / 5 - t / 3) * np.cos(y / 7) + rng.normal(0, 0.1, shape)
    values[:, :4, :6] = np.nan
    values.flat[rng.integers(values.size, size=4)] = np.inf, -np.inf, 1e30, -3e38
    return values.astype(dtype)


def save(path, values, steps=slice(None), **more):
    axes = {
        "time": (("time",), np.arange(len(values), dtype=float)[steps], {"units": "days since 2000-01-01"}),
        "lat": (("lat",), np.arange(values.shape[1]) * 2.0, {"units": "degrees_north"}),
        "lon": (("lon",), np.arange(values.shape[2]) * 2.0, {"units": "degrees_east"}),
    }
    return write(path, axes | {"v": (CUBE, values[steps], {"valid_min": values.dtype.type(-np.inf)})} | more)


def read(dataset, name="v"):
    return np.array(cells(dataset, name), float)


def loss_of(dataset, name="v"):
    variables = json.loads(run("info", dataset, "--json").stdout)["variables"]
    return next(variable["loss"] for variable in variables if variable["name"] == name)


def true_error(stored, originals):
    originals = np.ravel(originals).astype(float)
    finite = np.isfinite(originals)
    np.testing.assert_array_equal(stored[~finite], originals[~finite])
    return np.abs(stored[finite] - originals[finite]).max(initial=0)


def assert_within(dataset, originals, bound, name="v"):
    loss = loss_of(dataset, name)
    assert bound / 2 < true_error(read(dataset, name), originals) <= loss["error"] <= loss["bound"] == bound


@pytest.mark.parametrize("transform", TRANSFORMS)
def test_appends_keep_the_bound_and_move_no_stored_value(transform, tmp_path):
    seed = TRANSFORMS.index(transform)
    values = weather(seed, dtype=["f4", "f8"][seed % 2])
    options = ["--error-bound", "v=0.05", "--transform", transform]
    first = save(tmp_path / "a.nc", values, slice(5))
    dataset, _ = build(tmp_path, first, *options, "--leaf-shape", "time=4,lat=10,lon=16")
    exact, _ = build(tmp_path, first, "--leaf-shape", "time=4,lat=10,lon=16")
    run("abstract", exact, "small", *options)
    for steps in (slice(5, 6), slice(6, 12)):
        before = read(dataset)
        for target in (dataset, exact):
            run("build", target, save(tmp_path / "b.nc", values, steps), "--append")
        np.testing.assert_array_equal(read(dataset)[: before.size], before)
    stored = read(dataset)
    assert true_error(stored, values) == loss_of(dataset)["error"] > 0.04
    assert loss_of(dataset) | {"error": 0} == {"error": 0, "bound": 0.05, "transform": transform}
    np.testing.assert_array_equal(read(f"{exact}#small"), stored)
    assert true_error(read(exact), values) == 0 and loss_of(exact) is None
    (listed,) = json.loads(run("info", exact, "--json").stdout)["abstracts"]
    assert listed["facts"]["error"] == {"v": loss_of(dataset)["error"]}
    assert listed["bytes"] < values.size
    code = "select('s', v=v)"
    assert query(dataset, code, env={"ORTHANT_ISA": "baseline"})["results"] == query(dataset, code)["results"]
    run("verify", dataset)
    run("verify", exact)


@pytest.mark.parametrize("transform", ["quantise", "wavelet"])
def test_rewriting_keeps_the_values_and_their_error(transform, tmp_path):
    values = weather(7)
    height = (("lat", "lon"), np.random.default_rng(0).normal(size=(20, 30)))
    first = save(tmp_path / "first.nc", values, slice(8), height=height)
    dataset, _ = build(tmp_path, first, "--error-bound", "v=0.1", "--error-bound=height=0.5", "--transform", transform)
    before = read(dataset)
    run("build", dataset, save(tmp_path / "next.nc", values, slice(8, 9), height=height), "--append")
    last = save(tmp_path / "last.nc", values, slice(8, None), height=height)
    assert "written again" in run("build", dataset, last, "--append", "--overlap", "last").stderr
    stored = read(dataset)
    np.testing.assert_array_equal(stored[: before.size], before)
    assert_within(dataset, values, 0.1)

    run("subset", dataset, tmp_path / "part", "--where", "lat < 21")
    np.testing.assert_array_equal(read(tmp_path / "part"), stored.reshape(values.shape)[:, :11].ravel())
    assert_within(tmp_path / "part", values[:, :11], 0.1)
    run("copy", dataset, tmp_path / "copied")
    run("reorganize", tmp_path / "copied", "--leaf-shape", "time=6,lat=8,lon=8")
    np.testing.assert_array_equal(read(tmp_path / "copied"), stored)
    assert loss_of(tmp_path / "copied") == loss_of(dataset)

    run("subset", dataset, tmp_path / "out.nc")
    with netCDF4.Dataset(tmp_path / "out.nc") as file:
        assert file["v"].max_abs_error == loss_of(dataset)["error"] and "valid_min" not in file["v"].ncattrs()
    assert "within 0.1" in run("subset", dataset, tmp_path / "out.csv").stderr

    assert "off by 0.1 already" in run("abstract", dataset, "rough", "--error-bound", "v=0.05", status=2).stderr
    run("abstract", dataset, "rough", "--error-bound", "v=0.5")
    assert_within(f"{dataset}#rough", values, 0.5)


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """An exact dataset and a lossy one."""
    folder, values = tmp_path_factory.mktemp("twins"), np.where(np.isnan(weather(4)), np.nan, weather(4).clip(270, 290))
    file = save(folder / "a.nc", values, area=(("lat", "lon"), np.random.default_rng(0).uniform(-2, 2, (20, 30))))
    return build(folder, file)[0], build(folder, file, "--error-bound", "v=0.1")[0]


@pytest.mark.parametrize(
    "script",
    [
        "v - 273.15",
        "v * area + lat",
        "v * v / -3",
        "area / (v - 260)",
        "max(v - 280, 0)",
        "v - row.shift(time=1).v",
        "v if lat > 9 else 2 * v",
        "if area > 0: continue\nabs(280 - v)",
    ],
)
def test_a_defined_variable_inherits_the_error(twins, script, tmp_path):
    for dataset, out in zip(twins, ("exact", "lossy"), strict=True):
        assert not run("define", dataset, "w", "-e", script, "--out", tmp_path / out).stderr
    error = loss_of(tmp_path / "lossy", "w")["error"]
    assert error / 2 < true_error(read(tmp_path / "lossy", "w"), read(tmp_path / "exact", "w")) <= error
    np.testing.assert_array_equal(read(tmp_path / "lossy"), read(twins[1]))
    code = "stats('s', w)"
    bounded = query(tmp_path / "lossy", code, "--tolerance=0")["results"]
    with np.errstate(all="ignore"):
        assert_bounded(query(tmp_path / "exact", code)["results"], bounded, math.inf)


@pytest.mark.parametrize(
    "script",
    [
        "v if v > 280 else 0.0",
        "float(v > 280)",
        "floor(v) * 1.0",
        "sqrt(v)",
        "sqrt((v - 280) ** 2 + (row.shift(time=1).v - 280) ** 2)",
        "6.112 * exp(17.67 * (v - 273.15) / (v - 29.65))",
        "log(v) + v**1.5",
        "sin(v) + 2 * cos(v / 3)",
        "hypot(v - 280, row.shift(time=1).v - 280)",
        "atan2(v - 280, row.shift(time=1).v - 260)",
        "atan2(v - 280, -1)",
        "tan((v - 280) / 9) + asin((v - 280) / 11)",
        "(v - 280) ** 7 + max(v - 280, 0) ** 0.3",
        "v % 7 + v // 3 / 9",
    ],
)
def test_the_error_is_carried_through_any_operation(twins, script, tmp_path):
    for dataset, out in zip(twins, ("exact", "lossy"), strict=True):
        assert not run("define", dataset, "w", "-e", script, "--out", tmp_path / out).stderr
    error = loss_of(tmp_path / "lossy", "w")["error"]
    assert error / 5 < true_error(read(tmp_path / "lossy", "w"), read(tmp_path / "exact", "w")) <= error
    assert query(tmp_path / "lossy", "mean('m', w)")["lossy"] == {"w": pytest.approx(error)}


@pytest.mark.parametrize("script", ["v > 280", "1 / (v - 280)", "sqrt(v - 280)", "if v > 280: continue\nv"])
def test_an_error_that_cannot_be_recorded_is_refused(twins, script, tmp_path):
    done = run("define", twins[1], "w", "-e", script, "--out", tmp_path / "d", status=1)
    assert "of their originals" in done.stderr and not (tmp_path / "d").exists()


def test_a_column_of_events_cannot_take_lossy_values(twins, tmp_path):
    events = orthant.build(tmp_path / "events", {"x": [10.0]})
    with pytest.raises(orthant.DataError, match="events cannot have an error"):
        events.define("v", "o.nearest(time='2000-01-02', lat=x, lon=x).v", o=orthant.open(twins[1]))


def test_an_answer_that_no_original_could_change_is_exact(twins, tmp_path):
    run("define", twins[1], "w", "-e", "v > 1000", "--out", tmp_path / "d")
    assert "lossy" not in query(tmp_path / "d", "total('t', w)")


def test_every_answer_that_rests_on_lossy_values_says_so(twins, tmp_path):
    exact, lossy = twins
    bound = loss_of(lossy)["bound"]
    assert "lossy" not in query(exact, "mean('m', v)") and "lossy" not in query(lossy, "mean('m', area)")
    assert query(lossy, "if v > 1000: count('n')")["lossy"] == {"v": bound}
    assert (
        f'lossy values, each within this of its original: {{"v": {bound}}}'
        in run("query", lossy, "-e", "mean('m', v)").stdout
    )
    assert query(exact, "mean('m', v - o.v)", "--with", f"o={lossy}")["lossy"] == {"o.v": bound}

    run("copy", lossy, own := tmp_path / "own")
    run("abstract", own, "all", "--reduce", "time=all")
    assert "abstract" in run("query", own, "-e", "mean('m', v)").stdout
    assert query(own, "mean('m', v)")["lossy"] == query(f"{own}#all", "mean('m', v)")["lossy"] == {"v": bound}
    run("abstract", own, "hot", "--classify", "v > 285")
    assert json.loads(run("find", own, "--json").stdout)["lossy"] == {"v": bound}
    assert query(f"{own}#hot", "count('n')")["lossy"] == {"v": bound}

    run("subset", lossy, tmp_path / "export.nc")
    assert 0 < query(tmp_path / "export.nc", "mean('m', v)")["lossy"]["v"] <= bound
    for out in ("means", "means.nc", "means.parquet"):
        run("query", lossy, "-e", "mean('m', v, by=lat)", "--out", tmp_path / out)
        assert query(tmp_path / out, "stats('s', row.get('m', row.get('mean', 0)))")["lossy"] == {"v": bound}
    run("define", tmp_path / "means", "twice", "-e", "2 * m")
    assert query(tmp_path / "means", "stats('s', twice)")["lossy"] == {"v": bound}


@pytest.mark.parametrize("bounds", [(0, 2), (2, 0), (0.1, 2), (2, 0.1)])
@pytest.mark.parametrize("ending", ["nc", "parquet"])
def test_exports_that_are_joined_keep_the_largest_bound(bounds, ending, tmp_path):
    values, files = np.nan_to_num(weather(1), nan=280).clip(270, 290), []
    for i, bound in enumerate(bounds):
        source = save(tmp_path / f"source{i}.nc", values, slice(6 * i, 6 * i + 6))
        part, _ = build(tmp_path, source, *(["--error-bound", f"v={bound}"] if bound else []))
        run("subset", part, file := tmp_path / f"{i}.{ending}")
        files.append(file)
    run("build", together := tmp_path / "together", *files)
    run("build", grown := tmp_path / "grown", files[0])
    run("define", grown, "celsius", "-e", "v - 273")
    if ending == "nc":
        run("abstract", grown, "pairs", "--reduce", "time=2")
        run("abstract", grown, "hot", "--classify", "v > 285")
    run("build", grown, files[1], "--append")
    asked = [(together, "mean('m', v)"), (grown, "mean('m', v)"), (grown, "mean('m', celsius)")]
    if ending == "nc":
        asked += [(f"{grown}#pairs", "mean('m', v)"), (f"{grown}#pairs", "mean('m', v_sum)")]
        asked += [(f"{grown}#hot", "count('n')")]
    for dataset, code in asked:
        assert 1 < query(dataset, code)["lossy"]["v"] <= 2, (dataset, code)


def test_an_inherited_error_goes_on_and_rounds_nothing(twins, tmp_path):
    exact, lossy = twins
    run("composite", out := tmp_path / "d", f"a={lossy}", f"b={exact}", "--name", "v", "-e", "2 * a.v - b.v")
    np.testing.assert_array_equal(stored := read(out), 2 * read(lossy) - read(exact))
    assert 0.19 < true_error(stored, read(exact)) <= loss_of(out)["error"] < 0.2
    run("abstract", out, "rough", "--error-bound", "v=0.5")
    assert_within(f"{out}#rough", read(exact), 0.5)
    later = weather(5, (14, 20, 30))
    run("build", out, save(tmp_path / "later.nc", later, slice(12, None)), "--append")
    np.testing.assert_array_equal(read(out), np.concatenate([stored, later[12:].ravel()]))
    assert "as they are stored" in run("subset", lossy, tmp_path / "warm", "--where", "v > 285").stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--error-bound v", "takes VARIABLE=BOUND"),
        ("--error-bound v=-1", "takes a number from 0"),
        ("--error-bound v=nan", "takes a number from 0"),
        ("--error-bound v=1,v=2", "names 'v' twice"),
        ("--error-bound w=1", "for 'w': there is no such variable"),
        ("--error-bound lat=1", "no coordinates"),
        ("--error-bound edges=1", "bounds of a coordinate"),
        ("--error-bound land=1", "only floats"),
        ("--transform dct", "needs an --error-bound"),
        ("--error-bound v=1 --transform fourier", "'fourier' is not built in (quantise, dct,"),
    ],
)
def test_refusals(options, message, tmp_path):
    more = {
        "lat": (("lat",), np.arange(20.0), {"bounds": "edges"}),
        "edges": (("lat", "side"), np.arange(20.0)[:, None] + [-0.5, 0.5]),
        "land": (("lat", "lon"), np.zeros((20, 30), "i2")),
    }
    assert message in refusal(tmp_path, save(tmp_path / "a.nc", weather(0), **more), *options.split(), status=2)


def test_an_append_cannot_change_the_bound(tmp_path):
    first, second = (save(tmp_path / f"{start}.nc", weather(0), slice(start, start + 6)) for start in (0, 6))
    lossy, exact = build(tmp_path, first, "--error-bound", "v=0.1")[0], build(tmp_path, first)[0]
    for dataset, message in ((lossy, "within 0.1 by 'quantise'"), (exact, "without loss")):
        assert message in run("build", dataset, second, "--append", "--error-bound", "v=1", status=2).stderr
    run("build", lossy, second, "--append", "--error-bound", "v=0.1")
    assert "lossy variable" in run("info", lossy).stdout


class Haar(orthant.Transform):
    def forward(self, values):
        even, odd = values[..., ::2], values[..., 1::2]
        return np.concatenate([even + odd, even - odd], axis=-1) / math.sqrt(2)

    def inverse(self, coefficients):
        sums, differences = np.split(coefficients, 2, axis=-1)
        return np.stack([sums + differences, sums - differences], axis=-1).reshape(coefficients.shape) / math.sqrt(2)


class Faulty(Haar):
    def __init__(self, inverse):
        self.inverse = inverse


def test_a_transform_defined_in_python(tmp_path):
    values = weather(3)
    file = save(tmp_path / "a.nc", values)
    orthant.register("haar", Haar())
    with orthant.build(tmp_path / "haar", file, error_bound={"v": 0.1}, transform="haar") as dataset:
        assert 0.05 < true_error(dataset.query("select('s', v=v)")["s"]["v"], values) <= 0.1
    absent = run("query", tmp_path / "haar", "-e", "select('s', v=v)", status=2).stderr
    assert "need an extension" in absent and "'haar'" in absent
    assert query(tmp_path / "haar", "count('n')")["results"]["n"]["count"] == values.size

    orthant.register("haar", Faulty(lambda coefficients: coefficients))
    with pytest.raises(orthant.UsageError, match="does not give what it gave"):
        orthant.open(tmp_path / "haar").query("select('s', v=v)")
    with orthant.build(tmp_path / "exact", file) as dataset:
        copy = dataset.abstract("wrong", error_bound={"v": 0.1}, transform="haar").open_abstract("wrong")
        assert true_error(copy.query("select('s', v=v)")["s"]["v"], values) <= 0.1

    noise = np.random.default_rng(0)
    for inverse, message in [
        (lambda given: Haar().inverse(given) + noise.normal(size=given.shape), "does not give what it gave"),
        (lambda given: given.ravel()[1:], "must give real numbers of shape"),
        (lambda given: 1 / 0, "ZeroDivisionError"),
    ]:
        orthant.register("haar", Faulty(inverse))
        with pytest.raises(orthant.UsageError, match=message):
            orthant.build(tmp_path / "failed", file, error_bound={"v": 0.1}, transform="haar")


class LossyWriter(Writer):
    """Adds what makes lossy values decide more than a sum."""

    def value(self, depth=2):
        plain = super().value(depth)
        return self.rng.choice([*[plain] * 8, "a / 3", "1 / a", "a ** 2", "floor(a)", "(a if a > 0 else b)"])

    def result(self, name):
        pick = self.rng.choice
        key = pick(["a > 0", "floor(a)", "{'k': 'warm' if a > 1 else 'cold'}", "(lat, a < zonal)", "time"])
        options = pick([f"by={key}", f"by={key}", "weight=abs(a)", "weight=lat - 1", "weight=a + 50"])
        kind, bins = pick([("total", ""), ("mean", ""), ("stats", ""), ("hist", "(6, -3, 3), ")])
        return pick([super().result(name), f"{kind}('{name}', {self.value()}, {bins}{options})"])


@pytest.mark.parametrize("seed", SEEDS)
def test_bounds_hold_the_answer_on_the_originals(seed, tmp_path):
    rng, noise, (own, others) = random.Random(seed), np.random.default_rng(seed), random_grids(seed)
    joins = {"exact": [], "lossy": []}
    for name, grid in {"own": own, **others}.items():
        lossy = [variable for variable in ("a", "zonal") if variable in grid.variables]
        for variable in lossy:
            values = grid.variables[variable][1]
            values += noise.normal(0, 0.1, values.shape).astype("f4")
        file, bounds = grid.save(tmp_path / f"{name}.nc"), {v: rng.choice([0.01, 0.1, 0.7]) for v in lossy}
        run("build", tmp_path / f"exact-{name}", file)
        run(
            "build",
            tmp_path / f"lossy-{name}",
            file,
            *rng.choice([random_layout(rng, grid), ["--leaf-size", rng.choice([20, 60, 2000])]]),
            *(f"--error-bound={variable}={bound}" for variable, bound in bounds.items()),
            f"--transform={rng.choice(TRANSFORMS)}",
        )
        for variable, bound in bounds.items():
            stored, originals = (read(tmp_path / f"{kind}-{name}", variable) for kind in ("lossy", "exact"))
            assert true_error(stored, originals) <= loss_of(tmp_path / f"lossy-{name}", variable)["error"] <= bound
        for kind, options in joins.items():
            options.extend([f"--with={name}={tmp_path}/{kind}-{name}"] * (name != "own"))

    codes = [code for n in range(200) if not UNBOUNDED.search(code := LossyWriter(f"{seed} {n}", own).query())]
    checked = 0
    for code in codes[:25]:
        exact = run("query", tmp_path / "exact-own", "-e", code, "--json", *joins["exact"], status=None)
        for how in ("--approximate", "--tolerance=0", f"--tolerance={rng.choice([0.001, 0.05, 0.5, 3])}"):
            command = ["query", tmp_path / "lossy-own", "--json", how, "--threads", rng.randint(1, 3), *joins["lossy"]]
            done = run(*command, "-e", code, status=None)
            if exact.returncode or (how == "--approximate" and "do not tell which groups" in done.stderr):
                continue
            try:
                assert not done.returncode, done.stderr
                is_met = how != "--approximate" and how != "--tolerance=0" and "wider than" not in done.stderr
                with np.errstate(all="ignore"):
                    results = (json.loads(output.stdout)["results"] for output in (exact, done))
                    assert_bounded(*results, float(how.split("=")[1]) if is_met else math.inf)
            except AssertionError as error:
                error.add_note(f"with {' '.join(map(str, command))} -e\n{code}")
                raise
            checked += 1
    assert checked > 15


def test_events_that_look_up_a_lossy_grid(tmp_path):
    rng, file = np.random.default_rng(0), save(tmp_path / "a.nc", np.nan_to_num(weather(2), nan=280).clip(270, 290))
    (exact, _), (lossy, _) = build(tmp_path, file), build(tmp_path, file, "--error-bound", "v=0.5")
    table = {"y": rng.uniform(0, 38, 300), "stops": [rng.uniform(0, 58, n).tolist() for n in rng.integers(0, 4, 300)]}
    code = """
here = grid.nearest(time='2000-01-03', lat=y, lon=20).v
stats('s', here)
if here > 280: hist('h', len(stops), (4, 0, 4))
for x in stops:
    there = grid.interp(time='2000-01-03', lat=y, lon=x).v
    mean('m', there)
    if there > here: total('t', x)
"""
    events = build_events(tmp_path, table, "--leaf-size", 64)
    bounded = query(events, code, f"--with=grid={lossy}", "--tolerance", 0)["results"]
    with np.errstate(all="ignore"):
        assert_bounded(query(events, code, f"--with=grid={exact}")["results"], bounded, math.inf)
    assert 0.9 < np.ptp(bounded["s"]["bounds"]["mean"]) < 1.001


def test_bounds_are_as_tight_as_the_error_allows(tmp_path):
    values = np.nan_to_num(weather(1), nan=280, posinf=280, neginf=280).clip(270, 290)
    dataset, _ = build(tmp_path, save(tmp_path / "a.nc", values), "--error-bound", "v=0.1")
    code = """
mean('all', v)
stats('celsius', v - 273.15, weight=cos(radians(lat)))
hist('h', v ** 2, (4, 270**2, 290**2), weight=lat ** 1.5)
if v > 283: mean('warm', v, weight=cos(radians(lat)))
if v > 283: count('n')
"""
    results = query(dataset, code, "--tolerance", 0)["results"]
    for name, field in [("all", "mean"), *(("celsius", field) for field in ("mean", "std", "min", "max"))]:
        assert 0.19 < np.ptp(results[name]["bounds"][field]) < 0.2001
    assert 0.19 < np.ptp(results["warm"]["bounds"]["mean"]) < 0.35
    low, high = results["n"]["bounds"]["count"]
    assert (values > 283.2).sum() <= low < high <= (values > 282.8).sum()
    bins = np.array(results["h"]["bounds"]["values"], float)[2:4]
    assert np.all(bins[:, 1] < 1.25 * bins[:, 0])

    whole = run("query", dataset, "-e", "mean('m', v)", "--tolerance", 1e-6, "--json")
    assert "wider than the tolerance" in whole.stderr and json.loads(whole.stdout)["scan"]["leaves_read"] == 0
    assert (
        "groups of this result in doubt"
        in run("query", dataset, "-e", "count('n', by=v)", "--tolerance=0", status=2).stderr
    )


@pytest.mark.parametrize("how", ["--approximate", "--tolerance=0"])
def test_errors_that_do_not_average_out(how, tmp_path):
    """Every cell is rounded to 0: downwards in the north, and upwards in the south."""
    values = np.random.default_rng(0).uniform(0.08, 0.09, (2, 20, 30))
    values[:, :10] *= -1
    file = save(tmp_path / "a.nc", values)
    (exact, _), (lossy, _) = (
        build(tmp_path, file, "--leaf-shape", "lat=10", *options) for options in ([], ["--error-bound", "v=0.1"])
    )
    assert not read(lossy).any()
    code = "total('t', v, weight=1 if lat > 19 else -1)\nif lat > 19: stats('s', v)"
    with np.errstate(all="ignore"):
        assert_bounded(query(exact, code)["results"], query(lossy, code, how)["results"], math.inf)
