"""All the results of one query."""

from __future__ import annotations

import functools
import json
import os
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any

from .arguments import location_text
from .calls import Call
from .display import results_html
from .errors import UsageError
from .library import ArrowArray, ArrowSchema, Handle, captured, checked, declare, library
from .locators import Locators, open_or_warn
from .opened import Queried
from .result import Result, result_of

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from .groups import ResultBatch

TABLES = (".parquet", ".root", ".csv")
COSTS = ("seconds", "bytes_read", "bytes_fetched", "requests", "packs_recalled", "leaves_read", "leaves_total")
COSTS_OF_JOBS = ("tasks", "tasks_rerun", "bytes_local", "bytes_peer", "bytes_origin")


def added_scans(scans: list[dict[str, Any]]) -> dict[str, Any]:
    costs = [cost for cost in (*COSTS, *COSTS_OF_JOBS) if cost in scans[0]]
    return scans[0] | {cost: sum(scan.get(cost, 0) for scan in scans) for cost in costs}


def _batch_of(result: Result) -> ResultBatch:
    from .groups import ResultBatch

    return ResultBatch(result.to_arrow())


class Results(Mapping[str, Result]):
    """The results of one query by name, in the query's order. Printing them gives what the command prints."""

    def __init__(self, handle: Handle, queried: Queried | None = None) -> None:
        self._handle = handle
        self._grid = queried if queried and queried.pin.is_grid else None
        count = library().ort_results_count(handle)
        self._numbers = {library().ort_results_name(handle, i).decode(): i for i in range(count)}
        self._loaded: dict[str, Result] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._numbers)

    def __len__(self) -> int:
        return len(self._numbers)

    def __contains__(self, name: object) -> bool:
        return name in self._numbers

    def __getitem__(self, name: str) -> Result:
        if name not in self._numbers:
            raise KeyError(f"there is no result {name!r}, only: {', '.join(self)}")
        if name not in self._loaded:
            self._loaded[name] = self._load(name)
        return self._loaded[name]

    def _load(self, name: str) -> Result:
        import pyarrow as pa

        from .groups import ResultBatch

        schema, array = ArrowSchema(), ArrowArray()
        checked("ort_results_get", self._handle, self._numbers[name], schema.address, array.address)
        batch = pa.RecordBatch._import_from_c(array.address, schema.address)
        if self._grid and (own := ResultBatch(batch)).dimensions:
            return result_of(batch, Locators.of(self._grid, list(own.dimensions), own.note.get("references")))
        return result_of(batch)

    def __reduce__(self) -> tuple[Any, ...]:
        return CopiedResults, (dict(self), self.scan, {form: self._written(form) for form in ("text", "json")})

    def __add__(self, other: Results) -> Results:
        """Adds each result to that of the same name."""
        if not isinstance(other, Results):
            return NotImplemented
        if list(self) != list(other):
            raise UsageError(f"cannot add the results of different queries: {self!r} and {other!r}")
        return CopiedResults(
            {name: self[name] + other[name] for name in self}, added_scans([self.scan, other.scan]), {}
        )

    def __radd__(self, other: int) -> Results:
        """``sum`` starts from 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    @property
    def lossy(self) -> dict[str, float]:
        """The lossy variables that they rest on, each with its largest error."""
        from .groups import largest_errors

        return largest_errors(result.lossy for result in self.values())

    def _written(self, form: str) -> str:
        return captured(lambda file: getattr(library(), f"ort_results_write_{form}")(self._handle, file))

    @functools.cached_property
    def scan(self) -> dict[str, Any]:
        """What the query cost: ``seconds``, ``bytes_read``, ``bytes_fetched``, ``requests``, ``leaves_read``,
        ``leaves_total``, ``packs_recalled``, ``threads``, ``isa``."""
        return dict(json.loads(self._written("scan_json"))["scan"])

    def to_json(self) -> str:
        """What ``orthant query --json`` prints."""
        return self._written("json")

    def save(self, out: str | os.PathLike[str], *, replace: bool = False) -> None:
        """Writes them to a dataset, or to a .nc, .zarr, .parquet, .root or .csv file."""
        target = location_text(out)
        is_map = (
            not target.lower().endswith(TABLES)
            and self._grid
            and any(_batch_of(own).dimensions for own in self.values())
        )
        grid = open_or_warn(self._grid) if self._grid and is_map else None
        call = Call("save", replace=replace)
        call.join({"row": grid.handle} if grid else {})
        call.once("ort_results_write", self._handle, target, call.options)

    def _check_output(self, out: str) -> None:
        """Fails if ``out`` would touch what the query has read."""
        declare(library(), {"ort_private_results_check_output": "ps"}, {})
        checked("ort_private_results_check_output", self._handle, location_text(out))

    def cut_flow(self, first: str) -> pd.DataFrame:
        """A row for each step from the count ``first`` on. The efficiencies are of ``sumw``."""
        import pandas as pd

        names, steps = list(self), [self[first]]
        if steps[0].type != "count" or steps[0].by:
            raise UsageError(f"a cut-flow starts at a count without by=, which {first!r} is not")
        while following := _batch_of(steps[-1]).note.get("next_cut"):
            steps.append(self[names[following]])
        fields = ("count", "sumw", "sumw2")
        rows = [{name: step[name if name in step.fields else "count"] for name in fields} for step in steps]
        frame = pd.DataFrame(rows, pd.Index([step.name for step in steps], name="cut"))
        frame["relative"] = frame["sumw"] / frame["sumw"].shift(fill_value=frame["sumw"].iloc[0])
        frame["cumulative"] = frame["sumw"] / frame["sumw"].iloc[0]
        return frame

    def plot(self) -> Figure:
        """A figure with a panel for each result that can be drawn."""
        from matplotlib import pyplot

        from .plotting import draw_all

        figure = pyplot.figure(layout="constrained")
        try:
            draw_all(figure, list(map(_batch_of, self.values())))
        except UsageError:
            pyplot.close(figure)
            raise
        return figure

    def __str__(self) -> str:
        return self._written("text")

    def __repr__(self) -> str:
        return f"<orthant.Results: {', '.join(map(repr, self))}>"

    def _repr_html_(self) -> str:
        return results_html(list(map(_batch_of, self.values())), self.scan, self.lossy)


class CopiedResults(Results):
    """Results that were pickled or added, and so are not the engine's. A sum has no ``texts``."""

    def __init__(self, results: dict[str, Result], scan: dict[str, Any], texts: dict[str, str]) -> None:
        self._numbers, self._loaded = dict.fromkeys(results, 0), results
        self.scan, self._texts = scan, texts

    def __reduce__(self) -> tuple[Any, ...]:
        return CopiedResults, (self._loaded, self.scan, self._texts)

    def to_json(self) -> str:
        if "json" not in self._texts:
            raise UsageError("a sum of results has no JSON; convert each one with to_pandas() or to_arrow()")
        return self._texts["json"]

    def _check_output(self, out: str) -> None:
        raise UsageError(
            "results that were pickled or added cannot be saved together; "
            "write each one through to_xarray(), to_pandas() or to_hist()"
        )

    def save(self, out: str | os.PathLike[str], *, replace: bool = False) -> None:
        self._check_output(os.fsdecode(out))

    def __str__(self) -> str:
        return self._texts.get("text") or "\n".join(map(repr, self.values()))
