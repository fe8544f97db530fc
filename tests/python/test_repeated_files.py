"""No event counts twice by accident, and `row.file` tells the files apart."""

import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import uproot

import fixture_recipe as recipe
import orthant
from harness import ROOT, query, run
from input_files import contents, info, read, select, write


@pytest.fixture
def dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path / "dataset"


def numbers(path, *values, column="n", tree="Events"):
    path.parent.mkdir(parents=True, exist_ok=True)
    return write(path, {column: list(values)}, tree=tree)


def files(dataset):
    return select(dataset, file="row.file")["file"]


@pytest.mark.filterwarnings("ignore:.*named more than once")
def test_a_file_that_is_named_twice_is_read_once(tmp_path, dataset):
    first, second = numbers(tmp_path / "in/a.arrow", 0, 1), numbers(tmp_path / "in/b.arrow", 2)
    (tmp_path / "soft").symlink_to(first)
    (tmp_path / "hard").hardlink_to(second)
    named = [first, "soft", second, "in/../in/a.arrow", "hard", "in"]
    assert "'soft' and 4 more" in run("build", dataset, *named).stderr
    assert read(dataset, "n") == {"n": [0, 1, 2]}
    assert orthant.open([*named[:-1], "in/*"]).query("total('t', n)")["t"].sum == 3
    run("build", dataset, first, "soft", "--replace", "--repeat")
    assert read(dataset, "n") == {"n": [0, 1, 0, 1]}


@pytest.mark.parametrize("chain", ["a a b", "a b", "both"])
def test_friends_stay_in_step_with_repeated_and_known_files(tmp_path, dataset, chain):
    first, second = numbers(tmp_path / "a.arrow", 0, 1), numbers(tmp_path / "b.arrow", 2)
    scores = {"a": [10, 11], "b": [12], "both": [10, 11, 12]}
    friend = {name: numbers(tmp_path / f"f{name}.arrow", *values, column="s") for name, values in scores.items()}
    run("build", dataset, first, "--friend", friend["a"])
    run("build", dataset, first, first, second, "--append", "--friend", *map(friend.get, chain.split()))
    assert read(dataset, "n", "s") == {"n": [0, 1, 2], "s": [10, 11, 12]}


@pytest.mark.parametrize("more", [[], ["--sort-by", "n"], ["--skip-bad"]], ids=str)
@pytest.mark.parametrize("kind", ["ttree", "parquet"])
def test_an_append_skips_the_files_that_the_dataset_has(tmp_path, dataset, kind, more):
    first, second = numbers(tmp_path / f"a.{kind}", 0, 1), numbers(tmp_path / f"b.{kind}", 2)
    run("build", dataset, first, *more)
    copy = shutil.copy(first, tmp_path / "copy")
    assert f"the dataset has it already, as '{first}'" in run("build", dataset, copy, second, "--append", *more).stderr
    before = contents(dataset)
    assert "nothing written" in run("build", dataset, second, first, "--append", *more).stdout
    assert contents(dataset) == before
    run("build", dataset, second, "--append", "--repeat", *more)
    assert read(dataset, "n") == {"n": [0, 1, 2, 2]}


def test_other_content_labels_or_tables_are_new(tmp_path, dataset):
    values = np.arange(400_000)
    source = write(tmp_path / "a.arrow", {"n": values})
    run("build", dataset, source, "--label", "x=2")
    values[200_000] = -1
    write(source, {"n": values})
    for label, rows in [("x=2", 800_000), ("x=2.0", 800_000), ("x=3", 1_200_000)]:
        run("build", dataset, source, "--append", "--label", label)
        assert info(dataset)["rows"] == rows
    for tree in ("Events", "Other"):
        both = numbers(tmp_path / "two.ttree", 5, tree=tree)
    for tree in ("Events", "Other", "Other"):
        run("build", dataset, both, "--append", "--tree", tree)
    assert info(dataset)["rows"] == 1_200_002


def test_a_cluster_repeats_no_file_either(tmp_path, dataset, cluster):
    first, second = numbers(tmp_path / "k=1/part.arrow", 0), numbers(tmp_path / "k=2/part.arrow", 0)
    friends = [numbers(tmp_path / f"s{i}.arrow", i, column="s") for i in (1, 2)]
    options = ["--append", "--cluster", cluster.state, "--friend"]
    run("build", dataset, first, "k=1", *options, friends[0])
    run("build", dataset, first, second, *options, *friends)
    assert "nothing written" in run("build", dataset, "k=2", *options, friends[1]).stdout
    assert read(dataset, "k", "s") == {"k": [1, 2], "s": [1, 2]}
    assert files(dataset) == ["k=1/part.arrow", "k=2/part.arrow"]


def test_python_repeats_a_file_only_when_asked(tmp_path, dataset):
    source = numbers(tmp_path / "a.arrow", 1)
    orthant.build(dataset, source)
    with pytest.warns(orthant.OrthantWarning, match="has it already"):
        assert orthant.build(dataset, source, append=True).info["rows"] == 1
    assert orthant.build(dataset, source, append=True, repeat=True).info["rows"] == 2


def test_a_file_that_format_1_recorded_is_known_by_its_values(tmp_path, dataset):
    shutil.copytree(ROOT / "tests/fixtures/format-1/events", dataset)
    last, events = info(dataset)["sources"][-1], recipe.events()[recipe.FIRST_ROWS :]
    source = tmp_path / last["file"].rpartition("/")[2]
    run("drop", dataset, "twice")
    pq.write_table(events, source)
    assert "nothing written" in run("build", dataset, source, "--append").stdout
    assert f"{last['rows']} events written" in run("build", dataset, source, "--append", "--label", "x=1").stdout
    pq.write_table(events[::-1], source)
    assert f"{last['rows']} events written" in run("build", dataset, source, "--append").stdout


def test_a_root_file_that_changed_in_the_middle_is_new(tmp_path, dataset):
    source = tmp_path / "a.root"
    with uproot.recreate(source, compression=None) as file:
        file.mktree("Events", {"n": "int64"}).extend({"n": np.arange(1_500_000)})
    run("build", dataset, source)
    source.write_bytes(source.read_bytes().replace((200_001).to_bytes(8), bytes(8)))
    assert "1500000 events written" in run("build", dataset, source, "--append").stdout


@pytest.mark.parametrize("order", [1, -1])
def test_a_link_from_outside_a_partition_is_no_new_file(tmp_path, dataset, order):
    numbers(tmp_path / "year=2018/part.arrow", 1)
    (tmp_path / "latest").symlink_to("year=2018")
    for folder in ["year=2018", "latest"][::order]:
        run("build", dataset, f"{folder}/part.arrow", "--append")
    assert info(dataset)["rows"] == 1


def test_a_subset_of_files_knows_them_and_their_names(tmp_path, dataset):
    paths = [numbers(tmp_path / name / "tree.arrow", i) for i, name in enumerate(["a/dy", "a/tt", "b/dy"])]
    run("subset", "a/*/tree.arrow", dataset)
    (tmp_path / "link").symlink_to(paths[1])
    assert "nothing written" in run("build", dataset, "link", "--append").stdout
    run("build", dataset, *paths, "--append")
    assert files(dataset) == ["a/dy/tree.arrow", "a/tt/tree.arrow", "b/dy/tree.arrow"]


def test_values_are_compared_but_for_those_that_the_file_does_not_give(tmp_path, dataset):
    source = write(
        tmp_path / "a.parquet", {"n": [1], "x": [2.0], "sample": ["dy"], "hits": [[]], "w": pa.nulls(1, "int8")}
    )
    write(tmp_path / "b.parquet", {"n": [2], "x": [3.0], "sample": ["tt"], "hits": [[5]], "w": [0.5]})
    run("subset", "*.parquet", dataset)
    run("define", dataset, "x", "-e", "1000 * x", "--replace")
    assert "nothing written" in run("build", dataset, source, "--append").stdout
    run("define", dataset, "n", "-e", "-n", "--replace")
    assert "--repeat" in run("build", dataset, source, "--append", "--columns", "n,x", status=1).stderr


def test_a_moved_file_is_refused_if_sorted_values_are_all_that_is_known(tmp_path, dataset):
    run("subset", numbers(tmp_path / "dy/tree.arrow", 0, 1), dataset)
    run("reorganize", dataset, "--sort-by", "-n")
    assert "2 events written" in run("build", dataset, numbers(tmp_path / "tt/tree.arrow", 2, 3), "--append").stdout
    (tmp_path / "dy").rename("moved")
    assert "have been sorted" in run("build", dataset, "moved/tree.arrow", "--append", status=1).stderr


def test_format_1_knows_a_file_with_a_text_label(tmp_path, dataset):
    shutil.copytree(ROOT / "tests/data/labelled-in-format-1", dataset)
    source = numbers(tmp_path / "a.parquet", 1, 2)
    assert "nothing written" in run("build", dataset, source, "--append", "--label", "sample=dy").stdout
    assert "2 events written" in run("build", dataset, source, "--append", "--label", "sample=tt").stdout


def test_names_have_the_folders_that_tell_them_apart(tmp_path, dataset):
    names = ["dy/0/tree.arrow", "tt/0/tree.arrow", "dy/one.arrow", "tt/one.arrow", "tt/only.arrow"]
    paths = [numbers(tmp_path / name, i) for i, name in enumerate(names)]
    run("build", dataset, *paths)
    assert files(dataset) == [*names[:4], "only.arrow"]
    assert list(orthant.open(paths).query("select('s', f=row.file)")["s"].to_pandas().f) == files(dataset)


@pytest.mark.parametrize("more", [[], ["--sort-by", "n"]], ids=str)
@pytest.mark.parametrize("defined", [False, True])
def test_an_append_adds_folders_to_the_earlier_names(tmp_path, dataset, monkeypatch, more, defined):
    def append(folder, first, *options):
        numbers(tmp_path / folder / "tree.arrow", *range(first, first + 300))
        monkeypatch.chdir(tmp_path / folder)
        run("build", dataset, "tree.arrow", "--append", "--leaf-size", 2, *options)

    append("a/dy", 0, "--abstract", "names", "--index", "row.file")
    if defined:
        run("define", dataset, "twice", "-e", "2 * n")
    run("reorganize", dataset, "--sort-by", "-n")
    append("a/tt", 300, *more)
    assert files(dataset) == ["dy/tree.arrow"] * 300 + ["tt/tree.arrow"] * 300
    append("b/dy", 600, *more)
    for name, first in [("a/dy", 0), ("a/tt", 300), ("b/dy", 600)]:
        found = query(dataset, f"if row.file == '{name}/tree.arrow': total('t', n)")["results"]["t"]
        assert (found["count"], found["sum"]) == (300, sum(range(first, first + 300)))
    assert set(files(f"{dataset}@1")) == {"tree.arrow"}
    run("gc", dataset, "--keep", 1, "--grace", 0)
    run("verify", dataset)


def test_a_file_that_is_appended_to_a_subset_gets_a_name_of_its_own(tmp_path, dataset):
    run("subset", numbers(tmp_path / "dy/tree.arrow", 0, 1), dataset, "--where", "n > 0")
    run("build", dataset, numbers(tmp_path / "tt/tree.arrow", 2), "--append")
    assert files(dataset) == ["tree.arrow", "tt/tree.arrow"]


def test_an_append_that_adds_no_file_still_makes_its_abstract(tmp_path, dataset):
    source = numbers(tmp_path / "a.arrow", 1)
    for more in ([], ["--abstract", "ids", "--index", "n"], ["--abstract", "ids", "--index", "n"]):
        run("build", dataset, source, "--append", *more)
    assert (info(dataset)["rows"], len(info(dataset)["abstracts"]), info(dataset)["version"]) == (1, 1, 2)
