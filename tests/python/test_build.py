"""`orthant build` and `orthant info`: the formats, the options, and what input files mean."""

import datetime
import itertools
import os
import re
import subprocess
import time
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest

from harness import BINARY, build, environment, query, run
from input_files import FORMATS, contents, info, read, select, types, write


@pytest.fixture
def dataset(tmp_path):
    return tmp_path / "dataset"


def numbers(tmp_path, name, first, end, column="n"):
    return write(tmp_path / name, {column: np.arange(first, end)})


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_keeps_types_values_and_order(tmp_path, dataset, kind):
    table = pa.table(
        {
            "flag": [True, False, True],
            "tiny": pa.array([-128, 0, 127], pa.int8()),
            "word": pa.array([0, 2**31, 2**32 - 1], pa.uint32()),
            "event": [-(2**63), 2**53 + 1, 2**63 - 1],
            "weight": [0.1, -1e300, 5e-324],
            "name": ["μ⁺", "", "a b"],
            "hits": pa.array([[1.5, -2.25], [], [3.0]], pa.list_(pa.float32())),
        }
    )
    run("build", dataset, write(tmp_path / f"in.{kind}", table.slice(0, 2), table.slice(2)), "--leaf-size", 2)
    assert read(dataset, *table.column_names) == table.to_pydict()
    expected = ["bool", "int8", "uint32", "int64", "float64", "string", "list<float32>"]
    assert types(dataset).items() >= dict(zip(table.column_names, expected, strict=True)).items()


@pytest.mark.parametrize("kind", FORMATS)
def test_zero_events_keep_their_columns(tmp_path, dataset, kind):
    empty = write(tmp_path / f"empty.{kind}", {"n": pa.array([], pa.int32())})
    run("build", dataset, empty)
    assert (types(dataset), read(dataset, "n")) == ({"n": "int32"}, {"n": []})
    run("build", dataset, numbers(tmp_path, "a.arrow", 0, 2), empty, "--append")
    assert read(dataset, "n") == {"n": [0, 1]}


@pytest.mark.parametrize("kind", ["rntuple", "parquet"])
def test_records_and_nested_lists(tmp_path, dataset, kind):
    jets = [[{"pt": 1.0, "ids": [1, 2]}, {"pt": 2.0, "ids": []}], [], [{"pt": 3.0, "ids": [3]}]]
    run("build", dataset, write(tmp_path / f"in.{kind}", {"Jet": jets, "MET": [{"pt": 4.0}, {"pt": 5.0}, {"pt": 6.0}]}))
    assert types(dataset) == {"Jet_ids": "list<list<int64>>", "Jet_pt": "list<float64>", "MET_pt": "float64"}
    assert select(dataset, ids="[sum(j.ids) for j in Jet]", met="MET.pt") == {
        "ids": [[3, 0], [], [3]],
        "met": [4, 5, 6],
    }


def test_arrow_encodings_are_undone(tmp_path, dataset):
    table = {
        "kind": pa.array(["b", "a", "b"]).dictionary_encode(),
        "half": pa.array(np.array([0.5, 1, 2], np.float16)),
        "pair": pa.array([[1, 2], None, [5, 6]], pa.list_(pa.int16(), 2)),
        "view": pa.array(["x", "y" * 20, ""], pa.string_view()),
    }
    run("build", dataset, write(tmp_path / "in.arrow", table))
    assert read(dataset, *table) == {
        "kind": ["b", "a", "b"],
        "half": [0.5, 1, 2],
        "pair": [[1, 2], [], [5, 6]],
        "view": ["x", "y" * 20, ""],
    }


def test_a_column_that_cannot_be_held_is_named_and_left_out(tmp_path, dataset):
    source = write(tmp_path / "in.parquet", {"n": [1], "when": [datetime.date(2012, 7, 4)], "blob": [[b"\xff"]]})
    messages = run("build", dataset, source, source, "--repeat").stderr
    assert re.findall(r"left out column '(\w+)'", messages) == ["when", "blob"]
    assert types(dataset) == {"n": "int64"}


def test_text_that_is_not_utf8_is_refused_by_column(tmp_path, dataset):
    source = write(tmp_path / "in.parquet", {"n": [1], "place": pa.array([b"Gen\xe8ve"]).view(pa.string())})
    assert "column 'place'" in run("build", dataset, source, status=1).stderr
    run("build", dataset, source, "--columns", "n")


def test_a_file_name_may_be_any_bytes(tmp_path, dataset):
    paths = [
        numbers(tmp_path, f"a.{kind}", 0, 1).rename(tmp_path / os.fsdecode(b"caf\xe9:" + kind.encode()))
        for kind in FORMATS
    ]
    run("build", dataset, *paths)
    assert select(dataset, file="row.file") == {"file": [f"caf\ufffd:{kind}" for kind in FORMATS]}


def test_nulls(tmp_path):
    dataset = build(tmp_path, {"x": [1.5, None], "hits": [None, [2]], "n": [None, 3], "s": ["a", None]})
    got = select(dataset, nan="x != x", hits="hits", n="row.get('n', -1)", s="row.get('s', '?')")
    assert got == {"nan": [False, True], "hits": [[], [2]], "n": [-1, 3], "s": ["a", "?"]}
    assert "'n'" in run("query", dataset, "-e", "total('t', n)", status=1).stderr


WIDENINGS = {  # column: (first file, second file, the type of both)
    "a": (pa.array([True, False]), pa.array([-5], pa.int8()), "int8"),
    "b": (pa.array([255, 0], pa.uint8()), pa.array([-1], pa.int8()), "int16"),
    "c": (pa.array([-1, 1], pa.int32()), pa.array([2**32 - 1], pa.uint32()), "int64"),
    "d": (pa.array([2**24 + 1, 0], pa.int32()), pa.array([0.5], pa.float32()), "float64"),
    "e": (pa.array([0.5, 1], pa.float32()), pa.array([0.1]), "float64"),
    "f": (pa.array([0.5, 1], pa.float32()), pa.array([7], pa.int16()), "float32"),
    "g": (pa.array([[1], []], pa.list_(pa.int8())), pa.array([[0.25, 2]]), "list<float64>"),
    "h": (pa.array([[], []]), pa.array([["text"]]), "list<string>"),
    "i": (pa.array([2**62 + 1, 0], pa.uint64()), pa.array([-1]), "int64"),
}


@pytest.mark.parametrize("leaf_size", [2, 8], ids=["between leaves", "within a leaf"])
@pytest.mark.parametrize("append", [False, True], ids=["one build", "append"])
def test_types_widen(tmp_path, dataset, leaf_size, append):
    files = [write(tmp_path / f"{i}.arrow", {name: case[i] for name, case in WIDENINGS.items()}) for i in (0, 1)]
    for group in [files[:1], files[1:]] if append else [files]:
        run("build", dataset, *group, "--append", "--leaf-size", leaf_size)
    assert types(dataset) == {name: case[2] for name, case in WIDENINGS.items()}
    assert read(dataset, *WIDENINGS) == {name: a.to_pylist() + b.to_pylist() for name, (a, b, _) in WIDENINGS.items()}


@pytest.mark.parametrize("other", [["text"], [[1]], [0.5]])
def test_types_that_clash_are_refused(tmp_path, dataset, other):
    files = write(tmp_path / "a.arrow", {"n": [2**53 + 1]}), write(tmp_path / "b.arrow", {"n": other})
    assert re.search(r"b\.arrow.*column 'n'", run("build", dataset, *files, status=1).stderr)
    assert not dataset.exists()


@pytest.mark.parametrize("leaf_size", [1, 4, 100])
def test_columns_are_the_union_over_the_files(tmp_path, dataset, leaf_size):
    plain = numbers(tmp_path, "plain.arrow", 0, 3)
    rich = write(tmp_path / "rich.arrow", {"n": [3, 4], "s": ["a", "b"], "hits": [[1], [2, 3]]})
    run("build", dataset, plain, rich, plain, "--repeat", "--leaf-size", leaf_size)
    run("build", dataset, rich, "--append", "--repeat")
    assert select(dataset, s="row.get('s', '-')", hits="len(row.get('hits', []))") == {
        "s": list("---ab---ab"),
        "hits": [0, 0, 0, 1, 2] * 2,
    }
    assert "plain.arrow" in run("query", dataset, "-e", "count('c', by=s)", status=1).stderr
    assert [column["absent_rows"] for column in info(dataset)["columns"]] == [6, 0, 6]


def test_a_dataset_is_overwritten_only_when_asked(tmp_path, dataset):
    first, second = numbers(tmp_path, "a.arrow", 0, 3), numbers(tmp_path, "b.arrow", 3, 5, "m")
    run("build", dataset, first)
    before = contents(dataset)
    assert re.search("--append.*--replace", run("build", dataset, second, status=1).stderr)
    run("build", dataset, second, "--append", "--replace", status=2)
    assert contents(dataset) == before
    run("build", dataset, second, "--replace")
    assert (types(dataset), read(dataset, "m"), info(dataset)["version"]) == ({"m": "int64"}, {"m": [3, 4]}, 2)
    assert [source["file"] for source in info(dataset)["sources"]] == [str(second)]


def test_other_peoples_files_are_never_taken_for_a_dataset(tmp_path):
    source = numbers(tmp_path, "a.arrow", 0, 3)
    before = contents(tmp_path)
    assert "holds other files" in run("build", tmp_path, source, "--replace", status=1).stderr
    assert "is a file" in run("build", source, source, "--replace", status=1).stderr
    assert contents(tmp_path) == before


def test_an_append_rewrites_only_the_last_leaf(tmp_path, dataset):
    values = np.random.default_rng(1).random(10_060)
    run("build", dataset, write(tmp_path / "a.arrow", {"x": values[:10_050]}), "--leaf-size", 100)
    before = contents(dataset)
    more = write(tmp_path / "b.arrow", {"x": values[10_050:]})
    assert "100 rows to a leaf" in run("build", dataset, more, "--append", "--leaf-size", 50, status=2).stderr
    run("build", dataset, more, "--append")
    after = contents(dataset)
    assert [name for name in before if after[name] != before[name]] == ["head"]
    assert (
        sum(len(data) for name, data in after.items() if name not in before and name.endswith(".pack")) < 60 * 8 + 200
    )
    assert read(dataset, "x") == {"x": values.tolist()}


def test_equal_stripes_are_stored_once(tmp_path):
    values = np.random.default_rng(1).random(1000)
    (pack,) = build(tmp_path, {"a": values, "b": values, "c": values}).glob("*.pack")
    assert pack.stat().st_size < 8000 + 200


def test_tree_choice(tmp_path, dataset):
    path = tmp_path / "in.ttree"
    write(path, {"n": [1]}, tree="Tracks")
    run("build", dataset, path)
    assert read(dataset, "n") == {"n": [1]}
    write(path, {"n": [2]}, tree="sub/Hits")
    assert "Tracks, sub/Hits" in run("build", dataset, path, "--replace", status=2).stderr
    assert "Tracks, sub/Hits" in run("build", dataset, path, "--replace", "--tree", "Nope", status=1).stderr
    write(path, {"n": [3]}, tree="Events")
    run("build", dataset, path, "--append")
    run("build", dataset, path, "--append", "--tree", "sub/Hits")
    assert read(dataset, "n") == {"n": [1, 3, 2]}


@pytest.mark.parametrize("kind", ["ttree", "rntuple", "parquet", "arrow"])
def test_columns_option(tmp_path, dataset, kind):
    names = ["Jet_pt", "Jet_eta", "Jets", "MET_pt", "MET_phi", "Muon_pt", "run"]
    source = write(tmp_path / f"in.{kind}", {name: [1.5] for name in names})
    run("build", dataset, source, "--columns", "Jet,M*_phi", "--columns", "Muon.pt")
    assert list(types(dataset)) == ["Jet_eta", "Jet_pt", "MET_phi", "Muon_pt"]
    assert "'Tau*'" in run("build", dataset, source, "--replace", "--columns", "run,Tau*", status=2).stderr


def test_labels(tmp_path, dataset):
    source = numbers(tmp_path, "a.arrow", 0, 1)
    run("build", dataset, source, "--label", "sample=ttbar", "--label", "xsec=0.5", "--label", "data=False")
    run("build", dataset, source, "--append", "--label", 'sample="2012"', "--label", "xsec=2", "--label", "data=true")
    expected = {"sample": ["ttbar", "2012"], "xsec": [0.5, 2], "data": [False, True]}
    assert read(dataset, *expected) == expected
    assert "has a column of that name" in run("build", dataset, source, "--append", "--label", "n=1", status=2).stderr
    assert "NAME=VALUE" in run("build", dataset, source, "--append", "--label", "n", status=2).stderr


@pytest.mark.parametrize("option", ["--leaf-size=0", "--leaf-size=1e9", "--memory=1M", "--memory=much", "--threads=-1"])
def test_wrong_values_of_options(tmp_path, dataset, option):
    assert option.split("=")[0] in run("build", dataset, numbers(tmp_path, "a.arrow", 0, 1), option, status=2).stderr
    assert not dataset.exists()


def test_friends_join_row_for_row_however_they_are_cut(tmp_path, dataset):
    files = numbers(tmp_path, "a.ttree", 0, 4), numbers(tmp_path, "b.parquet", 4, 6)
    scores = numbers(tmp_path, "s1.arrow", 10, 11, "score"), numbers(tmp_path, "s2.arrow", 11, 16, "score")
    tags = write(tmp_path / "t.arrow", {"n": pa.array(range(6), pa.int8()), "tags": [[i] * i for i in range(6)]})
    run("build", dataset, *files, "--friend", *scores, "--friend", tags)
    joined = select(dataset, n="n", score="score - 10", tags="len(tags)")
    assert joined["n"] == joined["score"] == joined["tags"] == [0, 1, 2, 3, 4, 5]


@pytest.mark.parametrize(
    ("first", "end", "column", "message"),
    [(0, 3, "m", "4 events.*friend.* 3"), (0, 5, "m", "4 events.*friend.* 5"), (1, 5, "n", "'n' of the friend")],
)
def test_a_friend_of_other_events_is_refused(tmp_path, dataset, first, end, column, message):
    own, friend = numbers(tmp_path, "a.arrow", 0, 4), numbers(tmp_path, "f.arrow", first, end, column)
    assert re.search(message, run("build", dataset, own, "--friend", friend, status=1).stderr)
    assert not dataset.exists()


def peak_private_megabytes(*args):
    """Of the command and its reader together, sampled while they run."""

    def of_family(pid):
        try:
            own = re.search(r"RssAnon:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
            children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        except (FileNotFoundError, ProcessLookupError):
            return 0
        return (int(own[1]) / 1024 if own else 0) + sum(map(of_family, children))

    # AddressSanitizer, if it is built in, must not hold on to freed memory.
    env = environment({"ASAN_OPTIONS": "quarantine_size_mb=0"})
    peak = 0
    with subprocess.Popen([BINARY, *map(str, args)], env=env, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, of_family(process.pid))
            time.sleep(0.005)
    assert process.returncode == 0
    return peak


@pytest.mark.parametrize("kind", ["ttree", "rntuple", "parquet", "arrow"])
def test_one_huge_basket_or_group_is_read_within_memory(tmp_path, dataset, kind):
    rows, columns = 1_000_000, 40  # 320 MB
    values = np.arange(rows)
    lists = pa.ListArray.from_arrays(np.arange(rows + 1, dtype=np.int32) // 2, values[: rows // 2])
    source = write(tmp_path / f"in.{kind}", {"hits": lists} | {f"x{i}": values + i for i in range(columns)})
    assert 30 < peak_private_megabytes("build", dataset, source, "--memory", "256M") < 256
    source.unlink()
    code = "if x39 == x0 + 39 and sum(hits) == x0 % 2 * (x0 // 2):\n    total('n', x0)"
    assert query(dataset, code)["results"]["n"]["sum"] == values.sum()


def test_info(tmp_path, dataset):
    fields = [pa.field("pt", pa.float32(), metadata={"units": "GeV"}), ("ids", pa.list_(pa.int64()))]
    table = pa.table([[2.5, None, -1], [[1, 9], [], [4]]], schema=pa.schema(fields, metadata={"run": "2012B"}))
    source = write(tmp_path / "in.parquet", table)
    run("build", dataset, source, "--leaf-size", 2)
    got = info(dataset)
    sizes = [column.pop("bytes") for column in got["columns"]]
    assert got.pop("bytes") == sum(sizes) > 0
    common = {"values": 3, "absent_rows": 0}
    assert got == {
        "kind": "events",
        "format": 2,
        "version": 1,
        "rows": 3,
        "leaf_size": 2,
        "leaves": 2,
        "columns": [
            {"name": "ids", "type": "list<int64>", "missing": 0, "min": 1, "max": 9, "attributes": {}} | common,
            {"name": "pt", "type": "float32", "missing": 1, "min": -1, "max": 2.5, "attributes": {"units": "GeV"}}
            | common,
        ],
        "sources": [{"file": str(source), "rows": 3}],
        "skipped": [],
        "abstracts": [],
        "attributes": {"run": "2012B"},
    }
    assert re.search(r"pt +float32 +\d+ B +-1 +2.5 +1 +GeV", run("info", dataset).stdout)


@pytest.mark.parametrize(
    ("name", "table", "rows", "columns", "column", "kind"),
    [
        ("Run2012BC_DoubleMuParked_Muons_1000evts_rntuple_v1-0-0-0", "Events", 1000, 6, "Muon_pt", "list<float32>"),
        ("uproot-physlite-rntuple_v1-0-0-0", "EventData", 100, 897, "AnalysisMuonsAuxDyn:pt", "list<float32>"),
        ("ntpl001_staff_rntuple_v1-0-0-0", "Staff", 3354, 11, "Nation", "string"),
        ("uproot-HZZ-objects", "events", 2421, 47, "muonp4_fP_fX", "list<float64>"),
        ("uproot-HZZ-lzma", "events", 2421, 51, "Jet_ID", "list<bool>"),
        ("uproot-hepdata-example", "ntuple", 75000, 5, "px", "float32"),
    ],
)
def test_real_root_files(shared, dataset, name, table, rows, columns, column, kind):
    assert not run("build", dataset, shared / "data/events" / f"{name}.root", "--tree", table).stderr
    assert (info(dataset)["rows"], len(types(dataset)), types(dataset)[column]) == (rows, columns, kind)


def test_an_object_that_uproot_cannot_read_is_left_out(shared, dataset):
    source = shared / "data/events/uproot-physlite-rntuple_v1-0-0-0.root"
    done = run("build", dataset, source, "--tree", "MetaData", "--columns", "CutBookkeepersAux")
    assert "left out column 'CutBookkeepersAux_parentLink'" in done.stderr
    assert types(dataset)["CutBookkeepersAux_nAcceptedEvents"] == "list<uint64>"


def test_one_column_of_1499_is_read_alone(shared, dataset):
    run("build", dataset, shared / "data/events/nano_dy.root")
    columns = {column["name"]: column for column in info(dataset)["columns"]}
    assert len(columns) == 1499
    assert columns["CaloMET_sumEt"]["attributes"] == {"title": "scalar sum of Et"}
    for name in ["MET_pt", "Jet_pt"]:
        scan = query(dataset, f"hist('h', {name}, (100, 0, 200))")["scan"]
        assert columns[name]["bytes"] < scan["bytes_read"] <= columns[name]["bytes"] + 128_000


def test_plain_branches_are_read_as_uproot_reads_them_however_a_span_cuts_their_baskets(tmp_path):
    import awkward as ak
    import uproot

    from orthant.readers.baskets import plain_array

    random = np.random.default_rng(0)
    with uproot.recreate(tmp_path / "f.root") as file:
        file.mktree("t", {"flat": "int16", "list": "var * float32", "fixed": "3 * float64"})
        for rows in (3, 1, 4):
            counts = random.integers(0, 3, rows)
            lists = ak.unflatten(random.random(counts.sum(), np.float32), counts)
            file["t"].extend(
                {"flat": random.integers(-999, 999, rows, np.int16), "list": lists, "fixed": random.random((rows, 3))}
            )
    tree = uproot.open(tmp_path / "f.root")["t"]
    assert plain_array(tree["fixed"], 0, 8) is None
    for name in ("flat", "list"):
        whole = tree[name].array().tolist()
        for start, stop in itertools.combinations(range(9), 2):
            assert plain_array(tree[name], start, stop).to_pylist() == whole[start:stop]
