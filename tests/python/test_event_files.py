"""Sound ROOT, Parquet and Arrow files are read right, however they were written."""

import itertools
import re
import struct

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import orthant
from harness import ROOT, query, run
from input_files import info, read, select, types, write

DATA = ROOT / "tests/data"  # written by ROOT itself, which uproot cannot imitate
CASES = ROOT / "tests/conformance/data/inputs"


@pytest.fixture(params=["built", "in place"])
def opened(request, tmp_path):
    """Gives what to query for these files, and the messages of reading them."""

    def open_file(path):
        if request.param == "in place":
            return path, run("info", path).stderr
        return tmp_path / "dataset", run("build", tmp_path / "dataset", path).stderr

    return open_file


@pytest.mark.parametrize(
    ("path", "expected", "message"),
    [
        (CASES / "twice_weight.root", {"weight": [1, 2, 3]}, "several columns are called 'weight'; the first"),
        (CASES / "no_total.parquet", {"met": [10, 20, 30]}, "^$"),
        (CASES / "leaflist_vertex.root", {"vertex_position": [[1, 2, 3], [4, 5, 6], [7, 8, 9]]}, "^$"),
        (CASES / "unfilled_number.root", {"met": [10, 20, 30]}, "'pileup', since it has 0 entries for 3 events"),
        (DATA / "partly_filled.root", {"event": [0, 1, 2, 3]}, "'late', since it has 2 entries for 4 events"),
        (DATA / "filled_twice.root", {"event": [0, 1, 2]}, "'extra', since it has 6 entries for 3 events"),
        (DATA / "filled_by_branch.root", {"event": [0, 1, 2]}, "^$"),
        (CASES / "variant.root", {"met": [10, 20, 30]}, "left out column 'tag'"),
        (DATA / "no_offsets.root", {"Jet_id": [[i] * (i % 4) for i in range(600)]}, "^$"),
        (DATA / "late_field.root", {"late": [i * (i >= 250) for i in range(500)]}, "^$"),
        (CASES / "slash.root", {"met": [1, 2, 3]}, "^$"),
    ],
)
def test_odd_files(opened, path, expected, message):
    dataset, said = opened(path)
    assert re.search(message, said)
    assert read(dataset, *expected) == expected


def test_leaf_lists_and_names_with_indices(tmp_path):
    dataset, source = tmp_path / "dataset", DATA / "leaf_lists.root"
    assert "both called 'a_b'" in run("build", dataset, source, "--skip-bad", status=1).stderr
    assert (
        "'var', since Orthant cannot hold n/I:hits[n]/I" in run("build", dataset, source, "--columns", "[mowv]*").stderr
    )
    assert select(dataset, cov="m.cov[1][0]", q="one.q", b="mixed.b", w0='row["w[0]"]', w1='row["w[1]"]') == {
        "cov": [3, 4, 5],
        "q": [[2, 3], [3, 4], [4, 5]],
        "b": [1, 2, 3],
        "w0": [0, 1, 2],
        "w1": [0.5, 1.5, 2.5],
    }


@pytest.mark.parametrize("tree", ["a:b", "c;1", "x/y/z"])
def test_a_tree_may_have_any_name(tree):
    assert query(DATA / "odd_tree_names.root", "count('n')", "--tree", tree)["results"]["n"]["count"] == 1


@pytest.mark.parametrize("kind", ["parquet", "arrow"])
def test_the_first_of_two_arrow_columns_with_one_name_is_read(tmp_path, opened, kind):
    dataset, said = opened(write(tmp_path / f"in.{kind}", pa.table([[1], [2.5], [3]], names=["w", "w", "x"])))
    assert "several columns are called 'w'" in said
    assert read(dataset, "w", "x") == {"w": [1], "x": [3]}


def with_total(path, total):
    """The footer's total is the first 64-bit field that holds 3."""
    data = write(path, {"x": [1.5, 2.5]}, {"x": [3.5]}).read_bytes()
    footer = len(data) - 8 - struct.unpack("<I", data[-8:-4])[0]
    path.write_bytes(data[:footer] + data[footer:].replace(b"\x16\x06", bytes([0x16, 2 * total]), 1))
    assert pq.read_metadata(path).num_rows == total
    return path


def test_row_groups_count_for_more_than_the_footers_total(tmp_path, opened):
    assert read(opened(with_total(tmp_path / "low.parquet", 1))[0], "x") == {"x": [1.5, 2.5, 3.5]}
    assert "claims 4 rows and holds 3" in run("info", with_total(tmp_path / "high.parquet", 4), status=1).stderr


def test_arrow_streams_in_one_file_are_all_read(tmp_path, opened):
    parts = [write(tmp_path / f"{i}.arrows", {"x": [i]}).read_bytes() for i in range(3)]
    (tmp_path / "all").write_bytes(b"".join(parts))
    assert read(opened(tmp_path / "all")[0], "x") == {"x": [0, 1, 2]}


@pytest.mark.parametrize("left", [["Runs"], ["Runs", "LuminosityBlocks", "MetaData"], ["totals"]])
def test_a_file_that_has_lost_its_events_gives_none(tmp_path, left):
    dataset, good = tmp_path / "dataset", write(tmp_path / "good.ttree", {"run": [1], "met": [2.0], "Jet_pt": [3.0]})
    for name in left:
        lost = write(tmp_path / "lost.ttree", {"run": [1], "sumw": [9.0]}, tree=name)
    if left != ["totals"]:
        assert "no table 'Events'" in run("info", lost, status=1).stderr
    assert re.search("lost.ttree.*no table 'Events'", run("build", dataset, lost, good, status=1).stderr)
    assert "skipped" in run("build", dataset, lost, good, "--skip-bad").stderr
    assert "no table 'Events'" in run("build", dataset, lost, "--append", status=1).stderr
    assert info(dataset)["rows"] == 1


def test_events_in_a_tree_of_another_name_are_taken(tmp_path):
    files = [write(tmp_path / f"{name}.ttree", {"met": [1.0]}, tree=name) for name in ("signal", "Events", "other")]
    run("build", tmp_path / "dataset", *files[:2])
    run("build", tmp_path / "dataset", files[2], "--append")
    assert info(tmp_path / "dataset")["rows"] == 3


def test_labels_and_friends_make_no_sound_file_bad(tmp_path):
    friend = write(tmp_path / "friend.arrow", {"score": [0.5], "rank": [1]})
    for name in ("signal", "background"):
        source = write(tmp_path / f"{name}.ttree", {"met": [1.0]}, tree=name)
        run("build", tmp_path / "dataset", source, "--append", "--label", f"sample={name}", "--friend", friend)
    assert info(tmp_path / "dataset")["rows"] == 2


PARTS = {
    "untyped": pa.table({"n": [0, 1], "Jet": [[], []], "MET": [None, None], "hits": [None, None], "deep": [[], []]}),
    "typed": pa.table(
        {"n": [2], "Jet": [[{"pt": 1.5, "ids": [7]}]], "MET": [{"pt": 4}], "hits": [[5]], "deep": [[[6]]]}
    ),
}


@pytest.mark.parametrize("order", list(itertools.permutations(PARTS)), ids=" then ".join)
@pytest.mark.parametrize("way", ["built", "in place", "appended", "sorted", "from memory"])
def test_a_part_without_values_agrees_with_any_type(tmp_path, order, way):
    dataset = tmp_path / "dataset"
    files = [write(tmp_path / f"{i}.parquet", PARTS[name]) for i, name in enumerate(order)]
    if way == "built":
        run("build", dataset, *files)
    elif way == "in place":
        dataset = tmp_path / "*.parquet"
    for path in files if way in ("appended", "sorted") else []:
        run("build", dataset, path, "--append", "--leaf-size", 2, *(["--sort-by", "n"] if way == "sorted" else []))
    for name in order if way == "from memory" else []:
        orthant.build(dataset, PARTS[name], append=True)
    got = select(
        dataset, n="n", ids="[j.ids[0] + j.pt for j in Jet]", met="row.get('MET_pt', -1)", hits="hits", deep="len(deep)"
    )
    assert sorted(zip(*got.values(), strict=True)) == [(0, [], -1, [], 0), (1, [], -1, [], 0), (2, [8.5], 4, [5], 1)]
    assert list(types(dataset)) == ["Jet_ids", "Jet_pt", "MET_pt", "deep", "hits", "n"]


def in_units(path, units, key="units", *, of_items=False):
    metadata = {key: units} if units else None
    item = pa.field("item", pa.float64(), metadata=metadata if of_items else None)
    field = pa.field("pt", pa.list_(item), metadata=None if of_items else metadata)
    return write(path, pa.table([[[1.0]]], schema=pa.schema([field])))


@pytest.mark.parametrize("stated", [{}, {"key": "unit"}, {"of_items": True}, {"key": "title"}], ids=str)
def test_columns_in_different_units_are_not_mixed(tmp_path, stated):
    dataset, form = tmp_path / "dataset", "pt [{}]" if stated.get("key") == "title" else "{}"
    plain = in_units(tmp_path / "plain.arrow", None)
    gev, mev = (in_units(tmp_path / f"{units}.arrow", form.format(units), **stated) for units in ("GeV", "MeV"))
    assert "'pt' is in MeV here, but in GeV" in run("build", dataset, plain, gev, mev, status=1).stderr
    assert "in GeV" in run("info", gev, mev, status=1).stderr
    run("build", dataset, plain, gev)
    assert "in GeV" in run("build", dataset, mev, "--append", status=1).stderr
    with pytest.raises(orthant.DataError, match="in GeV"):
        orthant.build(dataset, pa.ipc.open_file(mev).read_all(), append=True)


def test_two_spellings_are_one_unit(tmp_path):
    run("build", tmp_path / "dataset", in_units(tmp_path / "a.arrow", "m/s"), in_units(tmp_path / "b.arrow", "m s-1"))


def test_a_partitioned_folder_keeps_its_keys(tmp_path, opened):
    keys = {
        "year": [2017, 2018, None],
        "sample": ["t/t", "d=y", "7"],
        "mass": [0.5, 1.0, 1.0],
        "mc": [True, False, True],
    }
    pq.write_to_dataset(pa.table(keys | {"x": [1, 2, 3]}), tmp_path / "parts", list(keys))
    (tmp_path / "parts/_SUCCESS").touch()
    dataset, _ = opened(tmp_path / "parts")
    got = select(dataset, year="row.get('year', 0)", sample="sample", mass="mass", mc="mc", x="x")
    assert got == keys | {"year": [2017, 2018, 0], "x": [1, 2, 3]}
    assert read(tmp_path / "parts/year=2018/*/*/*/*.parquet", "year", "x") == {"year": [2018], "x": [2]}


def test_partitions_are_appended_with_their_keys(tmp_path):
    dataset, parts = tmp_path / "dataset", tmp_path / "parts"
    for version in ("1.1", "1.10", "2"):  # the same bytes in each
        (parts / f"v={version}").mkdir(parents=True)
        write(parts / f"v={version}/part.parquet", {"x": [1]})
        if version != "1.1":
            run("build", dataset, parts / f"v={version}" if version == "2" else parts, "--append")
    assert "nothing written" in run("build", dataset, parts, "--append").stdout
    assert select(dataset, v="v", file="row.file") == {
        "v": ["1.1", "1.10", "2"],
        "file": ["v=1.1/part.parquet", "v=1.10/part.parquet", "v=2/part.parquet"],
    }


def test_an_empty_folder_is_refused(tmp_path):
    (tmp_path / "parts").mkdir()
    assert "folder without files" in run("build", tmp_path / "dataset", tmp_path / "parts", status=1).stderr


def test_a_folder_with_a_log_of_versions_is_refused(tmp_path):
    (tmp_path / "table/_delta_log").mkdir(parents=True)
    write(tmp_path / "table/old.parquet", {"x": [1]})
    assert "Delta Lake" in run("build", tmp_path / "dataset", tmp_path / "table", status=1).stderr
