"""Layouts that are chosen for the queries that will run."""

import json
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from .calls import Call
from .capture import script_of
from .errors import UsageError
from .library import Handle, captured, checked
from .opened import Opened
from .scripts import Code

Query = Code | os.PathLike[str]
Workload = Query | Sequence[Query]


def anticipate(
    call: Call, workload: Workload, constants: Mapping[str, object] | None, is_column: Callable[[str], bool]
) -> None:
    grids: dict[str, Handle] = {}
    for query in workload if isinstance(workload, Sequence) and not isinstance(workload, str) else [workload]:
        is_file = isinstance(query, os.PathLike)
        code = Path(query).read_text(encoding="utf-8") if isinstance(query, os.PathLike) else query
        script = script_of(code, constants or {}, is_column)
        for name, grid in script.grids.items():
            if grids.setdefault(name, grid) is not grid:
                raise UsageError(f"the queries of a workload have different grids called '{name}'")
        title = query if is_file else getattr(query, "__name__", None)
        call.set(set=script.settings, script_name=title, workload=script.text)
    call.join(grids)


def sort_text(key: Code | None, constants: Mapping[str, object] | None, is_column: Callable[[str], bool]) -> str | None:
    """The dataset records the script, so its constants become its first lines."""
    if key is None:
        return None
    script = script_of(key, constants or {}, is_column)
    return "\n".join([*script.settings, script.text])


def reorganize(
    dataset: Opened,
    workload: Workload,
    constants: Mapping[str, object] | None,
    options: Mapping[str, object],
    sort_by: Code | None,
) -> dict[str, Any]:
    """Gives the forecast, which is empty without a workload."""
    known = "device leaf_size leaf_shape scheme order spread criterion pack_size pack_columns memory threads explain"
    if unknown := sorted(options.keys() - known.split()):
        raise UsageError(f"{unknown[0]}= is no option of reorganize; a query's own go in constants=")
    if constants and not workload and sort_by is None:
        raise UsageError("constants= are for workload= and sort_by=, and neither is given")
    call = Call("reorganize", dataset.handle, script=None, **options)
    call.set(sort_by=sort_text(sort_by, constants, lambda name: name in dataset.readable_names))
    anticipate(call, workload, constants, lambda name: name in dataset.readable_names)
    with call:
        text = call.run(
            lambda: captured(lambda file: checked("ort_dataset_reorganize", dataset.handle, call.options, file))
        )
    return dict(json.loads(text or "{}"))
