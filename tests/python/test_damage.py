"""Bad input files, builds that are stopped, and datasets that are damaged."""

import os
import re
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import uproot
import xxhash

from harness import BINARY, build, environment, query, run
from input_files import FORMATS, contents, info, read, write

NOISE = np.random.default_rng(2).random(1000)


@pytest.fixture
def dataset(tmp_path):
    return build(tmp_path, {"x": [1.0, 2.0]})


def cut(path, size):
    path.write_bytes(path.read_bytes()[:size])
    return path


def assert_refused(dataset, *files):
    """The last file is at fault, and the dataset stays as it was."""
    before = contents(dataset)
    message = run("build", dataset, *files, "--append", status=1).stderr
    assert files[-1].name in message and "Traceback" not in message
    assert contents(dataset) == before
    return message


@pytest.mark.parametrize("kind", FORMATS)
@pytest.mark.parametrize("size", [30, 5000, -8])
def test_a_truncated_file_fails_the_build_by_name(tmp_path, dataset, kind, size):
    good = write(tmp_path / "good.arrow", {"x": NOISE})
    assert_refused(dataset, good, cut(write(tmp_path / f"bad.{kind}", {"x": NOISE}), size))


def test_foreign_files(tmp_path, dataset):
    (tmp_path / "page.root").write_text("<html>404</html>")
    (tmp_path / "empty.root").touch()
    (tmp_path / "folder.root").mkdir()
    with uproot.recreate(tmp_path / "plots.root") as file:
        file["h"] = np.histogram(NOISE)
    reasons = {
        "page": "not a ROOT",
        "empty": "is empty",
        "folder": "folder without files",
        "plots": "no TTree",
        "gone": "No such",
    }
    for name, reason in reasons.items():
        assert reason in assert_refused(dataset, tmp_path / f"{name}.root")


def test_what_root_takes_for_a_file_name_gets_the_right_form(tmp_path):
    source = write(tmp_path / "in.ttree", {"n": [1]})
    assert "--tree Events" in run("build", tmp_path / "d", f"{source}:Events", status=2).stderr
    assert "only local files" in run("build", tmp_path / "d", "root://127.0.0.1//in.root", status=1).stderr


def test_a_failed_first_build_leaves_no_directory(tmp_path):
    run("build", tmp_path / "new", write(tmp_path / "good.arrow", {"x": NOISE}), tmp_path / "gone.root", status=1)
    assert not (tmp_path / "new").exists()


def with_bad_last_basket(path, column):
    write(path, {"x": column}, {"x": column})
    with uproot.open(path) as file:
        branch = file["Events"]["x"]
        middle = int(branch.member("fBasketSeek")[1] + branch.member("fBasketBytes")[1] // 2)
    data = bytearray(path.read_bytes())
    data[middle] ^= 0x10
    path.write_bytes(data)
    return path


def test_a_damaged_basket_of_objects_is_not_taken_for_an_unreadable_type(tmp_path):
    bad = with_bad_last_basket(tmp_path / "bad.ttree", [str(x) for x in NOISE])
    assert "damaged" in assert_refused(build(tmp_path, {"x": ["a"]}), bad)


def test_skip_bad_takes_no_row_of_a_bad_file_and_records_it(tmp_path, dataset):
    good = write(tmp_path / "good.arrow", {"x": [3.0]})
    bad = [with_bad_last_basket(tmp_path / "bad.ttree", NOISE.round(1)), tmp_path / "gone.root"]
    assert "no file could be read" in run("build", dataset, *bad, "--append", "--skip-bad", status=1).stderr
    done = run("build", dataset, bad[0], good, bad[1], "--append", "--skip-bad")
    assert re.findall("skipped '(.*?)'", done.stderr) == list(map(str, bad))
    run("build", dataset, good, "--append", "--repeat")
    assert read(dataset, "x") == {"x": [1, 2, 3, 3]}
    assert [skipped["file"] for skipped in info(dataset)["skipped"]] == list(map(str, bad))


def test_skip_bad_drops_a_file_with_its_friend(tmp_path):
    files = [write(tmp_path / f"{i}.parquet", {"x": [i]}) for i in range(3)]
    friends = [write(tmp_path / f"friend{i}.parquet", {"y": [i]}) for i in range(3)]
    cut(files[0], -1)
    cut(friends[2], -1)
    run("build", tmp_path / "new", *files, "--skip-bad", "--friend", *friends)
    assert read(tmp_path / "new", "x", "y") == {"x": [1], "y": [1]}
    run("build", tmp_path / "other", *files, "--skip-bad", "--friend", friends[1], status=2)


@pytest.mark.parametrize("python", ["/nonexistent/python", "false", "true", "echo"])
def test_a_reader_that_does_not_work_commits_nothing(tmp_path, python):
    source = write(tmp_path / "a.arrow", {"x": [1]})
    assert "python" in run("build", tmp_path / "new", source, env={"ORTHANT_PYTHON": python}, status=1).stderr.lower()
    assert not (tmp_path / "new").exists()


@pytest.fixture
def stalled_build(tmp_path):
    """Starts a build that stores a pack and then waits for ever, on a pipe that nobody writes to."""
    started = []

    def start(dataset):
        source = write(tmp_path / "large.arrow", {"x": np.tile(NOISE, 4000)})
        os.mkfifo(tmp_path / "pipe")
        packs = set(dataset.glob("*.pack"))
        command = [BINARY, "build", dataset, source, tmp_path / "pipe", "--append", "--memory", "256M"]
        process = subprocess.Popen(command, env=environment(), stderr=subprocess.PIPE, text=True, process_group=0)
        started.append(process)
        deadline = time.monotonic() + 60
        while set(dataset.glob("*.pack")) == packs:
            assert process.poll() is None and time.monotonic() < deadline
            time.sleep(0.01)
        return process

    yield start
    for process in started:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_takes_back_what_was_written(dataset, stalled_build, number):
    before = contents(dataset)
    process = stalled_build(dataset)
    os.killpg(process.pid, number)  # as a terminal does
    assert process.communicate(timeout=20)[1] == "orthant: interrupted\n"
    assert (process.returncode, contents(dataset)) == (1, before)


def test_a_killed_append_leaves_the_last_version_whole(tmp_path, dataset, stalled_build):
    process = stalled_build(dataset)
    assert read(dataset, "x") == {"x": [1, 2]}
    process.kill()
    process.communicate(timeout=20)  # returns only when the reader has gone too
    run("build", dataset, write(tmp_path / "a.arrow", {"x": [3.0]}), "--append")
    assert (read(dataset, "x"), info(dataset)["version"]) == ({"x": [1, 2, 3]}, 2)


def test_a_killed_first_build_can_be_run_again(tmp_path, stalled_build):
    dataset = tmp_path / "new"
    process = stalled_build(dataset)
    process.kill()
    process.communicate(timeout=20)
    assert "not a dataset" in run("info", dataset, status=1).stderr
    run("build", dataset, write(tmp_path / "a.arrow", {"x": [3.0]}))
    assert read(dataset, "x") == {"x": [3]}


def test_a_full_disk_fails_the_build_cleanly(tmp_path, dataset):
    before = contents(dataset)
    limited = (
        "import os, resource, signal, sys; signal.signal(signal.SIGXFSZ, signal.SIG_IGN);"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (4000, 4000)); os.execv(sys.argv[1], sys.argv[1:])"
    )
    source = write(tmp_path / "a.arrow", {"x": NOISE})
    command = [sys.executable, "-c", limited, BINARY, "build", dataset, source, "--append"]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, timeout=60, check=False)
    assert done.returncode == 1 and re.search(r"cannot write '.*\.pack'", done.stderr)
    assert contents(dataset) == before


EVERYTHING = "select('rows', x=x, hits=hits, s=s, file=row.file)"


@pytest.fixture
def small(tmp_path):
    """Two leaves, with nothing in them that an abstract could answer for."""
    table = {"x": NOISE[:4], "hits": [[1], [2, 3], [], [4, 5, 6]], "s": list("abcd")}
    files = [write(tmp_path / f"{name}.arrow", {k: [v[i]] for k, v in table.items()}) for i, name in enumerate("wxyz")]
    run("build", tmp_path / "small", *files, "--leaf-size", 2)
    return tmp_path / "small"


def first_complaint(dataset):
    """Between them, these two read every stored byte."""
    done = run("query", dataset, "-e", EVERYTHING, status=None)
    done = done if done.returncode else run("info", dataset, status=None)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


@pytest.mark.parametrize("pattern", ["head", "*.index", "*.pack"])
def test_a_flipped_bit_anywhere_is_an_error_that_names_the_object(small, pattern):
    (path,) = small.glob(pattern)
    sound = path.read_bytes()
    for at in range(0, len(sound), 3):
        path.write_bytes(sound[:at] + bytes([sound[at] ^ 1 << at % 8]) + sound[at + 1 :])
        assert f"{path}' is damaged" in first_complaint(small), f"byte {at}"
    path.write_bytes(sound)
    assert query(small, EVERYTHING)["results"]["rows"]["count"] == 4


@pytest.mark.parametrize("pattern", ["head", "*.index", "*.pack"])
def test_a_short_or_missing_object_is_named(small, pattern):
    (path,) = small.glob(pattern)
    for size in (-1, 0):
        cut(path, size)
        assert f"{path}' is damaged" in first_complaint(small)
    path.unlink()
    assert path.name in first_complaint(small)


def test_an_append_does_not_build_on_damage(tmp_path, dataset):
    (pack,) = dataset.glob("*.pack")
    pack.write_bytes(bytes(pack.stat().st_size))
    before = contents(dataset)
    assert pack.name in run("build", dataset, write(tmp_path / "a.arrow", {"x": [3.0]}), "--append", status=1).stderr
    assert contents(dataset) == before


def test_a_later_format_is_refused_as_such(dataset):
    head = bytearray((dataset / "head").read_bytes()[:-8])
    head[8] += 1
    (dataset / "head").write_bytes(head + xxhash.xxh3_64_intdigest(head).to_bytes(8, "little"))
    assert "format version 3" in run("info", dataset, status=1).stderr
