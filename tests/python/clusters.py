"""Clusters for the tests and benchmarks: on loopback, or on a real Slurm in closed network namespaces."""

import contextlib
import json
import math
import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

from harness import BINARY, TIMEOUT_SECONDS, environment
from servers import Server, program


def wait_for(condition, what, pause=0.01):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(pause)
    return found


def assert_same(expected, actual, path="results"):
    """But for the rounding of sums."""
    if isinstance(expected, dict):
        assert expected.keys() == actual.keys(), path
        for key, value in expected.items():
            assert_same(value, actual[key], f"{path}.{key}")
    elif isinstance(expected, list):
        assert len(expected) == len(actual), path
        for i, pair in enumerate(zip(expected, actual, strict=True) if expected != actual else []):
            assert_same(*pair, f"{path}[{i}]")
    else:
        is_near = isinstance(expected, float) and math.isclose(expected, actual, rel_tol=1e-10, abs_tol=1e-12)
        assert expected == actual or is_near, f"{path}: {actual} is not {expected}"


def is_alive(pid):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False


class Cluster:
    """`prefix` goes before each command. The keys are kept in `folder`."""

    def __init__(self, folder, state=None, prefix=(), env=None):
        self.folder, self.state, self.prefix = Path(folder), state or Path(folder, "state"), list(prefix)
        self.env = {"XDG_STATE_HOME": str(self.folder / "keys"), "ORTHANT_CACHE_SIZE": "0", **(env or {})}
        self.processes, self.head = [], None

    def spawn(self, *args, **streams):
        command = list(map(str, [*self.prefix, BINARY, *args]))
        streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | streams
        self.processes.append(subprocess.Popen(command, env=environment(self.env), text=True, **streams))
        return self.processes[-1]

    @staticmethod
    def finish(process, status=0):
        """Its output and its messages."""
        out, messages = process.communicate(timeout=TIMEOUT_SECONDS)
        assert process.returncode == status, f"{process.args} exited {process.returncode}:\n{messages}"
        return out, messages

    def run(self, *args, status=0):
        return self.finish(self.spawn(*args), status)

    def ask(self, action, *args):
        return json.loads(self.run("cluster", action, self.state, *args, "--json")[0])

    def start(self, *options):
        nodes = self.ask("start", *options)["nodes"]
        self.is_started = True
        if isinstance(self.state, Path):
            self.head = json.loads((self.state / "cluster").read_bytes()[:-9]).get("process")
        return nodes

    def stop(self):
        self.run("cluster", "stop", self.state)
        self.is_started = False
        wait_for(lambda: not self.head or not is_alive(self.head), "the head to end")

    def nodes(self):
        return {node["name"]: node for node in self.ask("status")["nodes"] if "error" not in node}

    def begin(self, dataset, code, *options):
        """A query that is under way. Its output goes to a file, so that it never waits for a reader."""
        out = tempfile.TemporaryFile("w+")  # noqa: SIM115 (`answer` closes it)
        process = self.spawn("query", dataset, "-e", code, "--json", "--cluster", self.state, *options, stdout=out)
        process.out = out
        return process

    def answer(self, process):
        self.finish(process)
        with process.out as out:
            out.seek(0)
            return json.load(out)

    def query(self, dataset, code, *options):
        return self.answer(self.begin(dataset, code, *options))

    def begin_and_hold(self, dataset, code, *options, commits=2):
        """A query whose front end is suspended after some commits, and the name of its job."""
        before = set(self.state.glob("*.commit"))
        process = self.begin(dataset, code, *options)

        def enough():
            assert process.poll() is None, self.finish(process)
            return len(new := set(self.state.glob("*.commit")) - before) >= commits and new

        job = wait_for(enough, "commits", 0.005).pop().name.partition(".")[0]
        process.send_signal(signal.SIGSTOP)
        return process, job

    def job(self, name):
        return next(job for job in self.ask("jobs") if job["job"] == name)

    def committed_tasks(self, job):
        """The task of each outcome in the journal, as docs/reference/format.md describes it."""
        tasks = []
        for path in self.state.glob(f"{job}.*.commit"):
            data, at = path.read_bytes()[:-9], 0
            while at < len(data):
                numbers = []
                for _ in range(3):
                    end = next(i for i in range(at, len(data)) if data[i] < 0x80) + 1
                    numbers.append(sum((byte & 0x7F) << 7 * i for i, byte in enumerate(data[at:end])))
                    at = end
                tasks.append(numbers[0])
                at += numbers[2]
        return sorted(tasks)

    def __enter__(self):
        self.is_started = False
        return self

    def __exit__(self, *_):
        for process in self.processes:
            if process.poll() is None:
                process.kill()
                process.wait()
        try:
            if self.is_started:
                self.stop()
        finally:
            if self.head and is_alive(self.head):
                os.killpg(self.head, signal.SIGKILL)


class Slurm:
    """Four nodes, n1 to n4, each of which sees its own disk at `local`. See the script slurm-cluster."""

    SCRIPT, HEAD, NODES = Path(__file__).with_name("slurm-cluster"), "10.77.0.254", ("n1", "n2", "n3", "n4")

    @staticmethod
    def can_run():
        probe = ["unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc", "true"]
        has_programs = all(map(program, ["slurmd", "slurmctld", "salloc", "srun", "munged", "ip", "unshare"]))
        return has_programs and os.geteuid() == 0 and subprocess.run(probe, check=False).returncode == 0

    def __enter__(self):
        self.folder = Path(tempfile.mkdtemp(prefix="slurm-"))  # short, for the sake of its sockets
        self.local, self.prefix, self.servers = self.folder / "local", [self.SCRIPT, "exec", self.folder], []
        try:
            self.do("start")
        except BaseException:
            self.__exit__()
            raise
        return self

    def do(self, action, *args):
        subprocess.run([self.SCRIPT, action, self.folder, *args], check=True, stdout=subprocess.DEVNULL)

    def disk(self, node):
        return self.folder / "disks" / node

    def serve(self, folder):
        """The URL of an origin on the head."""
        server = Server([*self.prefix, BINARY, "serve", folder, "--bind", self.HEAD, "--port", 0], environment())
        self.servers.append(server)
        server.wait_until(lambda: server.output().endswith("/\n"))
        return server.output().split()[-1]

    def __exit__(self, *_):
        for server in self.servers:
            server.__exit__()
        self.do("stop")
        shutil.rmtree(self.folder)
