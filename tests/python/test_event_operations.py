"""subset, define and query --out on events: what is written reads back equal in uproot and pyarrow."""

import csv
import json
import os
import resource
import signal
import subprocess
import time

import awkward as ak
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot
import xarray as xr

from harness import BINARY, build, environment, query, run

ROWS = 1000


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(1)
    jets = random.integers(0, 5, ROWS)
    columns = {
        "event": np.arange(ROWS, dtype=np.uint64) + np.uint64(2**40),
        "met": random.exponential(30, ROWS).astype(np.float32),
        "flag": random.random(ROWS) < 0.5,
        "small": random.integers(-128, 128, ROWS).astype(np.int8),
        "sample": [["ttbar", "été", ""][i % 3] for i in range(ROWS)],
        "nJet": jets.astype(np.int32),
        "Jet_pt": [random.exponential(40, n).tolist() for n in jets],
        "Jet_tag": [(random.random(n) < 0.3).tolist() for n in jets],
    }
    plain = pa.table(columns).replace_schema_metadata({"title": "A test"})
    return plain.cast(plain.schema.set(1, plain.schema.field("met").with_metadata({"units": "GeV"})))


@pytest.fixture(scope="module")
def events(tmp_path_factory, table):
    return build(tmp_path_factory.mktemp("events"), table, "--leaf-size", "64")


def exported(dataset, tmp_path, *options):
    run("subset", dataset, tmp_path / "all.parquet", "--replace", *options)
    return pq.read_table(tmp_path / "all.parquet")


def files_in(dataset):
    return {path.name: path.read_bytes() for path in dataset.iterdir() if path.suffix in (".pack", ".index")}


def test_parquet_keeps_values_types_and_attributes(events, table, tmp_path):
    back = exported(events, tmp_path).select(table.column_names)
    assert back.equals(table)
    assert back.schema.field("met").metadata[b"units"] == b"GeV"
    assert back.schema.metadata[b"title"] == b"A test"


def test_root_has_one_counter_for_a_collection(events, table, tmp_path):
    run("subset", events, tmp_path / "all.root")
    tree = uproot.open(tmp_path / "all.root")["Events"]
    assert (tree.classname, tree.title) == ("TTree", "A test")
    assert sorted(tree.keys()) == sorted(table.column_names)
    assert tree.arrays(table.column_names).to_list() == table.to_pylist()


def test_nested_lists_go_to_an_rntuple(tmp_path):
    table = pa.table({"hits": [[[1, 2], []], [], [[3]]], "names": [["a"], [], ["b", "ç"]], "nhits": [7, 8, 9]})
    dataset = build(tmp_path, table)
    run("subset", dataset, tmp_path / "nested.root")
    assert uproot.open(tmp_path / "nested.root")["Events"].arrays().to_list() == table.to_pylist()
    assert exported(dataset, tmp_path).to_pylist() == table.to_pylist()


def test_a_column_that_is_no_counter_keeps_its_name_and_values(tmp_path):
    table = pa.table({"Jet_pt": [[1.0], [], [2.0, 3.0]], "Jet_other": [[], [1], []], "nJet": [7, 8, 9]})
    run("subset", build(tmp_path, table), tmp_path / "out.root")
    assert uproot.open(tmp_path / "out.root")["Events"].arrays(table.column_names).to_list() == table.to_pylist()


@pytest.mark.parametrize("name", ["out.nc", "out.zarr"])
def test_grid_files_take_the_flat_columns(events, table, tmp_path, name):
    assert "left out 'Jet_pt', 'Jet_tag'" in run("subset", events, tmp_path / name).stderr
    back = xr.open_dataset(tmp_path / name)
    for column in ("event", "met", "flag", "small", "sample"):
        assert back[column].values.tolist() == table[column].to_pylist()
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("threads", [1, 3])
def test_where_and_columns(events, table, tmp_path, threads):
    options = ("--where", "met > cut and any(j.tag for j in Jet)", "--columns", "Jet, ev*", "--set", "cut=20")
    wanted = [row for row in table.to_pylist() if row["met"] > 20 and any(row["Jet_tag"])]
    run("subset", events, tmp_path / "skim.ort", *options, "--threads", threads)
    assert exported(tmp_path / "skim.ort", tmp_path).to_pylist() == [
        {name: row[name] for name in ("event", "Jet_pt", "Jet_tag")} for row in wanted
    ]
    counted = query(tmp_path / "skim.ort", "count('n', by=row.file)")["results"]["n"]["groups"]
    assert counted == [{"key": ["events.parquet"], "count": len(wanted)}]


def test_no_event_passes(events, table, tmp_path):
    assert exported(events, tmp_path, "--where", "met < 0").shape == (0, table.num_columns)
    run("subset", events, tmp_path / "none.root", "--where", "met < 0")
    assert uproot.open(tmp_path / "none.root")["Events"].num_entries == 0


def test_nulls_absent_columns_and_widened_types(tmp_path):
    pq.write_table(pa.table({"n": pa.array([1, None], pa.int8()), "x": [1, 2]}), tmp_path / "old.parquet")
    new = {
        "n": [2**40],
        "x": [0.5],
        "hlt": [True],
        "w": [1.5],
        "v": [[1, None]],
        "id": pa.array([2**64 - 1], pa.uint64()),
    }
    pq.write_table(pa.table(new), tmp_path / "new.parquet")
    pq.write_table(pq.read_table(tmp_path / "old.parquet"), tmp_path / "last.parquet", compression="none")
    run("build", tmp_path / "both.ort", tmp_path / "old.parquet", tmp_path / "new.parquet", tmp_path / "last.parquet")
    run("subset", tmp_path / "both.ort", tmp_path / "copy.ort")
    expected = {name: [None, None, *pa.array(values).to_pylist(), None, None] for name, values in new.items()}
    expected |= {"n": [1, None, 2**40, 1, None], "x": [1, 2, 0.5, 1, 2]}
    assert exported(tmp_path / "copy.ort", tmp_path).to_pydict() == expected
    got = query(tmp_path / "copy.ort", "select('s', w=row.get('w', -1.0))")["results"]["s"]["columns"]
    assert got == {"w": [-1, -1, 1.5, -1, -1]}
    refusal = run("subset", tmp_path / "copy.ort", tmp_path / "out.root", "--columns", "n", status=1).stderr
    assert "'n' is missing in some rows" in refusal
    run("subset", tmp_path / "copy.ort", tmp_path / "out.root", "--columns", "n", "--where", "row.get('n', 0) > 0")
    assert uproot.open(tmp_path / "out.root")["Events"]["n"].array().to_list() == [1, 2**40, 1]


def test_csv_cells_stay_text(tmp_path):
    texts = ["=1+1", "+x", "-y", "@z", "\t=1", 'a,"b"\nc', "", None, "été"]
    numbers = pa.array([-1.5, 0.1, float("nan"), float("inf"), 1e-30, 3, 4, 5, 6], pa.float32())
    run("subset", build(tmp_path, {"=name": texts, "x": numbers}), tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(newline="", encoding="utf-8") as file:
        names, values = zip(*csv.reader(file), strict=True)
    assert names == ("'=name", "'=1+1", "'+x", "'-y", "'@z", "'\t=1", 'a,"b"\nc', "", "", "été")
    assert values == ("x", "-1.5", "0.1", "", "inf", "1e-30", "3.0", "4.0", "5.0", "6.0")


def test_define_adds_streams_and_rewrites_nothing(table, tmp_path):
    dataset = build(tmp_path, table, "--leaf-size", "64")
    before = files_in(dataset)
    run("define", dataset, "Jet.twice", "-e", "[2 * j.pt for j in Jet]")
    added = {name: data for name, data in files_in(dataset).items() if name not in before}
    assert files_in(dataset).items() >= before.items()
    assert sum(map(len, added.values())) < 1.5 * 8 * sum(table["nJet"].to_pylist())
    run("define", dataset, "lead", "-e", "if not Jet:\n    continue\n'hard' if Jet[0].twice > 80 else 'soft'")
    back = exported(dataset, tmp_path)
    assert back.select(table.column_names).equals(table)
    jets = table["Jet_pt"].to_pylist()
    assert back["Jet_twice"].to_pylist() == [[2 * pt for pt in row] for row in jets]
    assert back["lead"].to_pylist() == [("hard" if row[0] > 40 else "soft") if row else None for row in jets]

    assert "--replace" in run("define", dataset, "met", "-e", "met + 1", status=1).stderr
    run("define", dataset, "small", "-e", "small + 1", "--replace")
    assert exported(dataset, tmp_path)["small"].to_pylist() == [n + 1 for n in table["small"].to_pylist()]


def test_define_over_several_windows_to_a_file(tmp_path):
    dataset = build(tmp_path, {"n": np.arange(600_000)}, "--leaf-size", "5000")
    before = files_in(dataset)
    run("define", dataset, "square", "-e", "n * n", "--out", tmp_path / "out.parquet")
    assert np.array_equal(pq.read_table(tmp_path / "out.parquet")["square"], np.arange(600_000) ** 2)
    assert np.array_equal(exported(dataset, tmp_path, "--where", "n % 7 == 0")["n"], np.arange(0, 600_000, 7))
    assert files_in(dataset) == before


@pytest.mark.parametrize("name", ["out.ort", "out.nc", "out.zarr", "out.parquet", "out.root", "out.csv"])
def test_outputs_are_whole_and_never_overwritten_unasked(events, tmp_path, name):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    failing = ("--where", "event < 2**40 + 900 or Jet[9].pt > 0")
    assert "out of range" in run("subset", events, tmp_path / name, *failing, status=1).stderr
    assert not list(tmp_path.iterdir())
    run("subset", events, tmp_path / name, "--columns", "met")
    first = contents()
    assert "--replace" in run("subset", events, tmp_path / name, status=1).stderr
    run("subset", events, tmp_path / name, "--replace", *failing, status=1)
    assert contents() == first
    run("subset", events, tmp_path / name, "--columns", "small", "--replace")
    assert contents() != first
    assert [path.name for path in tmp_path.iterdir()] == [name]


@pytest.mark.parametrize("name", ["out.nc", "out.zarr", "out.parquet", "out.root", "out.csv"])
def test_a_write_that_fails_leaves_nothing(events, tmp_path, name):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    command = [BINARY, "query", events, "-e", "select('s', pt=sum(Jet.pt))", "--out", tmp_path / name]
    done = subprocess.run(command, env=environment(), preexec_fn=limit_files, capture_output=True, check=False)
    assert done.returncode == 1
    assert f"cannot write '{tmp_path / name}'" in done.stderr.decode()
    assert not list(tmp_path.iterdir())


def test_ctrl_c_leaves_nothing(events, tmp_path):
    stalled, out = tmp_path / "python", tmp_path / "out"
    stalled.write_text(f"#!/bin/sh\ntouch '{tmp_path}/started'\nexec sleep 100\n")
    stalled.chmod(0o755)
    out.mkdir()
    command = [BINARY, "subset", events, out / "out.parquet"]
    with subprocess.Popen(command, env=environment({"ORTHANT_PYTHON": str(stalled)})) as process:
        while not (tmp_path / "started").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert process.wait(30) == 1
    assert not list(out.iterdir())


def test_refusals(events, tmp_path):
    (tmp_path / "notes.zarr").mkdir()
    (tmp_path / "notes.zarr" / "thesis.tex").write_text("keep")
    for words, status, message in [
        (("subset", events, tmp_path / "notes.zarr", "--replace"), 1, "no Zarr store"),
        (("subset", events, tmp_path / "out.json"), 2, ".parquet"),
        (("subset", events, tmp_path / "nowhere" / "out.csv"), 1, "No such file"),
        (("subset", events, tmp_path / "out.csv", "--columns", "met,Muon"), 2, "'Muon'"),
        (("subset", events, tmp_path / "out.csv", "--columns", "Jet"), 2, "cannot hold lists"),
        (("subset", events, tmp_path / "out.csv", "--where", "flag", "--where", "met > 1"), 2, "--where once"),
        (("subset", events), 2, "DATASET OUT"),
        (("define", events, ".file", "-e", "1"), 2, "dot"),
        (("define", events, "x"), 2, "-e SCRIPT"),
        (("composite", tmp_path / "out.nc", f"a={events}", "--name", "x", "-e", "1"), 2, "not a grid"),
        (("query", events, "-e", "count('n')", "--out", tmp_path / "out.csv", "--explain"), 2, "--explain"),
    ]:
        assert message in run(*words, status=status).stderr
    assert os.listdir(tmp_path) == ["notes.zarr"]
    assert os.listdir(tmp_path / "notes.zarr") == ["thesis.tex"]


def test_histograms_go_to_root(events, table, tmp_path):
    code = """
hist("met", met, (10, 0, 100))
hist("two", met, [0, 10, 50], small, (4, -100, 100), weight=met / 10, by=flag)
hist("three", met, (2, 0, 50), small, (3, -90, 90), nJet, (4, 0, 4), weight=0.5)
stats("summary", met, by=sample)
"""
    printed = json.loads(run("query", events, "-e", code, "--json", "--out", tmp_path / "out.root").stdout)
    assert list(printed) == ["scan"]
    results, file = query(events, code)["results"], uproot.open(tmp_path / "out.root")
    for name, kind, result in [
        ("met", "TH1D", results["met"]),
        ("two_False", "TH2D", results["two"]["groups"][0]),
        ("two_True", "TH2D", results["two"]["groups"][1]),
        ("three", "TH3D", results["three"]),
    ]:
        assert file[name].classname == kind
        assert [axis.edges().tolist() for axis in file[name].axes] == result["edges"]
        np.testing.assert_allclose(file[name].values(flow=True), result["values"])
        np.testing.assert_allclose(file[name].variances(flow=True), result.get("variances", result["values"]))
        assert len(file[name].member("fSumw2")) == np.size(result["values"])
    assert file["met"].member("fEntries") == ROWS
    assert file["summary"]["max"].array().to_list() == [group["max"] for group in results["summary"]["groups"]]


def test_results_stack_in_one_table(events, table, tmp_path):
    code = "count('all')\nif flag:\n    count('flagged', by=nJet > 2)\nquantiles('q', small, [0, 1])"
    run("query", events, "-e", code, "--out", tmp_path / "out.csv")
    flagged = [row["nJet"] > 2 for row in table.to_pylist() if row["flag"]]
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "result,key,count,quantile,values",
        "all,,1000,,",
        f"flagged,false,{flagged.count(False)},,",
        f"flagged,true,{flagged.count(True)},,",
        "q,,1000,0.0,-128.0",
        "q,,1000,1.0,127.0",
    ]


def test_a_selection_becomes_a_table(events, table, tmp_path):
    run("query", events, "-e", "if flag:\n    select('s', event=event, pt=Jet.pt)", "--out", tmp_path / "s.ort")
    wanted = [{"event": row["event"], "pt": row["Jet_pt"]} for row in table.to_pylist() if row["flag"]]
    assert exported(tmp_path / "s.ort", tmp_path).to_pylist() == wanted


@pytest.mark.parametrize("name", ["uproot-HZZ.root", "uproot-Zmumu.root"])
def test_real_files_read_back_equal(shared, tmp_path, name):
    source = shared / "data" / "events" / name
    run("build", tmp_path / "real.ort", source)
    run("subset", tmp_path / "real.ort", tmp_path / "out.root")
    parquet, back = exported(tmp_path / "real.ort", tmp_path), uproot.open(tmp_path / "out.root")["Events"]
    file = uproot.open(source)
    original = file["Events" if "Events" in file else "events"]
    assert sorted(parquet.column_names) == sorted(original.keys())
    for branch in original:
        values = repr(ak.to_list(branch.array()))  # so that NaN equals NaN
        assert repr(back[branch.name].array().to_list()) == values, branch.name
        assert repr(parquet[branch.name].to_pylist()) == values, branch.name
