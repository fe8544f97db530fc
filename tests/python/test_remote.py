"""Reading across a network: few requests, the cache, retries and mirrors."""

import functools
import http.server
import itertools
import random
import shutil
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from faulty_proxy import FaultyProxy
from harness import build, query, run
from servers import Orthant, caching_nginx, free_port
from store_fixtures import need
from versions import QUERIES, answer, flip

ROWS = 400_000
SCAN = "hist('h', a + c, (10, 0, 2))"
UNCACHED = {"ORTHANT_CACHE_SIZE": "0"}


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """1,563 leaves, of four columns of 3 MB each."""
    columns = dict(zip("abcd", np.random.default_rng(4).random((4, ROWS)), strict=True))
    return build(tmp_path_factory.mktemp("large"), {**columns, "i": np.arange(ROWS)}, "--leaf-size", 256)


@pytest.fixture(scope="module")
def server(large):
    with Orthant(large.parent) as started:
        yield started


@pytest.fixture(scope="module")
def local(large):
    return query(large, SCAN)


def cached_bytes(cache):
    return sum(path.stat().st_size for path in cache.glob("*/*"))


def test_a_scan_takes_few_requests_and_only_its_columns(server, local):
    with FaultyProxy(server.port) as proxy:
        remote = query(f"{proxy.url}/dataset", SCAN)
    scan = remote["scan"]
    assert remote["results"] == local["results"] and scan["bytes_read"] == local["scan"]["bytes_read"]
    assert scan["requests"] == len(proxy.requests) < 20
    assert scan["bytes_read"] <= scan["bytes_fetched"] < 1.1 * scan["bytes_read"]
    assert (local["scan"]["requests"], local["scan"]["bytes_fetched"]) == (0, 0)


def test_what_is_pruned_or_only_explained_is_not_fetched(server, cache):
    run("query", f"{server.url}/dataset", "-e", SCAN, "--explain")
    assert not list(cache.glob("*.pack"))
    scan = query(f"{server.url}/dataset", "if 1000 < i < 2000: " + SCAN, env=UNCACHED)["scan"]
    assert scan["bytes_fetched"] < 500_000


def test_requests_are_in_flight_together(server, local):
    """The proxy lets no read of a pack through until it holds three."""
    together, reads = threading.Barrier(3, timeout=20), itertools.count()

    def choose(_, __, path):
        if path.endswith(".pack") and next(reads) < 3:
            together.wait()

    with FaultyProxy(server.port, choose) as proxy:
        assert query(f"{proxy.url}/dataset", SCAN, "--threads", 1)["results"] == local["results"]
    assert not together.broken


@pytest.mark.parametrize("place", ["s3", "redis"], indirect=True)
def test_a_repeated_query_asks_only_for_the_head_and_sees_a_new_version(history, place):
    run("copy", f"{history.path}@1", dataset := f"{place}/d")
    for expected in (history.first, history.last):
        cold, warm = (query(dataset, QUERIES[history.kind]) for _ in range(2))
        assert cold["results"] == warm["results"] == expected
        assert warm["scan"]["requests"] == 1 < cold["scan"]["requests"] and warm["scan"]["bytes_fetched"] < 100
        run("copy", history.path, dataset)


def test_processes_share_a_cache_and_keep_to_its_size(server, large, cache):
    cache.mkdir(0o700)
    (cache / "mine.txt").write_text("mine")
    codes = [f"hist('h', {x} + {y}, (10, 0, 2))" for x, y in itertools.combinations("abcd", 2)]
    ask = functools.partial(query, f"{server.url}/dataset", env={"ORTHANT_CACHE_SIZE": "5M"})
    with ThreadPoolExecutor(6) as pool:
        assert [out["results"] for out in pool.map(ask, codes)] == [query(large, code)["results"] for code in codes]
    assert 1 << 20 < cached_bytes(cache) <= 5 << 20 and (cache / "mine.txt").exists()
    assert (
        "ORTHANT_CACHE_SIZE" in run("info", f"{server.url}/dataset", env={"ORTHANT_CACHE_SIZE": "x"}, status=2).stderr
    )


def test_a_damaged_cache_heals(server, local, cache):
    query(dataset := f"{server.url}/dataset", SCAN)
    for number, path in enumerate(sorted(cache.glob("*/*"))):
        path.write_bytes(bytes(path.stat().st_size * (number % 2)))
    assert query(dataset, SCAN)["results"] == local["results"]
    query(dataset, SCAN)
    assert query(dataset, SCAN)["scan"]["requests"] == 1


@pytest.mark.parametrize("fault", [503, "drop", "cut"])
def test_a_query_outlasts_failed_requests(server, local, fault):
    rng = random.Random(7)
    spoiled = {0, 2, *rng.sample(range(4, 14), 5)}
    with FaultyProxy(server.port, lambda number, *_: fault if number in spoiled else None) as proxy:
        assert query(f"{proxy.url}/dataset", SCAN)["results"] == local["results"]


def test_a_server_that_stays_down_is_named():
    dataset = f"http://127.0.0.1:{free_port()}/d"
    message = run("info", dataset.replace("//", "//me:hunter2@"), status=1).stderr
    assert "gave up after 8 tries" in message and dataset in message and "hunter2" not in message


def test_a_query_outlasts_the_death_of_a_mirror(server, large, local):
    with Orthant(large.parent) as doomed:
        reads = itertools.count()

        def choose(_, __, path):
            if path.endswith(".pack") and next(reads) == 1:
                doomed.kill()

        with FaultyProxy(doomed.port, choose) as proxy:
            assert query(f"{proxy.url}/dataset,{server.url}/dataset", SCAN)["results"] == local["results"]
        assert doomed.process.poll() is not None
        mirrors = f"{doomed.url}/dataset,{server.url}/dataset"
        assert query(mirrors, SCAN, env=UNCACHED)["results"] == local["results"]
        assert "one mirror at a time" in run("verify", mirrors, status=2).stderr


def test_a_damaged_mirror_is_named_or_passed_over(originals, tmp_path):
    for name in ("bad", "good"):
        shutil.copytree(originals.folder / "grid", tmp_path / name)
    first, second = (tmp_path / "bad").glob("*.pack")
    for at in range(0, first.stat().st_size, 50):
        flip(first, at)
    second.write_bytes(second.read_bytes()[:10])
    with Orthant(tmp_path) as server:
        assert ".pack' is damaged" in run("query", f"{server.url}/bad", "-e", QUERIES["grid"], status=1).stderr
        assert answer(f"{server.url}/bad,{server.url}/good", "grid") == originals.answers["grid"][1]
        assert first.name in run("verify", f"{server.url}/bad", status=1).stdout


def test_a_server_of_files_that_ignores_ranges_will_do(originals):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=originals.folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            assert answer(f"http://127.0.0.1:{server.server_port}/events", "events") == originals.answers["events"][1]
        finally:
            server.shutdown()


def test_https_checks_the_certificate(server, local, tmp_path):
    need("nginx")
    command = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run([*command.split(), "-keyout", "key", "-out", "cert"], cwd=tmp_path, check=True, capture_output=True)
    tls = "listen 127.0.0.1:8000 ssl http2; ssl_certificate cert; ssl_certificate_key key;"
    with caching_nginx(tmp_path, server, server, ("listen 127.0.0.1:8000;", tls)) as nginx:
        dataset = f"https://127.0.0.1:{nginx.port}/dataset"
        assert "certificate" in run("info", dataset, status=1).stderr
        assert query(dataset, SCAN, env={"CURL_CA_BUNDLE": str(tmp_path / "cert")})["results"] == local["results"]
