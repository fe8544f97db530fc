"""A dimension that has no coordinate joins by position, and only to one of its length."""

import numpy as np
import pytest

from grid_inputs import write
from harness import query, run

CODE = "select('s', own=x, other=b.x)"


def line(path, length, labels=None):
    coordinate = {} if labels is None else {"cell": (("cell",), labels)}
    return write(path, {"x": (("cell",), np.arange(length) * 10.0)} | coordinate)


@pytest.mark.parametrize("labels", [None, [1.0, 2.0], np.array([0, 1], np.int32), [2, 7], ["a", "b"]])
def test_unequal_lengths_are_refused(tmp_path, labels):
    long, short = line(tmp_path / "long.nc", 3), line(tmp_path / "short.nc", 2, labels)
    for own, other in ((long, short), (short, long)):
        assert "'cell' has" in run("query", own, f"--with=b={other}", "-e", CODE, status=2).stderr
    done = run("composite", tmp_path / "out", f"a={long}", f"b={short}", "--name", "x", "-e", "a.x + b.x", status=None)
    assert done.returncode in (1, 2)


@pytest.mark.parametrize("labels", [None, [1, 2, 3], [0.5, 1.0, 2.0], ["a", "b", "c"]])
def test_labels_are_not_taken_for_positions(tmp_path, labels):
    bare, labelled = line(tmp_path / "bare.nc", 3), line(tmp_path / "labelled.nc", 3, labels)
    for own, other in ((bare, labelled), (labelled, bare)):
        assert query(own, CODE, f"--with=b={other}")["results"]["s"]["columns"]["other"] == [0, 10, 20]


def test_a_result_joins_by_the_positions_of_its_groups(tmp_path):
    bare = line(tmp_path / "bare.nc", 3)
    run("query", bare, "-e", "if cell > 0: mean('x', x, by=cell)", "--out", tmp_path / "part.nc")
    assert query(bare, CODE, f"--with=b={tmp_path / 'part.nc'}")["results"]["s"]["columns"]["other"] == [None, 10, 20]


def stations(path, lat, names=None):
    variables = {"lat": (("station",), lat)} | ({} if names is None else {"name": (("station",), names)})
    return write(path, variables | {"x": (("station",), [0.0, 10, 20], {"coordinates": " ".join(variables)})})


@pytest.mark.parametrize(
    ("lat", "names", "culprit"),
    [
        ([50.123, 70, 60], None, "lat"),
        ([50.123, 60, 70], ["a", "c", "b"], "name"),
        (np.array([50.12, np.nan, 70], np.float32), None, None),
        ([50.5, 60.5, 70.5], ["a", "b", "c"], None),
    ],
)
def test_stations_in_another_order_are_refused(tmp_path, lat, names, culprit):
    own = stations(tmp_path / "own.nc", [50.123, 60, 70], ["a", "b", "c"])
    other = stations(tmp_path / "other.nc", lat, names)
    done = run("query", own, f"--with=b={other}", "-e", CODE, status=2 if culprit else 0)
    assert not culprit or f"'{culprit}' shows that its steps are not the same" in done.stderr
    run("composite", tmp_path / "out", f"a={own}", f"b={other}", "--name=x", "-e", "a.x - b.x", status=done.returncode)
    regardless = query(own, "select('s', x=b.at(station=station).x)", f"--with=b={other}")
    assert regardless["results"]["s"]["columns"]["x"] == [0, 10, 20]


def test_a_flipped_curvilinear_grid_is_refused(tmp_path):
    def ocean(name, lat, lon):
        field = (("j", "i"), np.ones(lat.shape), {"coordinates": "lat lon"})
        east = {"units": "degrees_east"}
        return write(tmp_path / name, {"lat": (("j", "i"), lat), "lon": (("j", "i"), lon, east), "x": field})

    lat, lon = np.meshgrid(np.arange(6.0), np.arange(178.0, 185), indexing="ij")
    own = ocean("own.nc", lat, lon)
    unset = ocean("unset.nc", np.where(lon < 180, -1, lat), (lon + 180) % 360 - 180)
    assert query(own, "total('t', x + b.x)", f"--with=b={unset}")["results"]["t"]["sum"] == 2 * lat.size
    for flipped in (ocean("south.nc", lat[::-1], lon), ocean("west.nc", lat, lon[:, ::-1])):
        assert "are not the same" in run("query", own, f"--with=b={flipped}", "-e", CODE, status=2).stderr
