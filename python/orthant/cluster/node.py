"""What runs in a Dask worker, whoever started that: its node, and the tasks."""

import asyncio
import ctypes
import itertools
import json
import os
import socket
import sys
import threading
import time
import traceback
from collections import OrderedDict
from typing import Any

from .. import __version__
from ..errors import ConflictError, Error, status_of
from ..library import Handle, captured, captured_bytes, checked
from ..messages import BAD_DATA, Note
from .exports import exports

# A coordinator that is killed never says that its job is over. So past that many, those that are idle are forgotten.
KEPT_JOBS, IDLE_SECONDS = 32, 600


class Job:
    def __init__(self, node: "Node", request: bytes, threads: int) -> None:
        self.node, self.request, self.last_use = node, request, time.monotonic()
        self._mark = (ctypes.c_uint64 * 2)()
        self.readers = Handle(exports().ort_private_readers_close)
        python = os.environ.get("ORTHANT_PYTHON") or sys.executable
        checked("ort_private_readers_open", python, threads, self.readers.out)

    def report(self) -> bytes:
        return captured_bytes(lambda file: checked("ort_private_node_report", self.node.handle, self._mark, file))


class Node:
    """Workers on one machine each take the first numbered folder of the cache that is free."""

    def __init__(self, settings: Note, host: str) -> None:
        self.handle = Handle(exports().ort_private_node_close)
        cache = os.path.expanduser(os.path.expandvars(settings["cache"]))
        if not os.path.isabs(cache):
            raise Error(f"the cache '{cache}' is no absolute path on {socket.gethostname()}")
        os.makedirs(cache, exist_ok=True)
        for number in itertools.count():
            self.name, folder = f"{socket.gethostname()}/{number}", os.path.join(cache, str(number))
            try:
                checked(
                    "ort_private_node_open", folder, settings["cache_size"], host, settings["token"], self.handle.out
                )
                return
            except ConflictError:
                continue


_lock = threading.Lock()
_nodes: dict[str, Node] = {}
_jobs: OrderedDict[str, Job] = OrderedDict()


def node_for(settings: Note, host: str) -> Node:
    if settings["release"] != __version__:
        raise Error(f"it runs Orthant {__version__}, and the front end {settings['release']}")
    with _lock:
        if settings["id"] not in _nodes:
            _nodes[settings["id"]] = Node(settings, host)
        return _nodes[settings["id"]]


async def describe(settings: Note, dask_worker: Any) -> Note:
    node = await asyncio.to_thread(node_for, settings, dask_worker.ip)
    facts = json.loads(captured(lambda file: exports().ort_private_node_describe(node.handle, file)))
    return {"name": node.name, "threads": dask_worker.state.nthreads, "process": os.getpid(), **facts}


async def greet(settings: Note, turn: str, request: bytes, dask_worker: Any) -> tuple[Note, bytes]:
    """A job's request comes once, and not with each task."""
    facts = await describe(settings, dask_worker)
    job = Job(_nodes[settings["id"]], request, facts["threads"])
    with _lock:
        _jobs[turn] = job
        while len(_jobs) > KEPT_JOBS and job.last_use - next(iter(_jobs.values())).last_use > IDLE_SECONDS:
            _jobs.popitem(last=False)
    return facts, job.report()


def forget(turn: str) -> None:
    with _lock:
        _jobs.pop(turn, None)


def close(settings: Note) -> None:
    """The disk is let go when its last task ends."""
    with _lock:
        node = _nodes.pop(settings["id"], None)
        for turn in [turn for turn, job in _jobs.items() if job.node is node]:
            del _jobs[turn]


def _run_python(task: ctypes.c_void_p, pickled: bytes, order: Note) -> bytes:
    if exports().ort_private_task_dataset(task):
        from . import maps

        return maps.run_task(task, order)
    from . import builds

    return builds.run_task(pickled, order["start"][0])


def _outcome(job: Job, order: Note) -> tuple[Note, bytes]:
    task, results = ctypes.c_void_p(), b""
    try:
        arguments = (job.request, len(job.request), json.dumps(order), ctypes.byref(task))
        checked("ort_private_task_begin", job.node.handle, *arguments)
        if pickled := exports().ort_private_task_function(task):
            try:
                results = _run_python(task, pickled, order)
            except Error:
                raise
            except BaseException:
                return {"status": BAD_DATA, "message": traceback.format_exc(-3).strip()[-1800:]}, b""
        finishing = (task, job.readers, results, len(results))
        return {}, captured_bytes(lambda file: checked("ort_private_task_finish", *finishing, file))
    except (Error, MemoryError, OSError) as problem:
        status = status_of(problem)
        return {"status": status, "message": str(problem), "final": status <= BAD_DATA}, b""
    finally:
        exports().ort_private_task_end(task)


def run(turn: str, order: Note) -> tuple[Note, bytes, bytes] | None:
    """How a task ended, its outcome, and what has changed on the disk. None if the job has been forgotten."""
    with _lock:
        if not (job := _jobs.get(turn)):
            return None
        _jobs.move_to_end(turn)
        job.last_use = time.monotonic()
    return (*_outcome(job, order), job.report())
