"""``Dataset.map`` as a job, and going on with a job."""

import base64
import contextlib
import ctypes
import functools
import itertools
import pickle
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ..arguments import Columns, Location, column_list, location_text
from ..calls import Call, warn
from ..errors import UsageError
from ..library import Handle, captured_bytes, checked, library
from ..messages import Note
from ..opened import Opened
from ..queries import choosing
from ..results import Results
from ..scripts import Code
from .exports import exports

Merge = Callable[[Any, Any], Any] | None


def run_task(task: ctypes.c_void_p, order: Note) -> bytes:
    """The pickled values of its batches, or nothing if it has no events."""
    import cloudpickle

    from ..batches import event_batches, grid_slabs

    function, columns, merge = pickle.loads(base64.b64decode(exports().ort_private_task_function(task)))
    borrowed = Handle(lambda _: None, exports().ort_private_task_dataset(task))  # the task closes it
    with contextlib.closing(Opened(borrowed, "of the task")) as dataset:
        if dataset.is_grid:
            grid, dimension, _ = grid_slabs(dataset, columns)
            steps = slice(order["start"][0], order["start"][0] + order["size"][0])
            values = [function((grid.isel({dimension: steps}) if dimension else grid).load())]
        else:
            call = Call("read", dataset.handle, columns=column_list(columns))
            exports().ort_private_task_choose(task, call.options)
            batches = event_batches(dataset, call, columns)
            try:
                values = [function(events) for events in batches if len(events)]
            finally:
                batches.close()
    if merge and values:
        values = [functools.reduce(merge, values)]
    return bytes(cloudpickle.dumps(values)) if values else b""


def _values(job: Handle) -> Iterator[Any]:
    for task in range(exports().ort_private_map_tasks(job)):
        if results := captured_bytes(functools.partial(checked, "ort_private_map_results", job, task)):
            yield from pickle.loads(results)


def _merged_or(job: Handle, merge: Merge, otherwise: Callable[[], Any]) -> Any:
    from ..batches import merge_all

    values = _values(job)
    first = list(itertools.islice(values, 1))
    return merge_all(itertools.chain(first, values), merge) if first else otherwise()


def map_on_cluster(
    dataset: Opened,
    function: Callable[[Any], Any],
    columns: Columns,
    where: Code | None,
    merge: Merge,
    cluster: Location,
    constants: Mapping[str, object],
) -> Any:
    import cloudpickle

    from ..batches import grid_slabs, merge_all, read_batches

    length = step = 1
    read_batches(dataset, columns, where, constants)  # it refuses what is not for this kind of dataset
    if dataset.is_grid:
        grid, dimension, step = grid_slabs(dataset, columns)
        length = grid.sizes[dimension] if dimension else 1
    try:
        pickled = base64.b64encode(cloudpickle.dumps((function, columns, merge))).decode()
    except (TypeError, pickle.PicklingError) as problem:
        raise UsageError(f"the function cannot be sent to the cluster: {problem}") from None
    call, job = choosing(dataset, "map", columns, where, constants), Handle(exports().ort_private_map_free)
    call.set(cluster=location_text(cluster))
    call.once("ort_private_map", dataset.handle, pickled, length, step, call.options, job.out)
    return _merged_or(job, merge, lambda: merge_all(map(function, read_batches(dataset, columns, "False", {})), merge))


def resume(cluster: Location, job: str, partial: bool) -> Any:
    results, mapped = Handle(library().ort_results_free), Handle(exports().ort_private_map_free)
    call = Call("resume", cluster=location_text(cluster), partial=partial)
    call.once("ort_private_resume", job, call.options, results.out, mapped.out)
    if not (pickled := exports().ort_private_map_function(mapped)):
        return Results(results)
    if (share := exports().ort_private_map_share(mapped)) < 1:
        warn(f"the results are partial: they cover {share:.1%} of the job's rows")
    return _merged_or(mapped, pickle.loads(base64.b64decode(pickled))[2], lambda: None)
