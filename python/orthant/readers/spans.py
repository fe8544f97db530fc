"""Turns a span of rows that can only be read a whole column at a time into batches.

ROOT compresses a column in baskets or clusters, which may together be far larger than ``--memory``. Such a
span goes through a temporary file, so that each is decompressed once and few are in memory at a time.
"""

import tempfile
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import pyarrow as pa

from ..environment import EnvironmentFaultError
from .request import Request
from .source import make_batch

MOST_BATCHES_HELD = 4
MEMORY_PER_THREAD = 256 << 20


@dataclass
class Span:
    """``read`` is called once for each name, on any thread, and gives None for a column that is left out."""

    rows: int
    size: int  # roughly, in bytes
    names: list[str]
    read: Callable[[str], pa.Array | None]


def _batch(names: list[str], arrays: list[pa.Array | None], rows: int) -> pa.RecordBatch:
    named = zip(names, arrays, strict=True)
    return make_batch([(pa.field(name, array.type), array) for name, array in named if array is not None], rows)


class _Scratch:
    """Arrays in a file that has no name, so that no way of ending leaves it behind."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self.file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115 (the caller closes it)

    def put(self, array: pa.Array) -> Callable[[], pa.Array]:
        batch = pa.record_batch({"": array})
        schema, data = batch.schema, batch.serialize()
        size = data.size
        with self._lock:
            start = self.file.tell()
            try:
                while data.size:
                    data = data.slice(self.file.write(data))
            except OSError as error:
                raise EnvironmentFaultError(
                    f"cannot write a temporary file in '{tempfile.gettempdir()}': {error.strerror}; "
                    "choose another place with TMPDIR, or raise --memory"
                ) from error

        def get() -> pa.Array:
            self.file.seek(start)
            return pa.ipc.read_record_batch(pa.py_buffer(self.file.read(size)), schema).column(0)

        return get


def span_batches(span: Span, request: Request) -> Iterator[pa.RecordBatch]:
    """At least one batch."""
    step = max(1, request.batch_bytes * span.rows // max(span.size, 1))
    starts = range(0, max(span.rows, 1), step)
    threads = max(1, min(request.threads, request.memory // MEMORY_PER_THREAD))
    if span.size <= request.memory // 16 or len(starts) <= MOST_BATCHES_HELD:
        with ThreadPoolExecutor(threads) as pool:
            whole = _batch(span.names, list(pool.map(span.read, span.names)), span.rows)
        yield from (whole.slice(start, min(step, span.rows - start)) for start in starts)
        return

    def set_aside(name: str) -> list[Callable[[], pa.Array]] | None:
        array = span.read(name)
        return None if array is None else [scratch.put(array.slice(start, step)) for start in starts]

    scratch = _Scratch()
    with scratch.file:
        with ThreadPoolExecutor(threads) as pool:
            columns = list(pool.map(set_aside, span.names))
        for number, start in enumerate(starts):
            arrays = [pieces[number]() if pieces else None for pieces in columns]
            yield _batch(span.names, arrays, min(step, span.rows - start))
