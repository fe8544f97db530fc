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
