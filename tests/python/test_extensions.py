"""The examples of docs/guides/extensions.md; and that a wrong or absent extension gives an error, and does no harm."""

import ctypes
import os
import re
import subprocess

import numpy as np
import pytest

import grid_inputs
import orthant
from harness import ROOT, engine_flags, run
from orthant.extensions import callback
from orthant.library import checked

MANUAL = (ROOT / "docs/guides/extensions.md").read_text()
LAT, LON = np.arange(-80.0, 80, 10), np.arange(0.0, 360, 30)
LEAF = {"time": 1, "lat": 4, "lon": 4}


def temperatures(days):
    noise = np.random.default_rng(days[0]).random((len(days), len(LAT), len(LON)))
    return 305 - abs(LAT)[:, None] / 2 + noise


def field(path, days):
    axes = {"time": (days, "days since 2000-01-01"), "lat": (LAT, "degrees_north"), "lon": (LON, "degrees_east")}
    variables = {name: ((name,), np.array(values, float), {"units": units}) for name, (values, units) in axes.items()}
    return grid_inputs.write(path, variables | {"tas": (grid_inputs.CUBE, temperatures(days))})


@pytest.fixture
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return field(tmp_path / "field.nc", range(40))


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", MANUAL, re.DOTALL)


def tas(dataset):
    return next(one for one in dataset.info["variables"] if one["name"] == "tas")


def test_the_examples_in_python(source):
    names = {}
    for example in examples("python"):
        exec(example, names)
    assert tas(names["ds"])["scheme"][:9] == ["lon"] * 2 + ["time"] * 5 + ["lat"] * 2
    assert grid_inputs.cells("bands.ort", "tas") == temperatures(range(40)).ravel().tolist()
    assert 0.05 < abs(names["small"].to_xarray()["tas"].values - temperatures(range(40))).max() <= 0.1

    def bytes_for(version, lat):
        code = f"if time == '2000-01-03' and lat == {lat} and lon == 0:\n    select('s', tas=tas)"
        return orthant.open(f"bands.ort@{version}").query(code).scan["bytes_read"]

    assert bytes_for(2, 0) > bytes_for(1, 0) + 2000
    assert bytes_for(2, -80) < bytes_for(1, -80) + 100

    later = field(source.with_name("later.nc"), range(40, 45))
    for options, needed in [([], "location code 'snake'"), (["--order", "morton"], "criterion 'frost'")]:
        for command in (["build", "bands.ort", later, "--append"], ["reorganize", "bands.ort"]):
            assert f"{needed} is not built in" in run(*command, *options, status=2).stderr
    assert orthant.build("bands.ort", later, append=True).info["version"] == 4
    run("reorganize", "bands.ort", "--order", "morton", "--criterion", "none")
    assert "packing" not in orthant.open("bands.ort").info
    both = np.concatenate([temperatures(range(40)), temperatures(range(40, 45))])
    assert grid_inputs.cells("bands.ort", "tas") == both.ravel().tolist()


def only_pack(folder):
    (pack,) = folder.glob("*.pack")
    return pack.read_bytes()


def test_a_location_code_places_the_chunks(source, tmp_path):
    class Rows(orthant.LocationCode):
        def encode(self, position, shape):
            return 3 * np.ravel_multi_index(position, shape)

    orthant.register("rows", Rows())
    for order in ("rows", "row-major", "morton"):
        orthant.build(order, source, leaf_shape=LEAF, order=order)
    assert only_pack(tmp_path / "rows") == only_pack(tmp_path / "row-major") != only_pack(tmp_path / "morton")


def test_the_example_in_c(source, tmp_path):
    (tmp_path / "order.c").write_text(*examples("c"))
    subprocess.run(["cc", "order.c", *engine_flags(), "-o", "order"], check=True)
    orthant.build("grid", source, leaf_shape=LEAF)
    subprocess.run(["./order", "grid"], check=True)
    assert orthant.open("grid").info["packing"] == {"order": "column-major"}
    assert grid_inputs.cells("grid", "tas") == temperatures(range(40)).ravel().tolist()


def made(kind, method, function):
    return type("Wrong", (kind,), {method: staticmethod(function)})()


def fail(*_):
    raise KeyError("é" * 3000)


@pytest.mark.parametrize(
    ("option", "method", "function", "message"),
    [
        ("scheme", "join", lambda *_: "depth", "join gave 'depth', and the dimensions are time, lat, lon"),
        ("scheme", "join", lambda *_: "lon", "it chose 'lon', which the node covers already"),
        ("scheme", "join", lambda *_: "time", "within 60 levels"),
        ("scheme", "join", lambda *_: 1 / 0, r"ZeroDivisionError: .*test_extensions.py, line \d+"),
        ("criterion", "splits", lambda _: None, "splits gave None"),
        ("criterion", "splits", fail, "KeyError: 'ééé"),
        ("order", "encode", lambda position, _: sum(position), "two leaves the same code"),
        ("order", "encode", lambda *_: -1, "encode gave -1"),
        ("order", "encode", lambda *_: 0.5, "TypeError"),
    ],
)
def test_a_wrong_extension_commits_nothing(source, tmp_path, option, method, function, message):
    kind = {"scheme": orthant.Scheme, "criterion": orthant.Criterion, "order": orthant.LocationCode}[option]
    orthant.register("wrong", made(kind, method, function))
    with pytest.raises(orthant.UsageError, match=f"'wrong' failed: .*{message}"):
        orthant.build("new", source, leaf_shape=LEAF, pack_size="1K", **{option: "wrong"})
    assert not list(tmp_path.glob("new/*.*[kx]"))
    dataset = orthant.build("old", source, leaf_shape=LEAF)
    objects = sorted(os.listdir("old"))
    with pytest.raises(orthant.UsageError, match=message):
        dataset.reorganize(**{option: "wrong"})
    assert sorted(os.listdir("old")) == objects


def test_what_only_c_can_get_wrong(source):
    def join(*arguments):
        arguments[-1][0] = 3

    numbers = [ctypes.c_void_p] * 5
    function = callback(join, *numbers, ctypes.POINTER(ctypes.c_size_t))
    checked("ort_register_scheme", "beyond", (ctypes.c_void_p * 2)(ctypes.cast(function, ctypes.c_void_p)))
    with pytest.raises(orthant.UsageError, match="dimension number 3, and there are 3"):
        orthant.build("new", source, leaf_shape=LEAF, scheme="beyond")
    with pytest.raises(orthant.UsageError, match="lacks a function"):
        checked("ort_register_scheme", "empty", (ctypes.c_void_p * 2)())


def test_a_copy_whose_transform_is_missing_waits_for_it(source):
    class Same(orthant.Transform):
        def forward(self, values):
            return values

        def inverse(self, coefficients):
            return coefficients

    orthant.register("same", Same())
    orthant.build("own.ort", source, leaf_shape=LEAF).abstract("small", error_bound={"tas": 0.1}, transform="same")
    said = run("build", "own.ort", field(source.with_name("more.nc"), range(40, 44)), "--append").stderr
    assert "'small' is out of date" in said and "the transform 'same'" in said
    orthant.build("own.ort", field(source.with_name("last.nc"), range(44, 46)), append=True)
    assert orthant.open("own.ort#small").sizes["time"] == 46


def test_names(source):
    scheme = made(orthant.Scheme, "join", fail)
    for name, message in [("kd", "built in"), ("", "only letters"), ("a;b", "only letters")]:
        with pytest.raises(orthant.UsageError, match=message):
            orthant.register(name, scheme)
    with pytest.raises(orthant.UsageError, match="takes an instance"):
        orthant.register("class", orthant.Scheme)
    with pytest.raises(orthant.UsageError, match="one that this program has registered"):
        orthant.build("new", source, scheme="unheard-of")
    orthant.register("lat", scheme)
    assert tas(orthant.build("new", source, leaf_shape=LEAF, scheme="lat"))["scheme"][0] == "lat"
