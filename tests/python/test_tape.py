"""Datasets on a stand-in tape library and on a stand-in Glacier. No real tape is used."""

import json
import os
import random
import shutil
import signal
import struct
import subprocess
import time
from types import SimpleNamespace

import numpy as np
import pytest
import xxhash

import orthant
import servers
from clusters import Cluster
from expected_results import assert_same_results
from glacier import Glacier
from grid_inputs import CUBE, write
from harness import BINARY, FULL, build, environment, query, run
from input_files import info
from plain_grids import calls_of
from random_grids import Writer, random_grids, random_layout
from tape_library import Library
from test_format import Cursor
from versions import answer, flip, objects

EVERYTHING = ["--keep", 1, "--grace", 0, "--sole-owner"]
HOT = "if t > 100:\n    select('hot', t=t, time=time, lat=lat, lon=lon)"
ALL = "select('all', t=t)\ncount('n')"


def packs(folder):
    return {path.name for path in folder.glob("*.pack")}


def results(dataset, code, *options):
    return query(dataset, code, *options)["results"]


def wait_until(is_so):
    deadline = time.monotonic() + 120
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture
def library(tmp_path, monkeypatch):
    library = Library(tmp_path / "library").create(tape_bytes=30_000)
    monkeypatch.setenv("ORTHANT_TAPE_COMMAND", library.command)
    return library


@pytest.fixture(scope="module")
def field(tmp_path_factory):
    """64 days of 16 by 32 cells. Five cells are hot."""
    folder = tmp_path_factory.mktemp("field")
    values = np.random.default_rng(1).random((64, 16, 32), np.float32)
    values[[2, 9, 30, 47, 60], [1, 9, 3, 12, 15], [0, 30, 16, 5, 31]] = 200
    variables = {
        "time": (("time",), np.arange(64.0), {"units": "days since 2000-01-01"}),
        "lat": (("lat",), np.arange(16.0), {"units": "degrees_north"}),
        "lon": (("lon",), np.arange(32.0), {"units": "degrees_east"}),
        "t": (CUBE, values),
    }
    shape = ["--leaf-shape", "time=2,lat=8,lon=16", "--pack-size", "4K"]
    run("build", folder / "d", write(folder / "field.nc", variables), *shape)
    return folder / "d"


@pytest.fixture
def taped(field, library, tmp_path):
    """The field on tape, with its `original` on disk."""
    path, front = shutil.copytree(field, tmp_path / "d"), tmp_path / "front"
    run("archive", path, front)
    order = library.calls("migrate")[0]
    library.forget()
    return SimpleNamespace(path=path, front=front, original=field, order=order)


@pytest.fixture
def start():
    """Starts a query that the test does not wait for."""
    started = []

    def start(dataset, code):
        command = [BINARY, "query", dataset, "--json", "-e", code]
        started.append(subprocess.Popen(command, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.PIPE))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.communicate()


def outcome(process):
    output, messages = process.communicate(timeout=120)
    assert process.returncode == 0, messages
    return json.loads(output)


def test_a_query_recalls_what_survives_pruning_once_and_in_tape_order(taped, library):
    assert not packs(taped.path) and not packs(taped.front) and len(taped.order) > 25
    assert info(taped.path)["archive"]["packs"] == len(taped.order)
    with library as state:  # the site has repacked its tapes
        places = random.Random(0).sample(list(state["files"].values()), len(state["files"]))
        state["files"] = dict(zip(state["files"], places, strict=True))
    foreseen = query(taped.path, HOT, "--explain")
    assert foreseen["scan"]["packs_recalled"] == 5 and not library.calls("stage")
    assert any(line.startswith(f"recall from {taped.front}: 5 packs") for line in foreseen["plan"])

    found = query(taped.path, HOT)
    assert found["results"] == results(taped.original, HOT) and found["scan"]["packs_recalled"] == 5
    (asked,) = library.calls("stage")
    files = library["files"]
    assert len(asked) == 5 and asked == sorted(asked, key=files.get)
    assert library["mounts"] == sorted({files[name][0] for name in asked})
    assert [line.split()[1] for line in foreseen["plan"] if line.startswith("  tape")] == [
        f"{tape}:" for tape in library["mounts"]
    ]
    assert sorted(library.names("release")) == sorted(asked) and not packs(taped.front)


def test_packs_are_written_in_the_order_of_their_codes(taped, library):
    for day in (0, 21, 42, 63):
        query(taped.path, f"if t > 0.5 and time.dayofyear == {day + 1}:\n    total('t', t)")
    places = [taped.order.index(names[0]) for names in library.calls("stage")]
    assert len(places) == 4 and places == sorted(set(places))


def test_what_the_abstracts_answer_never_touches_tape(field, library, tmp_path, monkeypatch):
    path = shutil.copytree(field, tmp_path / "d")
    run("abstract", path, "hot", "--classify", "1.0 if t > 100 else 0.0")
    run("abstract", path, "rough", "--error-bound", "t=0.25")
    commands = [
        ["query", path, "-e", "if lat > 3 and time.month == 2:\n    mean('t', t, by=lon)", "--approximate"],
        ["query", path, "-e", "if t > 500 and lat > 3:\n    select('none', t=t)\nmean('t', t)"],
        ["query", f"{path}#rough", "-e", ALL],
        ["find", path, "hot", "--at", "lat=0..10"],
        ["log", path],
    ]
    before = [run(*command, "--json").stdout.split('"scan"')[0] for command in commands]
    described = info(path)
    run("archive", path, tmp_path / "front")
    library.forget()
    assert [run(*command, "--json").stdout.split('"scan"')[0] for command in commands] == before
    assert {**info(path), "archive": None} == {**described, "archive": None}
    assert str(tmp_path / "front") in run("info", path).stdout and not library["calls"]

    monkeypatch.delenv("ORTHANT_TAPE_COMMAND")
    assert "set ORTHANT_TAPE_COMMAND" in run("query", path, "-e", HOT, status=1).stderr
    assert "at most 5 packs" in run("query", path, "-e", HOT, "--explain").stdout


def test_a_tolerance_recalls_only_what_it_reads(taped, library):
    code = "if lat > 2:\n    total('t', t)"
    found, expected = (query(path, code, "--tolerance", 0.01, "--threads", 1) for path in (taped.path, taped.original))
    assert found["scan"]["leaves_read"] == expected["scan"]["leaves_read"] > 0
    assert found["results"]["t"]["bounds"]["sum"] == pytest.approx(expected["results"]["t"]["bounds"]["sum"])
    assert 0 < found["scan"]["packs_recalled"] == len(library.names("stage")) and not packs(taped.front)


def test_work_starts_on_each_pack_as_it_arrives(taped, library, start):
    library.set(held=taped.order[:2])
    job = start(taped.path, ALL)
    wait_until(lambda: set(library.names("release")) == set(taped.order[2:]))
    assert job.poll() is None and not packs(taped.front)
    library.set(held=[])
    assert outcome(job)["results"] == results(taped.original, ALL) and len(library.calls("stage")) == 1


def test_the_first_row_that_fails_is_named_whatever_arrives_first(library, tmp_path, start):
    noise = np.random.default_rng(0).random(4000)
    hits = [[] if row in (700, 3500) else [x] for row, x in enumerate(noise)]
    path = build(tmp_path, {"hits": hits}, "--leaf-size", 100, "--pack-size", "2K")
    expected = run("query", path, "-e", "total('t', hits[0])", status=1).stderr
    run("archive", path, tmp_path / "front")
    (order,) = library.calls("migrate")
    library.forget()
    library.set(held=order[: len(order) // 2])
    job = start(path, "total('t', hits[0])")
    wait_until(lambda: library.calls("release"))
    library.set(held=[])
    assert "row 700" in expected and job.communicate()[1].decode() == expected and not packs(tmp_path / "front")


def test_jobs_share_recalls_and_the_last_one_releases(taped, library, start):
    library.set(held=taped.order)
    first = start(taped.path, HOT)
    wait_until(lambda: library.calls("poll"))
    (shared,) = library.calls("stage")
    second = start(taped.path, ALL)
    wait_until(lambda: len(library.calls("stage")) == 2 and len(library.calls("poll")[-1]) > 5)
    assert library.calls("stage")[1] == [name for name in taped.order if name not in shared]
    while True:  # stops it where it holds no gate, which a third job shows by passing
        second.send_signal(signal.SIGSTOP)
        with open("/proc/locks") as locks:
            if not any("WRITE" in line and f":{(taped.front / '.recalls').stat().st_ino} " in line for line in locks):
                break
        second.send_signal(signal.SIGCONT)
        time.sleep(0.01)
    library.set(held=[])
    assert outcome(first)["results"] == results(taped.original, HOT)
    assert not library.calls("release") and packs(taped.front) >= set(shared)
    second.send_signal(signal.SIGCONT)
    found = outcome(second)
    assert found["results"] == results(taped.original, ALL) and found["scan"]["packs_recalled"] == len(taped.order) - 5
    assert len(library.calls("stage")) == 2 and not packs(taped.front)


@pytest.mark.parametrize("is_forgotten", [False, True])
def test_a_job_takes_over_the_recall_of_one_that_was_killed(taped, library, start, is_forgotten):
    library.set(held=taped.order)
    first = start(taped.path, HOT)
    wait_until(lambda: library.calls("poll"))
    first.kill()
    first.wait()
    library.set(held=[], **({"stages": {}, "due": {}} if is_forgotten else {}))
    found = query(taped.path, HOT)
    assert found["results"] == results(taped.original, HOT) and found["scan"]["packs_recalled"] == 5 * is_forgotten
    assert len(library.calls("stage")) == 1 + is_forgotten and not packs(taped.front)


def test_a_reader_that_began_before_the_archive_follows_it(field, library, tmp_path):
    path = shutil.copytree(field, tmp_path / "d")
    dataset = orthant.open(path)
    run("archive", path, tmp_path / "front")
    assert dataset.query("if t > 100:\n    total('t', t)")["t"].sum == 1000
    found = dataset.query("if t > 0.5:\n    count('n')")
    assert found["n"].count == results(field, "if t > 0.5:\n    count('n')")["n"]["count"]
    assert found.scan["packs_recalled"] and not packs(tmp_path / "front")


@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("ORTHANT_SEEDS", "2").split(":"))))
def test_random_queries_agree_with_python_and_foresee_all_that_they_read(seed, library, tmp_path):
    rng = random.Random(seed)
    own, others = random_grids(seed)
    for name, grid in {"own": own, **others}.items():
        run(
            "build", tmp_path / name, grid.save(tmp_path / f"{name}.nc"), *random_layout(rng, grid), "--pack-size", "1K"
        )
        run("archive", tmp_path / name, tmp_path / f"{name}.front")
    with library as state:
        places = rng.sample(list(state["files"].values()), len(state["files"]))
        state.update(files=dict(zip(state["files"], places, strict=True)), drives=3, speed=5000, start=time.time())
    for number in range(6):
        library.forget()
        code = Writer(f"{seed} {number}", own).query()
        options = ["--threads", rng.randint(1, 3), *[f"--with={name}={tmp_path / name}" for name in others]]
        foreseen, found = query(tmp_path / "own", code, *options, "--explain"), query(tmp_path / "own", code, *options)
        assert_same_results(calls_of(code, own, others), found["results"])
        assert foreseen["scan"]["packs_recalled"] == found["scan"]["packs_recalled"] == len(library.names("stage"))
        assert len(library.calls("stage")) <= 1 + len(others), code


def test_other_readers_recall_in_few_requests(taped, library, tmp_path):
    def stages(*command):
        library.forget()
        run(*command)
        assert not packs(taped.front)
        return library.calls("stage")

    assert stages("subset", taped.path, tmp_path / "whole") == [taped.order]
    assert stages("copy", taped.path, tmp_path / "copy") == [taped.order]
    assert stages("composite", tmp_path / "twice", f"a={taped.path}", "--name", "t", "-e", "a.t * 1") == [taped.order]
    assert stages("verify", taped.path, "--recall") == [taped.order]
    assert stages("verify", taped.path) == []
    part = stages("subset", taped.path, tmp_path / "part", "--where", "time.dayofyear <= 16")
    assert len(part) == 1 and len(part[0]) <= len(taped.order) * 0.3
    assert len(stages("reorganize", taped.path, "--leaf-shape", "time=64,lat=2,lon=2")) <= 7
    library.forget()
    for name in ("whole", "copy", "twice", "d"):
        assert results(tmp_path / name, ALL) == results(taped.original, ALL)
    assert "archive" not in info(tmp_path / "copy") and not library["calls"]


def test_a_history_on_tape(history, library, tmp_path):
    path, kind, front = history.path, history.kind, tmp_path / "front"
    plain = shutil.copytree(path, tmp_path / "plain")
    assert "would be archived" in run("archive", path, front, "--dry-run").stdout
    assert objects(path) == objects(plain) and not front.exists()
    run("archive", path, front)
    assert not packs(path) and answer(f"{path}@1", kind) == history.first and answer(path, kind) == history.last

    for dataset in (path, plain):
        run("build", dataset, history.more, "--append", "--columns", "x,hits,s" if kind == "events" else "t")
        run("define", dataset, "new", "-e", "x + 1" if kind == "events" else "t + 1")
    assert packs(path) and answer(path, kind) == answer(plain, kind)
    run("archive", path)
    run("gc", path, "--grace", 0)
    assert not packs(path) and answer(path, kind) == answer(plain, kind)
    assert results(path, "select('s', new=new)") == results(plain, "select('s', new=new)")
    run("verify", path, "--recall")

    run("build", path, history.more, "--replace")
    assert "that would be removed from tape" in run("gc", path, *EVERYTHING, "--dry-run").stdout
    assert library["files"] and "removed from tape" in run("gc", path, *EVERYTHING).stdout
    assert not library["files"] and info(path)["archive"]["packs"] == 0
    run("verify", path)


def test_any_store_can_keep_the_indexes(field, place, library, tmp_path):
    run("copy", field, f"{place}/d")
    run("archive", f"{place}/d", tmp_path / "front")
    run("gc", f"{place}/d", "--grace", 0)
    found = query(f"{place}/d", HOT)
    assert found["results"] == results(field, HOT) and found["scan"]["packs_recalled"] == 5


def test_a_server_recalls_nothing_and_its_clients_recall_for_themselves(taped, library):
    for location in (taped.path, taped.path.parent):
        with servers.Orthant(location) as server:
            library.forget()
            assert servers.fetch(f"{server.url}/d/stripe.npy?column=lat").status == 200
            refusal = servers.fetch(f"{server.url}/d/stripe.npy?column=t")
            assert refusal.status == 400 and b"on tape" in refusal.body and not library["calls"]
            assert results(f"{server.url}/d", HOT) == results(taped.original, HOT)


def test_a_crash_of_archive_loses_nothing(field, faults, tmp_path, monkeypatch):
    original = tmp_path / "original"
    run("subset", field, original, "--where", "time.dayofyear <= 4")
    run("define", original, "u", "-e", "t + 1")
    code = "select('all', t=t, u=u, lat=lat)"
    expected = results(original, code)

    def attempt(name, kill_after=None, **fault):
        folder = tmp_path / name
        path = shutil.copytree(original, folder / "place" / "d")
        library = Library(folder / "library").create(kill_after=kill_after)
        monkeypatch.setenv("ORTHANT_TAPE_COMMAND", library.command)
        env = faults(folder / "place", **fault) | {"FAULT_LOG": str(folder / "log")}
        command = folder / "command"  # the library itself is not to be spoiled
        command.write_text(f'#!/bin/sh\nunset LD_PRELOAD\nexec {library.command} "$@"\n')
        command.chmod(0o755)
        done = run(
            "archive", path, folder / "place/front", env=env | {"ORTHANT_TAPE_COMMAND": str(command)}, status=None
        )
        calls = len(library["calls"])
        library.set(kill_after=None)
        assert done.returncode in (0, 1, -signal.SIGKILL) and results(path, code) == expected, done.stderr
        run("gc", path, "--grace", 0)
        run("archive", path, folder / "place/front")
        assert not packs(path) and not objects(folder / "place/front") and results(path, code) == expected
        assert len(library.names("migrate")) == len(packs(original))
        return done.returncode, calls, len((folder / "log").read_text().splitlines())

    status, tape_calls, file_calls = attempt("rehearsal")
    rng = random.Random(0)
    cases = [{"kill_after": call + 1} for call in range(tape_calls)]
    cases += [{"at": call, "kind": kind} for call in range(file_calls) for kind in ("kill", 5)]
    cases = (
        cases
        if FULL
        else [*rng.sample(cases[:tape_calls], 1), *rng.sample(cases, 2), {"at": "remove*.pack*", "kind": "kill"}]
    )
    assert status == 0 and -signal.SIGKILL in {attempt(str(number), **case)[0] for number, case in enumerate(cases)}


def test_nothing_leaves_the_disk_unless_it_is_on_tape(field, library, tmp_path):
    path = shutil.copytree(field, tmp_path / "d")
    library.set(replies={"migrate": [3, "no scratch tapes"]})
    assert "failed with status 3: no scratch tapes" in run("archive", path, tmp_path / "front", status=1).stderr
    library.set(replies={"migrate": [0, ""]})
    library.forget()
    job = subprocess.Popen([BINARY, "archive", path, tmp_path / "front"], stderr=subprocess.DEVNULL)
    wait_until(lambda: len(library.calls("locate")) > 3)
    job.send_signal(signal.SIGINT)
    assert job.wait() != 0 and objects(path) == objects(field) and not library.calls("release")


def test_faults_of_the_library_are_reported(taped, library):
    def failure(*command, **settings):
        library.set(**settings)
        done = run(*(command or ["query", taped.path, "-e", ALL]), status=1)
        library.set(replies={}, unreadable=[])
        assert not packs(taped.front)
        return done.stdout + done.stderr

    name = taped.order[3]
    assert f"{name}': the recall failed twice" in failure(unreadable=[name])
    assert "failed with status 7: robot jammed" in failure(replies={"stage": [7, "robot jammed"]})
    assert "gave no id" in failure(replies={"stage": [0, "--help; reboot"]})
    assert "not NAME STATE" in failure(replies={"locate": [0, f"{name} somewhere"]})
    assert "said nothing of a pack" in failure(replies={"poll": [0, f"{name} recalling"]})
    missing = run("query", taped.path, "-e", ALL, env={"ORTHANT_TAPE_COMMAND": "/no/such/command"}, status=1)
    assert "cannot start" in missing.stderr

    flip(taped.path.parent / "library/tapes" / name, 100)
    assert "damaged" in failure() and name in failure("verify", taped.path, "--recall")
    with library as state:
        del state["files"][name]
    assert "does not have it" in failure() and f"{name}' is not on tape" in failure("verify", taped.path)
    assert results(taped.path, HOT) == results(taped.original, HOT)


def rewrite_catalogue(path, location):
    """Follows docs/reference/format.md. Gives the location and the packs that it named."""
    head = (path / "head").read_bytes()
    cursor = Cursor(head[8:-8])
    cursor.varint(), cursor.ref(), cursor.varint(), cursor.varint(), cursor.varint(), cursor.varint()
    before = head[: -8 - len(cursor.left)]
    number, offset, size, _ = cursor.ref()
    cursor = Cursor((path / f"{number:016x}.index").read_bytes()[offset : offset + size])
    old, rest, names = cursor.text(), cursor.left, []
    cursor.varint()
    while cursor.left:
        names.append(f"{cursor.int(8):016x}.pack")
        cursor.varint(), cursor.varint(), cursor.int()
        for _ in range(cursor.varint()):
            cursor.varint(), cursor.ref()

    def varint(value):
        return bytes([value]) if value < 128 else bytes([value % 128 + 128]) + varint(value >> 7)

    piece = varint(len(location)) + location.encode() + rest
    (path / f"{2:016x}.index").write_bytes(piece)
    head = before + varint(len(piece) * 4 + 3) + struct.pack("<QBQ", 2, 0, xxhash.xxh3_64_intdigest(piece))
    (path / "head").write_bytes(head + struct.pack("<Q", xxhash.xxh3_64_intdigest(head)))
    return old, names


def test_a_dataset_chooses_no_command(taped, library, tmp_path):
    assert rewrite_catalogue(taped.path, str(taped.front)) == (str(taped.front), taped.order)
    assert results(taped.path, HOT) == results(taped.original, HOT)
    library.forget()
    mark = tmp_path / "mark"
    for location in (
        f"/x; touch {mark}",
        f"/$(touch {mark})",
        "--help",
        f"{tmp_path}/a b",
        f"{taped.front}/..",
        "/x\n/y",
        "",
    ):
        if location != "--help":  # the command would take that for a folder in the working directory
            assert "an archive is s3://" in run("archive", taped.path, location, status=2).stderr
        rewrite_catalogue(taped.path, location)
        assert "not allowed" in run("query", taped.path, "-e", HOT, status=1).stderr
        rewrite_catalogue(taped.path, str(taped.front))
    rewrite_catalogue(taped.path, str(tmp_path / "library"))
    assert ".recalls" in run("query", taped.path, "-e", HOT, status=1).stderr
    assert not library["calls"] and not mark.exists()


def test_gc_leaves_on_tape_what_a_backup_names(taped, library, tmp_path):
    backup = shutil.copytree(taped.path, tmp_path / "backup")
    run("drop", taped.path, "t")
    assert "--sole-owner" in run("gc", taped.path, "--keep", 1, "--grace", 0).stdout
    assert len(library["files"]) == len(taped.order)
    assert results(backup, ALL) == results(taped.original, ALL)
    run("gc", taped.path, "--sole-owner")
    assert len(library["files"]) < len(taped.order)


def test_an_archive_has_one_owner(taped, library, tmp_path):
    twin = shutil.copytree(taped.path, tmp_path / "twin")
    assert results(twin, HOT) == results(taped.original, HOT)
    run("drop", twin, "t")
    assert "--take-over" in run("gc", twin, *EVERYTHING, status=1).stderr
    assert "--take-over" in run("archive", twin, status=1).stderr and len(library["files"]) == len(taped.order)
    assert "needs a place of its own" in run("archive", taped.original, twin, status=2).stderr
    assert "no archive yet" in run("archive", taped.original, status=2).stderr
    assert "is not that" in run("archive", taped.path, tmp_path / "elsewhere", status=2).stderr

    path, front = taped.path.rename(tmp_path / "moved"), taped.front.rename(tmp_path / "moved.front")
    run("archive", path, front, "--take-over")
    assert results(path, HOT) == results(taped.original, HOT)


def test_glacier(field, minio, tmp_path, monkeypatch):
    path, archive = shutil.copytree(field, tmp_path / "d"), f"s3://{servers.BUCKET}/{tmp_path.name}/a+b"
    with Glacier(minio.port) as glacier:
        monkeypatch.setenv("AWS_ENDPOINT_URL", glacier.url)
        assert "GLACIER or DEEP" in run("archive", path, archive, env={"ORTHANT_GLACIER_CLASS": "X"}, status=2).stderr
        run("archive", path, archive, env={"ORTHANT_GLACIER_CLASS": "DEEP_ARCHIVE"})
        assert not packs(path) and list(glacier.classes.values()) == ["DEEP_ARCHIVE"] * info(path)["archive"]["packs"]
        assert query(path, HOT, "--explain")["scan"]["packs_recalled"] == 5 and not glacier.restores

        glacier.failures = 3
        found = query(path, HOT, env={"ORTHANT_GLACIER_TIER": "Bulk", "ORTHANT_TAPE_DAYS": "3"})
        assert found["results"] == results(field, HOT) and found["scan"]["packs_recalled"] == 5
        assert [settings for _, *settings in glacier.restores] == [["3", "Bulk"]] * 5
        assert query(path, HOT, env={"ORTHANT_CACHE_SIZE": "0"})["scan"]["packs_recalled"] == 0

        glacier.polls_left.clear()
        cached = query(path, HOT)
        assert cached["results"] == found["results"] and cached["scan"]["packs_recalled"] == 0
        glacier.expiries = 2
        assert results(path, ALL) == results(field, ALL) and not glacier.expiries
        run("verify", path, "--recall")
        run("drop", path, "t")
        run("gc", path, *EVERYTHING)
        assert len(glacier.classes) == info(path)["archive"]["packs"] <= 1


def test_a_cluster_recalls_in_one_batch_and_only_what_its_disks_lack(field, library, tmp_path):
    path, front = shutil.copytree(field, tmp_path / "d"), tmp_path / "front"
    run("define", path, "u", "-e", "t + 1")
    original = shutil.copytree(path, tmp_path / "original")
    run("archive", path, front)

    def ask(code):
        library.forget()
        found = cluster.query(path, code)
        assert found["results"] == results(original, code) and not packs(front) and not found["scan"]["tasks_rerun"]
        assert found["scan"]["packs_recalled"] == len(library.names("stage"))
        return found["scan"], library.calls("stage")

    with Cluster(tmp_path, env={"ORTHANT_TAPE_COMMAND": ""}) as cluster:
        cluster.start(
            "--local", 2, "--threads", 1, "--cache", tmp_path / "c", "--cache-size", "9M", "--task-size", 4096
        )
        del cluster.env["ORTHANT_TAPE_COMMAND"]
        scan, (asked,) = ask(HOT)
        assert len(asked) == 5 and scan["tasks"] > 1 and len(set(library["mounts"])) == len(library["mounts"])
        scan, stages = ask(HOT)
        assert not library["calls"] and scan["bytes_local"] and not scan["bytes_origin"]
        _, stages = ask("select('all', u=u)")
        assert 1 <= len(stages) <= 2

        cluster.run(
            "composite", tmp_path / "sum", f"a={path}", "--name", "v", "-e", "a.t - a.u", "--cluster", cluster.state
        )
        assert results(tmp_path / "sum", "mean('v', v)")["v"]["mean"] == pytest.approx(-1) and not packs(front)
        assert len(library.calls("stage")) <= len(stages) + 2


@pytest.mark.skipif(not FULL, reason="needs ORTHANT_FULL_TESTS=1")
def test_a_job_waits_for_a_slow_pack_and_can_be_resumed(taped, library, tmp_path):
    with Cluster(tmp_path) as cluster:
        cluster.start("--local", 1, "--cache", tmp_path / "c", "--cache-size", "64K", "--task-size", 4096)
        library.set(held=taped.order[:1])
        process = cluster.begin(taped.path, ALL)
        wait_until(lambda: taped.order[-1] in library.names("release"))
        process.send_signal(signal.SIGINT)
        assert "can be resumed" in cluster.finish(process, status=1)[1] and library.calls("stage") == [taped.order]
        process.out.close()
        (job,) = cluster.ask("jobs")
        library.set(held=[], unreadable=taped.order[:1])
        assert cluster.query(taped.path, ALL, "--partial")["scan"]["share"] < 1
        library.set(unreadable=[])
        assert cluster.ask("resume", job["job"])["results"] == results(taped.original, ALL)
        assert len(library.calls("stage")[-1]) < len(taped.order) and not packs(taped.front)


@pytest.mark.skipif(not FULL, reason="needs ORTHANT_FULL_TESTS=1")
def test_workers_need_no_command_after_archiving_or_with_an_index(library, tmp_path):
    rng = np.random.default_rng(3)
    columns = {"event": rng.permutation(30_000), "x": rng.random(30_000)}
    path = build(tmp_path, columns, "--leaf-size", 256, "--pack-size", "4K")
    run("abstract", path, "tags", "--index", "event")
    few, every = "if event in [5, 77, 20000]: select('s', x=x)", "hist('h', sin(x), (5, 0, 1))"
    expected = {code: results(path, code) for code in (few, every)}
    with Cluster(tmp_path, env={"ORTHANT_TAPE_COMMAND": ""}) as cluster:
        cluster.start(
            "--local", 1, "--threads", 1, "--cache", tmp_path / "c", "--cache-size", "64K", "--task-size", 1024
        )
        del cluster.env["ORTHANT_TAPE_COMMAND"]
        process, job = cluster.begin_and_hold(path, every, commits=1)
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        cluster.finish(process, status=1)
        process.out.close()
        run("archive", path, tmp_path / "front")
        library.forget()
        assert cluster.ask("resume", job)["results"] == expected[every] and 1 <= len(library.calls("stage")) <= 2
        found = cluster.query(path, few)
        assert found["results"] == expected[few] and 1 <= found["scan"]["packs_recalled"] <= 3


def test_an_index_spares_the_tape_even_where_a_scan_of_the_disk_would_be_cheaper(library, tmp_path):
    rng = np.random.default_rng(3)
    events = np.concatenate([first + rng.permutation(2048) for first in range(0, 30_000, 2048)])
    path = build(tmp_path, {"event": events}, "--leaf-size", 256, "--pack-size", "1K")
    run("abstract", path, "tags", "--index", "event")
    code = "if event == 1000: count('n')"
    assert query(path, code)["scan"]["leaves_read"] == 8
    run("archive", path, tmp_path / "front")
    found = query(path, code)
    assert found["results"]["n"]["count"] == 1 and found["scan"]["packs_recalled"] == 1


@pytest.mark.skipif(not FULL, reason="needs ORTHANT_FULL_TESTS=1")
def test_a_task_waits_for_the_node_that_holds_it_and_costs_no_recall(taped, library, tmp_path):
    with Cluster(tmp_path) as cluster:
        sizes = ["--cache-size", "9M", "--task-size", 256]
        slow, _ = cluster.start("--local", 2, "--threads", 1, "--cache", tmp_path / "c", *sizes)
        cold = cluster.query(taped.path, ALL)
        library.forget()
        process, _ = cluster.begin_and_hold(taped.path, ALL, commits=1)
        os.kill(slow["process"], signal.SIGSTOP)
        process.send_signal(signal.SIGCONT)
        time.sleep(8)  # on disk, the other node would take over after 3 s without work
        os.kill(slow["process"], signal.SIGCONT)
        assert cluster.answer(process)["results"] == cold["results"] and not library.calls("stage")
