"""Building from Zarr stores."""

import json
import pickle

import numpy as np
import pytest
import xarray as xr
import zarr

from grid_inputs import CUBE, build, cells, cube, listed, refusal, spelled

pytestmark = pytest.mark.filterwarnings("ignore::zarr.errors.ZarrUserWarning", "ignore:The data type")


def add(group, name, values, dimensions=("x",), attributes=None, **options):
    attributes = dict(attributes or {})
    if group.metadata.zarr_format == 2:
        attributes["_ARRAY_DIMENSIONS"] = dimensions
    else:
        options["dimension_names"] = dimensions
    group.create_array(name, data=np.asarray(values), attributes=attributes, **options)


def test_stores_of_both_formats_join_with_netcdf(tmp_path):
    for version, chunks in ((2, {"chunks": (3, 1, 2)}), (3, {"chunks": (1, 1, 3), "shards": (2, 2, 3)})):
        with xr.open_dataset(cube(tmp_path / "a.nc", range(4 * version, 4 * version + 4))) as data:
            data.drop_encoding().to_zarr(tmp_path / f"{version}", zarr_format=version, encoding={"v": chunks})
    dataset, messages = build(tmp_path, tmp_path / "3", cube(tmp_path / "a.nc", [7]), tmp_path / "2")
    assert (cells(dataset, "v"), messages) == (listed(spelled(range(7, 16))), "")
    assert cells(dataset, "time") == [f"2000-01-{day:02}T00:00:00" for day in range(8, 17)]


def test_the_marks_that_xarray_writes_in_format_3(tmp_path):
    data = xr.Dataset({"f": ("x", [1.5, np.nan]), "p": ("x", [1.5, np.nan])})
    encoding = {"f": {"dtype": "f4", "_FillValue": 1e20}, "p": {"dtype": "i2", "_FillValue": -9, "scale_factor": 0.5}}
    data.to_zarr(tmp_path / "a.zarr", zarr_format=3, encoding=encoding)
    dataset, _ = build(tmp_path, tmp_path / "a.zarr")
    assert cells(dataset, "f") == cells(dataset, "p") == [1.5, None]


@pytest.mark.parametrize("version", [2, 3])
def test_types_groups_and_fills(tmp_path, version):
    root = zarr.create_group(tmp_path / "a.zarr", zarr_format=version, attributes={"nested": {"a": [None]}})
    add(root, "filled", np.int16([7, 0]), fill_value=7, chunks=(1,))
    add(root, "ranged", np.int16([1, 2]), attributes={"scale_factor": 10, "valid_range": [15.0, 30.0]})
    add(root, "half", np.float16([0.5, np.nan]))
    add(root, "swapped", np.array([1, 2], ">i4"))
    add(root, "flag", [True, False])
    add(root, "text", ["é", ""])
    add(root, "when", np.array(["2001-02-03", "2001-02-04"], "M8[s]"))
    add(root, "wave", [1j, 2])
    add(root, "pairs", np.zeros(2, "i4,f4"))
    add(root, "one", 2.5, ())
    add(root.create_group("run"), "v", [[3], [4]], ("x", "y"))
    dataset, messages = build(tmp_path, tmp_path / "a.zarr")
    expected = {
        "filled": [7 if version == 3 else None, 0],
        "ranged": [None, 20],
        "half": [0.5, None],
        "swapped": [1, 2],
        "flag": [True, False],
        "text": ["é", ""],
        "when": ["2001-02-03T00:00:00", "2001-02-04T00:00:00"],
        "one": [2.5],
        "run_v": [3, 4],
        "run_y": [0],
    }
    assert {name: cells(dataset, name) for name in expected} == expected
    for words in ("'wave' is left out", "'pairs' is left out"):
        assert words in messages
    assert ("fill_value of 'filled'" in messages) == (version == 3)


def test_a_bare_array_is_named_after_its_folder(tmp_path):
    zarr.create_array(tmp_path / "relief.zarr", data=np.arange(6).reshape(2, 3))
    dataset, _ = build(tmp_path, tmp_path / "relief.zarr")
    assert (cells(dataset, "relief"), cells(dataset, "dim_1")) == (list(range(6)), [0, 1, 2])


def test_damaged_stores_are_refused_or_skipped(tmp_path):
    for name, damaged in (("chunk.zarr", "v/c/0/0/0"), ("metadata.zarr", "v/zarr.json")):
        add(zarr.create_group(tmp_path / name), "v", spelled([1]), CUBE)
        add(zarr.open_group(tmp_path / name), "time", [1], ("time",), {"units": "days since 2000-01-01"})
        (tmp_path / name / damaged).write_bytes((tmp_path / name / damaged).read_bytes()[:20])
    assert "chunk.zarr': variable 'v': it is damaged" in refusal(tmp_path, tmp_path / "chunk.zarr")
    (tmp_path / "folder").mkdir()
    stores = tmp_path / "chunk.zarr", tmp_path / "metadata.zarr", tmp_path / "folder"
    dataset, messages = build(tmp_path, *stores, cube(tmp_path / "a.nc", [0]), "--skip-bad")
    assert (cells(dataset, "v"), messages.count("skipped")) == (listed(spelled([0])), 3)


def test_a_store_is_never_unpickled(tmp_path):
    store = tmp_path / "a.zarr"
    zarr.create_array(store, data=np.int8([1, 2]), zarr_format=2, compressors=None)
    metadata = json.loads((store / ".zarray").read_text()) | {"filters": [{"id": "pickle"}]}
    (store / ".zarray").write_text(json.dumps(metadata))
    (store / "0").write_bytes(pickle.dumps(np.int8([1, 2])))
    assert "pickle" in refusal(tmp_path, store)
