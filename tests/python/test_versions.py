"""Earlier versions, log, drop, verify, gc and copy; and commands that run side by side."""

import contextlib
import errno
import os
import random
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness import BINARY, FULL, environment, query, run
from input_files import contents, info
from versions import QUERIES, answer, flip, log, numbers, objects, write_grid

NOW = ["--keep", 1, "--grace", 0]
only_grid = pytest.mark.parametrize("history", ["grid"], indirect=True)


def age(folder, names):
    for name in names:
        os.utime(folder / name, (0, time.time() - 2 * 86400))


@contextlib.contextmanager
def paused(env, *args):
    """A command that has stopped at its fault. Call what this gives to let it finish."""
    command = [BINARY, *map(str, args)]
    with subprocess.Popen(command, env=environment(env), stdout=-1, stderr=-1, text=True) as process:

        def finish():
            process.send_signal(signal.SIGCONT)
            return subprocess.CompletedProcess(command, 0, *process.communicate(timeout=60)), process.returncode

        finish.pid = process.pid
        try:
            assert os.WIFSTOPPED(os.waitpid(process.pid, os.WUNTRACED)[1])
            yield finish
        finally:
            process.kill()


def test_log_and_earlier_versions(history):
    newest, appended, first = log(history.path)
    assert numbers(history.path) == [3, 2, 1] and numbers(f"{history.path}@2") == [2, 1]
    assert (newest["added"], newest["dropped"], newest["changed"]) == ([], ["spare"], [])
    assert "spare" in first["added"] and "spare" in appended["changed"] and "y" not in appended["changed"]
    assert appended.get("rows") == 602 or appended["dimensions"] == {"time": 18, "y": 12, "x": 12}
    assert abs(time.time() - time.mktime(time.strptime(first["time"], "%Y-%m-%dT%H:%M:%SZ"))) < 86400
    assert "dropped spare" in run("log", history.path).stdout
    assert answer(f"{history.path}@1", history.kind) == history.first != history.last
    query(f"{history.path}@2", "total('t', spare)")
    run("query", history.path, "-e", "total('t', spare)", status=2)
    assert "the newest is 3" in run("info", f"{history.path}@4", status=1).stderr
    assert "count from 1" in run("info", f"{history.path}@0", status=2).stderr
    assert "cannot change" in run("build", f"{history.path}@2", history.more, "--append", status=2).stderr


def test_a_replaced_column_keeps_its_old_values_in_the_old_version(history):
    run("define", history.path, "new", "-e", "x + 1")
    run("define", history.path, "new", "-e", "x + 2", "--replace")
    old, new = (query(f"{history.path}@{n}", "mean('m', new - x)")["results"]["m"] for n in (4, 5))
    assert old != new and log(history.path)[0]["changed"] == ["new"]


@only_grid
def test_what_cannot_be_dropped(history):
    before = contents(history.path)
    assert "no column 'spare'" in run("drop", history.path, "t", "spare", status=2).stderr
    assert "'y' is a coordinate of 't'" in run("drop", history.path, "y", status=2).stderr
    run("drop", history.path, status=2)
    assert "no dataset" in run("drop", history.path.parent / "none", "t", status=1).stderr
    assert contents(history.path) == before and not (history.path.parent / "none").exists()
    run("drop", history.path, "y", "t")


def test_verify_names_every_damaged_object(history):
    assert run("verify", history.path).stdout.startswith("sound; versions: 3")
    assert run("verify", f"{history.path}@1").stdout.startswith("sound; versions: 1")
    first, second = history.path.glob("*.pack")
    flip(first, 5)
    second.unlink()
    done = run("verify", history.path, status=1)
    assert f"{first}' is damaged" in done.stdout and second.name in done.stdout and ", column '" in done.stdout
    assert "objects affected: 2" in done.stderr


def test_damage_anywhere_is_named_or_harmless(history):
    rng = random.Random(5)
    for path in sorted(set(history.path.iterdir()) - {history.path / ".lock"}):
        sound = path.read_bytes()
        for trial in range(150 if FULL else 4):
            at = rng.randrange(len(sound))
            flip(path, at, rng.randrange(8)) if trial % 4 else path.write_bytes(sound[:at])
            done = run("verify", history.path, status=1)
            assert f"{path}' is damaged" in done.stdout + done.stderr, (path, at)
            done = run("query", history.path, "-e", QUERIES[history.kind], status=None)
            if done.returncode:
                assert done.returncode == 1 and f"{path}' is damaged" in done.stderr, (path, at)
            else:
                assert answer(history.path, history.kind) == history.last, (path, at)
            path.write_bytes(sound)


def test_gc_keeps_every_version_unless_told_and_spares_what_is_young_or_foreign(history):
    used = objects(history.path)
    old, young = ["0000000000000001.pack", "0000000000000002.draft"], ["0000000000000004.index"]
    for name in [*old, *young, "notes.txt"]:
        (history.path / name).write_text("x")
    age(history.path, [*used, *old, "notes.txt"])
    before = contents(history.path)
    assert "would be removed: 2" in run("gc", history.path, "--dry-run").stdout
    assert contents(history.path) == before
    assert "a writer may still need: 1" in run("gc", history.path).stdout
    assert objects(history.path) == used | set(young) and (history.path / "notes.txt").exists()
    assert answer(f"{history.path}@1", history.kind) == history.first


def test_gc_frees_what_only_old_versions_use(history):
    run("gc", history.path, *NOW)
    assert numbers(history.path) == [3] and answer(history.path, history.kind) == history.last
    assert "the oldest is 3" in run("info", f"{history.path}@2", status=1).stderr
    earlier = objects(history.path)
    run("build", history.path, history.more, "--replace")
    run("gc", history.path, *NOW)
    assert len(objects(history.path)) == 2 and not objects(history.path) & earlier
    run("verify", history.path)


@only_grid
def test_gc_removes_nothing_if_it_cannot_tell_what_is_used(history):
    index = max(history.path.glob("*.index"), key=lambda path: path.stat().st_size)
    index.write_bytes(b"")
    before = contents(history.path)
    assert index.name in run("gc", history.path, "--grace", 0, status=1).stderr
    assert contents(history.path) == before


@only_grid
def test_a_reader_of_an_old_version_outlasts_a_gc(history, faults):
    run("build", history.path, history.more, "--replace")
    age(history.path, before := objects(history.path))
    stop = faults(history.path, at="open *.pack*", kind="stop")
    with paused(stop, "query", f"{history.path}@1", "-e", QUERIES["grid"]) as finish:
        for _ in range(2):
            assert "a reader may still have open: 3" in run("gc", history.path, "--keep", 1).stdout
        assert "gc has removed version 1" in run("info", f"{history.path}@1", status=1).stderr
        assert objects(history.path) == before and finish()[1] == 0
    run("gc", history.path, "--grace", "0.001s")
    assert len(objects(history.path)) == 2


@only_grid
@pytest.mark.parametrize("grace", ["1d", "0"])
def test_a_writer_outlasts_a_gc_or_is_told(history, faults, grace):
    stop = faults(history.path, at="lock *", kind="stop")
    with paused(stop, "build", history.path, history.more, "--append") as finish:
        run("gc", history.path, "--keep", 1, "--grace", grace)
        done, status = finish()
    assert (status, numbers(history.path)) == ((0, [4, 3]) if grace == "1d" else (1, [3]))
    assert ("nothing was committed" in done.stderr and "--grace" in done.stderr) == (grace == "0")
    run("verify", history.path)


@only_grid
@pytest.mark.parametrize("gc_stops_at", ["lock *", "remove *"])
def test_a_commit_in_the_middle_of_a_gc_is_whole_or_refused(history, faults, gc_stops_at):
    writer = faults(history.path, at="lock *", kind="stop"), "build", history.path, history.more, "--append"
    collector = faults(history.path, at=gc_stops_at, kind="stop"), "gc", history.path, *NOW
    with paused(*writer) as finish_writer, paused(*collector) as finish_gc:
        committed = finish_writer()[1] == 0
        assert finish_gc()[1] == 0
    assert committed == (gc_stops_at == "lock *") and numbers(history.path) == [3 + committed]
    run("verify", history.path)


@only_grid
def test_the_loser_of_a_race_is_told_and_leaves_nothing(history, faults):
    stop = faults(history.path, at="lock *", kind="stop")
    with paused(stop, "define", history.path, "v", "-e", "t + 2") as finish:
        run("define", history.path, "u", "-e", "t + 1")
        done, status = finish()
    assert status == 1 and "another writer" in done.stderr and "nothing was committed" in done.stderr
    assert log(history.path)[0]["added"] == ["u"]
    assert "removed: 0 " in run("gc", history.path, "--grace", 0).stdout


@only_grid
def test_an_append_that_loses_a_race_tries_again_and_leaves_nothing(history, faults):
    stop = faults(history.path, at="lock *", kind="stop")
    with paused(stop, "build", history.path, history.more, "--append") as finish:
        run("define", history.path, "u", "-e", "t + 1")
        assert finish()[1] == 0
    appended, defined, *_ = log(history.path)
    assert appended["dimensions"]["time"] == 27 and defined["added"] == ["u"]
    assert "removed: 0 " in run("gc", history.path, "--grace", 0).stdout


@only_grid
def test_writers_readers_and_gc_side_by_side_lose_nothing(history, place):
    run("copy", history.path, dataset := f"{place}/busy")

    def write(name):
        while (done := run("define", dataset, name, "-e", "t + 1", status=None)).returncode:
            assert "nothing was committed" in done.stderr
            run("gc", dataset, "--keep", 2)

    def read(_):
        run("gc", dataset, "--keep", 2)
        assert answer(dataset, "grid") == history.last

    names = [f"new{i}" for i in range(24 if FULL else 4)]
    with ThreadPoolExecutor(4) as pool:
        for work in [pool.submit(job, name) for name in names for job in (write, read)]:
            work.result()
    assert set(names) < {column["name"] for column in info(dataset)["variables"]}
    assert numbers(dataset)[0] == 3 + len(names)
    run("gc", dataset, *NOW)
    run("verify", dataset)


def test_a_copy_has_the_same_bytes_and_can_be_brought_up_to_date(history, place, tmp_path):
    run("copy", f"{history.path}@1", there := f"{place}/é +&%41=x")
    assert numbers(there) == [1] and answer(there, history.kind) == history.first
    assert "objects copied: 3 " in run("copy", history.path, there).stdout
    assert "objects copied: 0 " in run("copy", history.path, there).stdout
    run("copy", there, tmp_path / "back")
    assert contents(tmp_path / "back") == contents(history.path)


@only_grid
def test_a_copy_overwrites_no_other_history(history, tmp_path):
    run("copy", history.path, tmp_path / "fork")
    run("drop", tmp_path / "fork", "t")
    before = contents(tmp_path / "fork")
    for _ in range(3):
        assert "exists already" in run("copy", history.path, tmp_path / "fork", status=1).stderr
        run("define", history.path, "u", "-e", "t", "--replace")
    assert contents(tmp_path / "fork") == before
    assert "holds other files" in run("copy", history.path, tmp_path, status=1).stderr


@only_grid
def test_a_killed_copy_resumes_and_trusts_nothing_that_it_finds(history, faults, tmp_path):
    there = tmp_path / "there"
    run("copy", history.path, there, env=faults(there, at="lock *", kind="kill"), status=-signal.SIGKILL)
    run("info", there, status=1)
    first, second = there.glob("*.pack")
    first.unlink()
    flip(second, 5)
    assert "run the command again" in run("copy", history.path, there, status=1).stderr
    done = run("copy", history.path, there).stdout
    assert "objects copied: 1 " in done and "there already: 4" in done
    assert contents(there) == contents(history.path)


@only_grid
def test_a_copy_that_cannot_read_back_removes_nothing(history, faults, tmp_path):
    there = tmp_path / "there"
    run("copy", history.path, there, env=faults(there, at="lock *", kind="kill"), status=-signal.SIGKILL)
    before = objects(there)
    done = run("copy", history.path, there, env=faults(there, at="read *.pack*", kind=errno.EIO), status=1)
    assert "Input/output error" in done.stderr and objects(there) == before


@only_grid
def test_a_resumed_copy_syncs_the_names_that_it_finds_before_its_head(history, faults, tmp_path):
    there = tmp_path / "there"
    run("copy", history.path, there, env=faults(there, at="lock *", kind="kill"), status=-signal.SIGKILL)
    run("copy", history.path, there, env=faults(there, log=tmp_path / "calls"))
    calls = [line.split() for line in (tmp_path / "calls").read_text().splitlines()]
    assert ["sync", str(there)] in calls[: calls.index(["rename", f"{there}/.swap", "head"])]


@only_grid
def test_damage_is_not_copied(history, tmp_path):
    flip(pack := next(history.path.glob("*.pack")), 5)
    assert f"{pack}' is damaged" in run("copy", history.path, tmp_path / "there", status=1).stderr
    run("info", tmp_path / "there", status=1)


def test_versions_past_the_room_for_retirements(tmp_path):
    run("build", dataset := tmp_path / "d", write_grid(tmp_path / "a.nc", 0, 1))
    for _ in range(18):
        run("define", dataset, "u", "-e", "t", "--replace")
        done = run("gc", dataset, "--keep", 1)
    assert "may still have open: 18" in done.stdout and "removed: 0 " in done.stdout
    run("gc", dataset, "--grace", 0)
    run("verify", dataset)


@pytest.mark.parametrize("option", [["--keep", 0], ["--grace", 5], ["--grace", "-1s"], ["--grace", "1w"]])
def test_wrong_options_of_gc(originals, option):
    assert option[0] in run("gc", originals.folder / "grid", "--dry-run", *option, status=2).stderr
