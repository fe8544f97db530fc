"""New datasets: from files, from memory, and from other grids."""

import glob
import json
import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from .arguments import Columns, Location, column_list, dataset_location, location_text, option_texts
from .calls import Call
from .capture import script_of
from .dataset import Dataset
from .errors import UsageError
from .input_files import build_from_files, build_from_xarray
from .keywords import check_constants, check_for_abstract, check_for_build
from .layouts import Workload, anticipate, sort_text
from .scripts import Code, is_numpy

Files = Location | Sequence[Location]


def _is_files(source: object) -> bool:
    items = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(item, str | os.PathLike) for item in items)


def _paths(files: Files) -> list[str]:
    """As a shell would: a glob that matches nothing stays, for the engine to name."""
    given = [location_text(file) for file in ([files] if isinstance(files, str | os.PathLike) else files)]
    return [path for text in given for path in ([] if os.path.exists(text) else sorted(glob.glob(text))) or [text]]


def _label_text(name: str, value: Any) -> str:
    return f"{name}={json.dumps(value.item() if is_numpy(value) else value)}"


def build(
    location: Location,
    source: Any,
    *,
    append: bool = False,
    replace: bool = False,
    columns: Columns = None,
    labels: Mapping[str, bool | int | float | str] | None = None,
    friends: Sequence[Files] = (),
    abstracts: Mapping[str, Mapping[str, object]] | None = None,
    workload: Workload = (),
    sort_by: Code | None = None,
    constants: Mapping[str, object] | None = None,
    **options: object,
) -> Dataset:
    """Makes a dataset, or adds to one.

    ``source`` is files (a path, a glob or a list of them), an awkward array, an Arrow table or stream, a pandas frame,
    a dict of columns, or an xarray Dataset. ``abstracts`` has the options of ``Dataset.abstract`` for each name.
    ``workload``, ``sort_by`` and ``constants`` are as for ``Dataset.reorganize``.
    The other options are those of ``orthant build``, as in ``leaf_size=1000`` or ``repeat=True``.
    """
    target, patterns = dataset_location(location), column_list(columns)
    check_for_build(options)
    if constants and not workload and sort_by is None:
        raise UsageError("constants= are for workload= and sort_by=, and neither is given")
    options = option_texts(options)
    label_texts = [_label_text(*label) for label in (labels or {}).items()]
    call = Call("build", script=None, append=append, replace=replace, columns=patterns, label=label_texts, **options)
    call.set(sort_by=sort_text(sort_by, constants, lambda _: False))
    anticipate(call, workload, constants, lambda _: False)
    for chain in map(_paths, [friends] if isinstance(friends, str | os.PathLike) else friends):
        call.set(friend=chain[:1], friend_file=chain[1:])
    for name, definition in (abstracts or {}).items():
        check_for_abstract(definition)
        call.set(abstract=name, **option_texts(definition))
    xarray = sys.modules.get("xarray")
    if _is_files(source):
        build_from_files(call, target, _paths(source))
    elif xarray and isinstance(source, xarray.Dataset | xarray.DataArray):
        if getattr(source, "name", "") is None and isinstance(source, xarray.DataArray):
            raise UsageError("the DataArray needs a name: give it one with .rename('tas')")
        build_from_xarray(call, target, source)
    else:
        from .tables import store_table

        if unfit := sorted(
            options.keys() - {"leaf_size", "pack_size", "pack_columns", "device", "memory", "threads", "repeat"}
        ) or (["friends"] if friends else []):
            raise UsageError(f"{unfit[0]}= does not apply to events in memory")
        store_table(call, target, source, patterns, labels or {}, append=append)
    return Dataset(target)


def composite(
    out: Location,
    name: str,
    script: Code,
    /,
    *,
    replace: bool = False,
    cluster: Location | None = None,
    **grids: object,
) -> Dataset:
    """A new dataset with one variable, computed from the named grids over the union of their domains."""
    dimensions = {name for grid in grids.values() if isinstance(grid, Dataset) for name in grid.sizes}
    made = script_of(script, grids, dimensions.__contains__)
    check_constants({name: value for name, value in grids.items() if not isinstance(value, Dataset)}, made)
    made.grids = {
        name: grid.__opened__().handle for name, grid in grids.items() if isinstance(grid, Dataset)
    } | made.grids
    call = Call("composite", script=made, replace=replace, cluster=cluster and location_text(cluster))
    call.once("ort_dataset_composite", dataset_location(out), name, made.text, call.options)
    return Dataset(out)
