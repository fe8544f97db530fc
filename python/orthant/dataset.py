"""An open dataset."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self

from .arguments import Columns, Location, column_list, dataset_location, location_text, option_texts, place_text
from .calls import Call
from .display import dataset_html, dataset_title
from .errors import ConflictError, UsageError
from .keywords import check_for_abstract
from .layouts import Workload, reorganize
from .library import Handle, library
from .opened import Opened, Pin, open_location, open_pinned
from .queries import Abstracts, Watcher, choosing, run, script_for
from .result import Result
from .results import Results
from .scripts import Code

if TYPE_CHECKING:
    import awkward as ak
    import xarray as xr
    from matplotlib.axes import Axes


def open(location: Location | Sequence[Location], tree: str | None = None) -> Dataset:
    """Opens a dataset: a directory, ``sqlite:FILE/NAME`` or a URL; ``LOCATION@3`` is an earlier version.

    It also takes ROOT, Parquet and NetCDF files, as a path, a glob or a list. Their columns go into a cache when they
    are first read. ``tree`` is the table in ROOT files.
    """
    return Dataset(location, tree)


def resume(cluster: Location, job: str, *, partial: bool = False) -> Any:
    """Goes on with a query or a map on a cluster, and gives what that would have given.

    With ``partial`` it runs nothing, and gives what has committed.
    """
    from .cluster import maps

    return maps.resume(cluster, job, partial)


class Dataset:
    """One version of an event table or a grid. Threads may share it, and take turns."""

    def __init__(self, location: Location | Sequence[Location], tree: str | None = None) -> None:
        self._opened = open_location(location, tree)
        self.location = self._opened.location

    def __opened__(self) -> Opened:
        return self._opened

    def close(self) -> None:
        self._opened.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *problem: object) -> None:
        self.close()

    def __getstate__(self) -> Pin:
        return self._opened.pin

    def __setstate__(self, pin: Pin) -> None:
        self._opened, self.location = open_pinned(pin), pin.location

    @property
    def info(self) -> dict[str, Any]:
        """What ``orthant info --json`` prints."""
        return self._opened.info

    @property
    def is_grid(self) -> bool:
        return self._opened.is_grid

    @property
    def columns(self) -> list[str]:
        """The names of the columns, or of a grid's variables."""
        return self._opened.columns

    @property
    def sizes(self) -> dict[str, int]:
        """The length of each dimension. Events have one, ``row``."""
        return self._opened.sizes

    def query(
        self,
        query: Code,
        /,
        *,
        remember: bool = False,
        abstracts: Abstracts | None = None,
        cluster: Location | None = None,
        watch: Watcher | None = None,
        **constants: object,
    ) -> Results:
        """Runs the body of a loop over the rows, given as text or as a function.

        A constant may also be a helper function, or another grid to join. With ``remember``, later queries skip the
        leaves that fail its conditions. ``abstracts`` are made from what it reads; each name has the options of
        ``abstract``. ``cluster`` is the STATE of one to run on; ``watch`` is then called about once a second with the
        histograms and summaries so far. Without a cluster it is called once, with the results.
        """
        script = script_for(self._opened, query, constants)
        results = run(
            self._opened,
            script,
            watch=watch,
            abstracts=abstracts,
            remember=remember,
            cluster=cluster and location_text(cluster),
        )
        if watch and not cluster:
            watch(results)
        return results

    def estimate(
        self, query: Code, /, tolerance: float | None = None, *, watch: Watcher | None = None, **constants: object
    ) -> Results:
        """Answers from the abstracts alone, or reads until the ``bounds`` are within ``tolerance``, relatively.

        ``watch`` is called with each answer on the way, the last included.
        """
        script = script_for(self._opened, query, constants)
        results = run(self._opened, script, "estimate", watch, approximate=tolerance is None, tolerance=tolerance)
        if watch:
            watch(results)
        return results

    def explain(self, query: Code, /, **constants: object) -> str:
        """The plan of a query, and the most that it would read."""
        return str(run(self._opened, script_for(self._opened, query, constants), explain=True))

    def subset(
        self,
        out: Location,
        /,
        where: Code | None = None,
        columns: Columns = None,
        *,
        replace: bool = False,
        cluster: Location | None = None,
        **constants: object,
    ) -> Dataset:
        """A new dataset of the events in which ``where`` holds, or of the box around such cells."""
        self.export(dataset_location(out), where, columns, replace=replace, cluster=cluster, **constants)
        return Dataset(out)

    def export(
        self,
        out: Location,
        /,
        where: Code | None = None,
        columns: Columns = None,
        *,
        replace: bool = False,
        cluster: Location | None = None,
        **constants: object,
    ) -> None:
        """Writes a subset to a .nc, .zarr, .parquet, .root or .csv file."""
        call = choosing(self._opened, "subset", columns, where, constants)
        call.set(replace=replace, cluster=cluster and location_text(cluster))
        call.once("ort_dataset_subset", self._opened.handle, location_text(out), call.options)

    def define(
        self,
        name: str,
        value: Code,
        /,
        columns: Columns = None,
        *,
        out: Location | None = None,
        replace: bool = False,
        cluster: Location | None = None,
        **constants: object,
    ) -> Dataset:
        """Adds a column or a variable, and gives the new version; with ``out``, a new dataset.

        ``value`` is a script for the engine, as text or as a function. With ``columns`` it is instead any Python
        function, which is given batches of those columns, as by ``map``, and returns a value for each row.
        """
        try:
            if columns is not None:
                if not callable(value) or out is not None or cluster or constants:
                    raise UsageError(
                        "with columns=, define takes a Python function, and neither out= nor cluster= nor constants"
                    )
                from .batches import define_from_batches

                define_from_batches(self._opened, name, value, columns, replace)
            else:
                script = script_for(self._opened, value, constants)
                call = Call(
                    "define", self._opened.handle, script=script, replace=replace, out=out and dataset_location(out)
                )
                call.set(cluster=cluster and location_text(cluster))
                call.once("ort_dataset_define", self._opened.handle, name, script.text, call.options)
        except ConflictError as conflict:
            if out is None and (newest := Dataset(self.location).info["version"]) != self.info["version"]:
                conflict.add_note(
                    f"This Dataset shows version {self.info['version']}, and there is a version {newest}: "
                    "go on from the one that define() returned, or open it again."
                )
            raise
        return Dataset(out or self.location)

    def abstract(
        self, name: str, /, columns: Columns = None, *, replace: bool = False, drop: bool = False, **options: object
    ) -> Dataset:
        """Makes a named abstract, or drops one, and gives the new version. ``open_abstract`` opens it.

        The options are those of ``orthant abstract``, as in ``reduce={"time": "month"}`` or ``pyramid=True``.
        """
        check_for_abstract(options, "cluster", "memory", "threads")
        call = Call("abstract", self._opened.handle, columns=column_list(columns), replace=replace, drop=drop)
        call.set(**option_texts(options))
        call.once("ort_dataset_abstract", self._opened.handle, name, call.options)
        return Dataset(self.location)

    def classify(
        self,
        name: str,
        score: Code,
        /,
        columns: Columns = None,
        *,
        halo: Mapping[str, int] | None = None,
        block: Mapping[str, int] | None = None,
        copy: str | None = None,
        replace: bool = False,
        cluster: Location | None = None,
        **constants: object,
    ) -> Dataset:
        """Keeps the connected regions of the cells that score above 0, for ``find``, and gives the new version.

        ``score`` is a script, as text or as a function; ``copy`` names a lossy copy for it to read. With ``columns`` it
        is instead any Python function. That is given blocks of those variables, with ``halo`` more steps on each side,
        and returns their scores or pairs of a mask and a certainty.
        """
        if columns is not None:
            if not callable(score) or copy or cluster or constants:
                raise UsageError("with columns=, classify takes a Python function, and no copy=, cluster= or constants")
            from .regions import classify_blocks

            classify_blocks(self._opened, name, score, columns, halo, block, replace)
            return Dataset(self.location)
        if halo or block:
            raise UsageError("halo= and block= are for a Python function: name the variables that it reads in columns=")
        script = script_for(self._opened, score, constants)
        call = Call("classify", self._opened.handle, script=script, classify=script.text, replace=replace)
        call.set(cluster=cluster and location_text(cluster), **{"from": copy})
        call.once("ort_dataset_abstract", self._opened.handle, name, call.options)
        return Dataset(self.location)

    def find(
        self,
        name: str | None = None,
        /,
        *,
        min_certainty: float | None = None,
        min_cells: int | None = None,
        max_cells: int | None = None,
        **places: object,
    ) -> Result:
        """The regions of a classifier that reach into ``places``, largest first. It reads no data.

        A place is a dimension's value or a pair, as in ``time="2003-08", lon=(350, 10), lat=(60, None)``.
        """
        at = [place_text(dimension, place) for dimension, place in places.items()]
        call = Call(
            "find", self._opened.handle, at=at, min_certainty=min_certainty, min_cells=min_cells, max_cells=max_cells
        )
        results = Handle(library().ort_results_free)
        call.once("ort_dataset_find_regions", self._opened.handle, name, call.options, results.out)
        return next(iter(Results(results).values()))

    def plot(
        self, variable: str, ax: Axes | None = None, /, *, style: Mapping[str, Any] | None = None, **places: object
    ) -> Axes:
        """Draws a map, from the coarsest level of a pyramid that has a cell for each pixel.

        A place is a dimension's value or a pair, as in ``time="2018-07-15", lat=(30, 70)``. ``style`` goes to
        Matplotlib.
        """
        from .maps import draw_map

        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.gca()
        draw_map(self._opened, variable, ax, places, dict(style or {}))
        return ax

    def open_abstract(self, name: str) -> Dataset:
        """The grid or table that a named abstract of this version holds."""
        return Dataset(self._opened.abstract_location(name))

    def reorganize(
        self,
        workload: Workload = (),
        *,
        sort_by: Code | None = None,
        constants: Mapping[str, object] | None = None,
        **options: object,
    ) -> Dataset:
        """Writes the same values in another layout, and gives the new version.

        ``workload`` is the queries that it should suit: texts, functions or the ``Path`` of each. ``constants`` are
        theirs. The options are those of ``orthant reorganize``, as in ``leaf_shape={"time": 64}``.
        ``sort_by`` puts events in the order of a value or a tuple, as in ``"(run, event)"``.
        """
        reorganize(self._opened, workload, constants, option_texts(options), sort_by)
        return Dataset(self.location)

    def forecast(
        self,
        workload: Workload,
        *,
        sort_by: Code | None = None,
        constants: Mapping[str, object] | None = None,
        **options: object,
    ) -> dict[str, Any]:
        """The layout and the predicted cost ``before`` and ``after`` the same ``reorganize``. It changes nothing."""
        return reorganize(self._opened, workload, constants, option_texts(options) | {"explain": True}, sort_by)

    def arrays(self, columns: Columns = None, where: Code | None = None, **constants: object) -> ak.Array:
        """The events in which ``where`` holds, with a field for each column. ``columns`` are names or globs."""
        from .batches import merged

        return merged(list(self.batches(columns, where, **constants)))

    def batches(self, columns: Columns = None, where: Code | None = None, **constants: object) -> Iterator[Any]:
        """What ``arrays`` gives, in one or more pieces. A grid gives xarray Datasets, cut along its first dimension."""
        from .batches import read_batches

        return read_batches(self._opened, columns, where, constants)

    def map(
        self,
        function: Callable[[Any], Any],
        columns: Columns = None,
        where: Code | None = None,
        *,
        merge: Callable[[Any, Any], Any] | None = None,
        cluster: Location | None = None,
        **constants: object,
    ) -> Any:
        """Calls ``function`` on each of ``batches``, and merges what it returns.

        Unless ``merge`` says how, arrays, lists and frames are joined in order, numbers and histograms are added,
        and dicts and tuples are merged item by item. With ``cluster`` the function runs on its nodes.
        """
        from .batches import merge_all

        if cluster:
            from .cluster.maps import map_on_cluster

            return map_on_cluster(self._opened, function, columns, where, merge, cluster, constants)
        return merge_all(map(function, self.batches(columns, where, **constants)), merge)

    def to_xarray(self, **options: Any) -> xr.Dataset:
        """A grid as a lazy Dataset. The options are those of ``xarray.open_dataset``."""
        from .xarray_backend import open_grid

        return open_grid(self._opened, **options)

    def __repr__(self) -> str:
        title = dataset_title(self._opened) if self._opened.is_open else "closed"
        return f"<orthant.Dataset {self._opened.shown!r}: {title}>"

    def _repr_html_(self) -> str:
        return dataset_html(self._opened)
