"""The child process of ``orthant build``: a request on standard input, messages on standard output."""

import ctypes
import gc
import signal
import sys
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa

from ..environment import environment_fault, require
from ..messages import BAD_DATA, INVALID, failure, fault_failure, private_output
from .plan import plan
from .request import BadFileError, MismatchError, Request, UsageError, read_request
from .stream import Item, Table, write_item
from .survey import Survey

BATCHES_AHEAD_IN_PLACE = 6
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # glibc's


class _WithoutPandas:
    """pyarrow would spend 0.2 s on importing it, only to ask whether our arrays are pandas'."""

    def find_spec(self, name: str, *_: object) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name, name=name)


def _trade_memory_for_speed() -> None:
    """A query waits, and has no --memory to keep to: freed arrays are used again, and not mapped afresh."""
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
    libc.mallopt(M_TRIM_THRESHOLD, 256 << 20)
    gc.set_threshold(100_000)


def _answers(request: Request) -> Iterator[Item]:
    kept_open = {}
    pa.set_cpu_count(request.threads)
    yield from plan(request)
    if request.survey:
        survey = Survey(request)
        yield from survey.items()
        yield {"waiting": True}, None
        # The open files know this request, so the next one takes its place.
        vars(request).update(vars(read_request()))
        kept_open = survey.kept_open
        if request.files:
            yield from plan(request)
    if request.names:
        yield from Table(request, kept_open).items()


def main() -> None:
    sys.meta_path.insert(0, _WithoutPandas())
    require("pyarrow")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # end quietly when the command has gone
    with private_output() as out, ThreadPoolExecutor(1) as reader:
        try:
            request = read_request()
            if request.cluster:
                from ..cluster.builds import read_on_cluster

                read_on_cluster(request, request.cluster, out)
                return
            items, in_place = _answers(request), request.survey or bool(request.exact)
            if in_place:
                _trade_memory_for_speed()
            coming = deque(reader.submit(next, items, None) for _ in range(BATCHES_AHEAD_IN_PLACE if in_place else 1))
            while item := coming.popleft().result():
                coming.append(reader.submit(next, items, None))  # read on while the engine takes this one
                write_item(out, *item)
        except (BadFileError, MismatchError) as error:
            write_item(out, failure(str(error), BAD_DATA), None)
        except UsageError as error:
            write_item(out, failure(str(error), INVALID), None)
        except Exception as error:
            if not (fault := environment_fault(error)):
                raise
            write_item(out, fault_failure(fault), None)


if __name__ == "__main__":
    main()
