"""With default settings no command loses stored data, or shows it or a secret to others."""

import http.server
import os
import signal
import struct
import threading

import pytest

from faulty_proxy import FaultyProxy
from harness import query, run
from input_files import write
from servers import Orthant, Valkey
from store_fixtures import need
from test_versions import only_grid, paused
from versions import QUERIES, answer, objects

TOKEN = "open-sesame"


@pytest.fixture
def interrupted_copy(history, faults, tmp_path):
    """A copy of version 1, with the objects of later versions that a killed copy left two days ago."""
    there = tmp_path / "there"
    run("copy", f"{history.path}@1", there)
    before = objects(there)
    run("copy", history.path, there, env=faults(there, at="lock *", kind="kill"), status=-signal.SIGKILL)
    for name in objects(there) - before:
        os.utime(there / name, (0, (there / name).stat().st_mtime - 172800))
    return there


@only_grid
@pytest.mark.parametrize("second_gc", [[], ["--grace", 0]])
def test_a_stalled_gc_takes_nothing_from_a_later_copy(history, faults, interrupted_copy, second_gc):
    there = interrupted_copy
    with paused(faults(there, at="remove *.pack*", kind="stop"), "gc", there) as finish:
        run("gc", there, *second_gc)
        assert "is removing objects" in run("copy", history.path, there, status=1).stderr
        assert finish()[1] == 0
    run("verify", there)
    run("copy", history.path, there)
    assert answer(there, "grid") == history.last and not list(there.glob("*.removals"))


@only_grid
def test_a_gc_that_announces_during_a_copy_takes_nothing_from_it(history, faults, interrupted_copy):
    """The first gc chose its objects before the second removed them and the copy wrote them again."""
    there = interrupted_copy
    with paused(faults(there, at="open *.draft*", kind="stop"), "gc", there) as finish_gc:
        run("gc", there)
        with paused(faults(there, at="lock *", kind="stop"), "copy", history.path, there) as finish_copy:
            assert finish_gc()[1] == 0
            assert finish_copy()[1] == 1
    run("verify", there)
    run("copy", history.path, there)
    assert answer(there, "grid") == history.last


@only_grid
@pytest.mark.parametrize("died_here", [True, False])
def test_a_killed_gc_holds_a_copy_back_only_while_it_may_be_alive(history, faults, interrupted_copy, died_here):
    there = interrupted_copy
    run("gc", there, env=faults(there, at="remove *.pack*", kind="kill"), status=-signal.SIGKILL)
    (notice,) = there.glob("*.removals")
    if not died_here:
        notice.write_bytes(struct.pack("<Q", 1) + notice.read_bytes()[8:])
        run("gc", there, "--grace", 0)
        assert "--take-over" in run("copy", history.path, there, status=1).stderr
    run("gc", there, *([] if died_here else ["--take-over"]))
    run("copy", history.path, there)
    assert answer(there, "grid") == history.last and not notice.exists()


def open_to_others(folder):
    return [path for path in folder.rglob("*") if path.stat().st_mode & 0o077 and "dataset" not in path.parts]


@pytest.mark.parametrize("mode", [0o700, 0o755, 0o1777])
def test_the_cache_is_private_in_any_folder(originals, cache, tmp_path, mode):
    cache.mkdir()
    cache.chmod(mode)
    query(write(tmp_path / "a.parquet", {"x": [1.0]}), "total('t', x)")
    with Orthant(originals.folder) as server:
        answer(f"{server.url}/grid", "grid")
        assert query(f"{server.url}/grid", QUERIES["grid"])["scan"]["requests"] == 1
    assert list(cache.rglob("files/*/dataset")) and not open_to_others(cache)
    assert cache.stat().st_mode & 0o7777 == mode


def test_a_cache_folder_that_others_can_enter_is_refused(cache, tmp_path):
    (own := cache / f"user-{os.geteuid()}").mkdir(parents=True)
    for folder in (cache, own):
        folder.chmod(0o777)
    done = run("info", write(tmp_path / "a.parquet", {"x": [1.0]}), status=1)
    assert "ORTHANT_CACHE" in done.stderr and "yours alone" in done.stderr and not list(own.iterdir())


def test_the_token_goes_only_to_a_server_that_asks_for_one(originals, tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    with (
        Orthant(originals.folder) as public,
        Orthant(originals.folder, "--token-file", tmp_path / "token") as guarded,
        FaultyProxy(public.port) as stranger,
    ):
        code = "total('t', t - other.t)"
        other = f"other={stranger.url}/grid"
        found = query(f"{guarded.url}/grid", code, "--with", other, env={"ORTHANT_TOKEN": TOKEN})
    assert found["results"]["t"]["sum"] == 0 and stranger.authorizations == {None}


class UnconditionalBucket(http.server.BaseHTTPRequestHandler):
    """As much of S3 as a first copy needs. It ignores the conditions of a PUT."""

    def reply(self, code, body=b""):
        self.send_response(code)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self):
        if "list-type" in self.path:
            self.reply(200, b"<IsTruncated>false</IsTruncated>")
        else:
            self.reply(200 if self.path in self.server.blobs else 404, self.server.blobs.get(self.path, b""))

    def do_PUT(self):
        self.server.blobs[self.path] = self.rfile.read(int(self.headers["Content-Length"]))
        self.reply(200)

    def do_DELETE(self):
        del self.server.blobs[self.path]
        self.reply(204)

    def log_message(self, *_):
        pass


def test_a_bucket_that_would_lose_a_racing_commit_is_refused(originals):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), UnconditionalBucket) as server:
        server.blobs = {}
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        env = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}"}
        done = run("build", "s3://b/d", originals.files["grid"][0], env=env, status=2)
        server.shutdown()
    assert "ignores If-Match" in done.stderr and "may or may not" not in done.stderr and not server.blobs


def test_a_valkey_that_evicts_keys_is_refused(originals, tmp_path):
    need("valkey-server")
    with Valkey(tmp_path) as server:
        server.command("config", "set", "maxmemory-policy", "allkeys-lru")
        run("copy", originals.folder / "grid", f"{server.url}/unbounded")
        server.command("config", "set", "maxmemory", "1gb")
        assert "noeviction" in run("copy", originals.folder / "grid", f"{server.url}/d", status=2).stderr


@only_grid
@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_makes_a_writer_take_its_objects_back(history, faults, ending):
    before = objects(history.path)
    stop = faults(history.path, at="rename *.pack", kind="stop")
    with paused(stop, "build", history.path, history.more, "--append") as finish:
        os.kill(finish.pid, ending)
        done, status = finish()
    assert status == 1 and "interrupted" in done.stderr and objects(history.path) == before
