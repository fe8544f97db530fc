"""The reader of a build, as a job with a task for each file. Nodes read and convert; the front end passes their streams
on in order, so the dataset is the one that a build on one machine makes."""

import base64
import dataclasses
import functools
import os
import pickle
import select
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import pyarrow as pa

from .. import errors
from ..calls import Call
from ..environment import EnvironmentFaultError
from ..library import Handle, Listener, captured_bytes, checked, library
from ..readers.plan import plan
from ..readers.request import BadFileError, MismatchError, Request, UsageError
from ..readers.stream import Item, Table, write_item
from .exports import exports


class _OneFile(Table):
    """It leaves to the front end what depends on all the files."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        self.files_read, self.remarks = 0, dict[str, str]()

    def check_whole(self, files_read: int) -> None:
        self.files_read = files_read

    def tell_once(self, key: str, message: str) -> None:
        self.remarks.setdefault(key, message)


def _size_of(path: str) -> int | None:
    return os.path.getsize(path) if os.path.exists(path) else None


def run_task(pickled: bytes, number: int) -> bytes:
    request, sizes, _ = pickle.loads(base64.b64decode(pickled))
    friends = [[chain[number]] for chain in request.friends]
    own = dataclasses.replace(request, files=[request.files[number]], friends=friends, threads=1, matched=set())
    for (path,) in (own.files, *friends):
        if _size_of(path) != sizes[path]:  # the node's fault, so not for --skip-bad to pass over
            raise errors.StoreError(f"'{path}' is not here as it is at the front end")
    table, sink = _OneFile(own), pa.BufferOutputStream()
    with pa.CompressedOutputStream(sink, "zstd") as out:
        try:
            for item in table.items():
                write_item(out, *item)
        except (BadFileError, MismatchError, UsageError) as problem:
            kind = errors.UsageError if isinstance(problem, UsageError) else errors.DataError
            raise kind(str(problem)) from None
        except EnvironmentFaultError as fault:
            raise errors.StoreError(str(fault)) from None
    return pickle.dumps((sink.getvalue().to_pybytes(), table.files_read, own.matched, table.remarks))


def _absolute(path: str) -> str:
    return path if "://" in path else str(Path(path).absolute())


def _submit(request: Request, state: str, out: BinaryIO) -> Handle:
    """The job is named by the request and the files' sizes and times, so that the same command goes on with it."""
    if any(len(chain) != len(request.files) for chain in request.friends):
        raise UsageError("with --cluster, --friend needs one file for each input file")
    new = [number for number, path in enumerate(request.files) if path not in request.known]
    request.files, *request.friends = ([chain[n] for n in new] for chain in (request.files, *request.friends))
    sizes = {path: _size_of(path) for chain in (request.files, *request.friends) for path in chain}
    times = [os.path.getmtime(path) for path, size in sizes.items() if size is not None]
    pickled = base64.b64encode(pickle.dumps((request, sizes, times))).decode()
    call = Call("build", cluster=state, script_name=os.path.dirname(request.files[0]))
    listener = Listener(lambda _, message: write_item(out, {"message": message.decode(errors="replace")}, None))
    library().ort_options_on_message(call.options, listener, None)  # at once, since the job may be waiting
    job = Handle(exports().ort_private_map_free)
    hangup = select.poll()
    hangup.register(out, select.POLLHUP)

    def done() -> float:
        if hangup.poll(0):
            raise errors.Error("the command has gone")
        return call.done()

    with call:
        call.run(lambda: checked("ort_private_map", None, pickled, len(request.files), 1, call.options, job.out), done)
    return job


def _pass_on(job: Handle, request: Request, out: BinaryIO) -> Iterator[Item]:
    whole, all_read = Table(request), 0
    for task in range(len(request.files)):
        results = captured_bytes(functools.partial(checked, "ort_private_map_results", job, task))
        stream, files_read, matched, remarks = pickle.loads(results)
        shutil.copyfileobj(pa.CompressedInputStream(pa.BufferReader(stream), "zstd"), out, 1 << 20)
        all_read += files_read
        request.matched |= matched
        for key, message in remarks.items():
            whole.tell_once(key, message)
        yield from whole.message_items()
    exports().ort_private_map_discard(job)
    whole.check_whole(all_read)


def read_on_cluster(request: Request, state: str, out: BinaryIO) -> None:
    request.files, *request.friends = ([*map(_absolute, chain)] for chain in (request.files, *request.friends))
    for item in plan(request):
        write_item(out, *item)
    try:
        for item in _pass_on(_submit(request, state, out), request, out) if request.names else []:
            write_item(out, *item)
    except errors.Error as problem:
        raise (UsageError if isinstance(problem, errors.UsageError) else MismatchError)(str(problem)) from None
