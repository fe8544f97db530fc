"""What is particular to SQLite, S3 and Valkey, and the conformance suites in every store."""

import contextlib
import http.server
import signal
import socket
import sqlite3
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import servers
from faulty_proxy import FaultyProxy
from harness import BINARY, FULL, build, environment, query, run
from input_files import contents
from servers import BUCKET
from store_fixtures import need
from suites import CHECK
from versions import QUERIES, answer, numbers


def test_every_command_in_every_store(originals, place):
    first, second, _ = originals.files["grid"]
    run("build", dataset := f"{place}/a", first)
    assert "exists already" in run("build", dataset, first, status=1).stderr
    run("build", dataset, second, "--append")
    run("subset", dataset, other := f"{place}/a b", "--where", "y < 3")
    run("drop", dataset, "spare")
    assert numbers(dataset) == [3, 2, 1] and numbers(other) == [1]
    assert query(f"{dataset}@1", "count('n')")["results"] != query(dataset, "count('n')")["results"]
    run("build", dataset, second, "--replace")
    assert "removed: 5 " in run("gc", dataset, "--keep", 1, "--grace", 0).stdout
    assert "objects: 2" in run("verify", dataset).stdout
    run("verify", other)
    assert "/none" in run("info", f"{place}/none", status=1).stderr


def test_a_local_query_loads_no_library_of_the_other_stores(originals):
    loaded = run("query", originals.folder / "events", "-e", "total('t', x * x)", env={"LD_DEBUG": "files"}).stderr
    assert "libc.so" in loaded
    assert not [name for name in ("curl", "sqlite", "hiredis", "microhttpd", "netcdf") if f"lib{name}" in loaded]


@pytest.mark.parametrize(
    ("location", "why"),
    [
        ("ftp://u:hunter2@127.0.0.1/d", "starts with sqlite:"),
        ("redis://u:hun/ter2@127.0.0.1/d", "%2F"),
        ("redis://:hunter2@127.0.0.1:1", "/NAME"),
        ("http://127.0.0.1:1/d?token=hunter2", "an address must be"),
        ("http://127.0.0.1:99999/d", "an address must be"),
        ("s3://key:hunter2@bucket/d", "AWS's variables"),
        ("s3://bucket/d", "set AWS_ENDPOINT_URL"),
        ("sqlite:all.db", "sqlite:FILE/NAME"),
        (",".join(["http://127.0.0.1:1/d"] * 17), "16 mirrors"),
    ],
)
def test_a_wrong_address_is_explained_without_its_secret(location, why):
    message = run("info", location, status=2).stderr
    assert why in message and "ter2" not in message


def test_an_address_in_the_wrong_place_is_quoted_without_its_secret(originals):
    address, grid = "redis://me:hunter2@127.0.0.1:1/d", originals.folder / "grid"
    for words in ([address], ["query", grid, address], ["query", grid, "-e", "", "--with", address]):
        assert "'redis://127.0.0.1:1/d'" in run(*words, status=2).stderr


def test_sqlite_keeps_to_its_own_tables_and_gives_space_back(originals, tmp_path):
    path, table = tmp_path / "all.db", {"x": np.random.default_rng(1).random(100_000)}
    assert "no such SQLite file" in run("info", f"sqlite:{path}/d", status=1).stderr and not path.exists()
    run("copy", build(tmp_path, table), dataset := f"sqlite:{path}/it's")
    assert query(dataset, "select('s', x=x)")["results"]["s"]["columns"]["x"] == list(table["x"])
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript("CREATE TABLE notes (text); INSERT INTO notes VALUES ('mine')")
        size = path.stat().st_size
        run("build", dataset, originals.files["grid"][0], "--replace")
        run("gc", dataset, "--keep", 1, "--grace", 0)
        assert database.execute("SELECT * FROM notes").fetchall() == [("mine",)]
    assert path.stat().st_size < size / 4 and list(tmp_path.glob("all.db*")) == [path]
    (tmp_path / "letter.txt").write_text(letter := "Dear reader, " * 50)
    assert "not a database" in run("copy", dataset, f"sqlite:{tmp_path}/letter.txt/d", status=1).stderr
    assert (tmp_path / "letter.txt").read_text() == letter


def test_only_a_stored_blob_makes_a_sqlite_file_or_its_tables(originals, tmp_path):
    with contextlib.closing(sqlite3.connect(own := tmp_path / "own.db")) as database:
        database.executescript("PRAGMA encoding = 'UTF-16'; PRAGMA auto_vacuum = 2; CREATE TABLE notes (text)")
    before = own.read_bytes()
    for dataset in (f"sqlite:{tmp_path}/typo.db/d", f"sqlite:{own}/d"):
        for words in (["gc", dataset, "--dry-run"], ["drop", dataset, "x"], ["define", dataset, "y", "-e", "1"]):
            assert "there is no dataset" in run(*words, status=1).stderr
        assert "no cluster runs" in run("cluster", "status", dataset, status=1).stderr
        run("build", dataset, tmp_path / "absent.nc", status=1)
    assert "is not a dataset" in run("info", dataset, status=1).stderr
    assert list(tmp_path.iterdir()) == [own] and own.read_bytes() == before
    assert "cannot create" in run("copy", originals.folder / "grid", f"sqlite:{tmp_path}/a/b.db/d", status=1).stderr
    run("copy", originals.folder / "grid", dataset)
    assert "removed: 0 " not in run("gc", dataset, "--keep", 1, "--grace", 0).stdout
    with contextlib.closing(sqlite3.connect(own)) as database:
        assert database.execute("PRAGMA auto_vacuum").fetchone() == (2,)


def started(*words):
    return subprocess.Popen([BINARY, *map(str, words)], env=environment(), stderr=subprocess.PIPE, text=True)


def test_ctrl_c_ends_the_wait_for_a_locked_sqlite_file(originals, tmp_path):
    run("copy", originals.folder / "grid", dataset := f"sqlite:{tmp_path}/all.db/d")
    with contextlib.closing(sqlite3.connect(tmp_path / "all.db")) as database:
        database.execute("BEGIN EXCLUSIVE")
        with started("drop", dataset, "t") as command:
            while command.poll() is None and "libsqlite3" not in Path(f"/proc/{command.pid}/maps").read_text():
                time.sleep(0.01)
            command.send_signal(signal.SIGINT)
            assert "interrupted" in command.stderr.read()


@pytest.mark.parametrize(("reply", "why"), [(b"", "interrupted"), (b"HTTP/1.1 400\r\n", "not Valkey or Redis")])
def test_a_port_that_is_silent_or_not_valkeys(reply, why):
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        started("drop", f"redis://127.0.0.1:{server.getsockname()[1]}/d", "t") as command,
        server.accept()[0] as link,
    ):
        link.recv(1000)
        link.sendall(reply)
        if not reply:
            command.send_signal(signal.SIGINT)
        assert link.recv(1000) == b""
        message = command.stderr.read()
        assert why in message and "gave up" not in message


def test_a_damaged_sqlite_file_never_gives_a_wrong_answer(originals, tmp_path):
    path, rng = tmp_path / "all.db", np.random.default_rng(3)
    run("copy", originals.folder / "events", dataset := f"sqlite:{path}/d")
    sound, refused = path.read_bytes(), 0
    for trial in range(1500 if FULL else 30):
        at = int(rng.integers(len(sound)))
        at -= at % 4096 // 64 * 64 * (trial % 2)  # half of them in the headers of pages
        path.write_bytes(sound[:at] + (bytes([sound[at] ^ 1 << trial % 8]) + sound[at + 1 :]) * (trial % 10 > 0))
        done = run("query", dataset, "-e", QUERIES["events"], status=None)
        refused += done.returncode
        if done.returncode:
            assert done.returncode == 1 and dataset in done.stderr, at
        else:
            assert answer(dataset, "events") == originals.answers["events"][1], at
    assert refused


def test_s3_takes_its_settings_from_a_profile(originals, minio_server, tmp_path):
    (tmp_path / "config").write_text(
        f"[default]\nregion=none\n[profile lab]\r\n# ours\nendpoint_url = {minio_server.url}/\r\n"
    )
    (tmp_path / "keys").write_text(
        f"\ufeff[lab]\naws_access_key_id = orthant\naws_secret_access_key = {minio_server.secret}\n"
        "[default]\naws_access_key_id = other\n"
    )
    env = {"AWS_CONFIG_FILE": str(tmp_path / "config"), "AWS_SHARED_CREDENTIALS_FILE": str(tmp_path / "keys")}
    env["AWS_PROFILE"] = "lab"
    run("copy", originals.folder / "grid", dataset := f"s3://{BUCKET}/profile", env=env)
    assert minio_server.curl("profile/head") == (originals.folder / "grid/head").read_bytes()
    assert "no such profile" in run("info", dataset, env=env | {"AWS_PROFILE": "none"}, status=2).stderr
    assert "NoSuchBucket" in run("info", "s3://none/d", env=env, status=1).stderr
    wrong = {"AWS_ACCESS_KEY_ID": "orthant", "AWS_SECRET_ACCESS_KEY": "hunter2"}
    for keys in (wrong, wrong | {"AWS_SESSION_TOKEN": "hunter2"}):
        message = run("info", dataset, env=env | keys, status=1).stderr
        assert "check the AWS credentials" in message and "hunter2" not in message
    assert "no AWS credentials" in run("info", dataset, env={"AWS_ENDPOINT_URL": minio_server.url}, status=1).stderr


def test_s3_names_the_region_of_a_bucket_that_is_elsewhere():
    paths = []

    class Elsewhere(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_response_only(301)
            self.send_header("x-amz-bucket-region", "eu-north-1")
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Elsewhere) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        env = {"AWS_ENDPOINT_URL": f"http://127.0.0.1:{server.server_port}"}
        assert "for AWS_REGION, is eu-north-1" in run("info", "s3://b/../d", env=env, status=1).stderr
    assert paths == ["/b/../d/head"]


def test_s3_uploads_in_parts_and_abandons_none(minio, tmp_path):
    original = build(tmp_path, {"x": np.random.default_rng(1).integers(0, 2**63, 2_300_000)})
    faults = [503]
    with FaultyProxy(
        minio.port, lambda _, __, path: faults.pop() if faults and "partNumber=2" in path else None
    ) as proxy:
        run("copy", original, dataset := f"s3://{BUCKET}/parts", env={"AWS_ENDPOINT_URL": proxy.url})
    assert not faults and [method for method, path in proxy.requests if "uploadId" in path].count("DELETE") == 1
    run("copy", dataset, tmp_path / "back")
    assert contents(tmp_path / "back") == contents(original)


def test_s3_lists_page_after_page(originals, minio):
    run("copy", originals.folder / "grid", dataset := f"s3://{BUCKET}/paged")
    minio.curl("paged/000000000000[1000-2004].pack", "--parallel", "-T", originals.folder / "grid/head")
    assert "would be removed: 1005 " in run("gc", dataset, "--grace", 0, "--dry-run").stdout


def test_valkey_passwords_and_a_full_server(originals, tmp_path):
    need("valkey-server")
    with servers.Valkey(tmp_path) as server:
        run("copy", originals.folder / "grid", dataset := f"{server.url}/d")
        bare = f"redis://127.0.0.1:{server.port}/d"
        assert "NOAUTH" in run("info", bare, status=1).stderr
        run("info", bare, env={"REDISCLI_AUTH": server.password})
        message = run("info", bare.replace("//", "//:hunter2@"), status=1).stderr
        assert "refused" in message and "hunter2" not in message
        for words in (["build", dataset, originals.files["grid"][0]], ["subset", originals.folder / "grid", dataset]):
            message = run(*words, status=1).stderr
            assert f"'{bare}' exists" in message and server.password not in message
        server.command("CONFIG", "SET", "maxmemory", "1")
        assert "OOM" in run("define", dataset, "u", "-e", "t", status=1).stderr
        assert numbers(dataset) == [3, 2, 1] and answer(dataset, "grid") == originals.answers["grid"][1]


def check_conformance(*options):
    suites = ["events.toml", "grids.toml", "traps.toml"] if FULL else ["events.toml", "-k", "adl"]
    command = [*CHECK, *suites, *options]
    done = subprocess.run(command, env=environment(), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("place", ["sqlite", "s3", "redis"], indirect=True)
def test_conformance(shared, place):
    check_conformance("--dataset", place + "/{name}")


@pytest.mark.parametrize("way", ["direct", "nginx"])
def test_conformance_over_http(shared, way, tmp_path):
    (served := tmp_path / "served").mkdir()
    with contextlib.ExitStack() as stack:
        front = stack.enter_context(servers.Orthant(served))
        if way == "nginx":
            need("nginx")
            front = stack.enter_context(servers.caching_nginx(tmp_path, front, front))
        check_conformance("--dataset", f"{served}/{{name}}", "--read-from", front.url + "/{name}")
