"""One result. Its arrays are the engine's own memory, and read-only."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from .display import lossy_remark, result_html, result_title
from .errors import UsageError

if TYPE_CHECKING:
    import hist
    import pandas as pd
    import pyarrow as pa
    from matplotlib.axes import Axes
    from numpy.typing import NDArray

    from .locators import Locators


def result_of(batch: pa.RecordBatch, locators: Locators | None = None) -> Result:
    from .groups import note_of

    result = (Histogram if note_of(batch.schema)["kind"] == "hist" else Result)(batch)
    result._locators = locators
    return result


class Result:
    """``result.mean`` or ``result["mean"]`` is a field or a key; with keys, it has an item for each group."""

    def __init__(self, batch: pa.RecordBatch) -> None:
        from .groups import ResultBatch

        self._own = own = ResultBatch(batch)
        self._locators: Locators | None = None
        self.name, self.type, self.by, self.fields = own.name, own.type, own.by, own.fields

    def __reduce__(self) -> tuple[Any, ...]:
        return result_of, (self._own.batch, self._locators)

    def __add__(self, other: Result) -> Result:
        """The result over the rows of both: for count, total, hist, select, and mean and stats without weights."""
        from .addition import added

        if not isinstance(other, Result):
            return NotImplemented
        locators = self._locators and other._locators and self._locators.shared_with(other._locators)
        return result_of(added(self._own, other._own), locators)

    def __radd__(self, other: int) -> Result:
        """``sum`` starts from 0."""
        return self if isinstance(other, int) and other == 0 else NotImplemented

    @property
    def lossy(self) -> dict[str, float]:
        """The lossy variables that it rests on, each with its largest error."""
        return dict(self._own.lossy)

    def __getitem__(self, name: str) -> Any:
        return self._own[name]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        try:
            return self[name]
        except KeyError as problem:
            raise AttributeError(*problem.args) from None

    @property
    def bounds(self) -> dict[str, tuple[Any, Any]]:
        """Of an estimate: for each field, the low and the high that the exact answer lies between."""
        return {name: (self[f"{name}_low"], self[f"{name}_high"]) for name in self._own.bounded}

    def at(self, **keys: object) -> Result:
        """The groups with these keys, which are dropped. A list keeps its key, and gives those groups in its order."""
        from .groups import chosen

        return result_of(chosen(self._own, keys), self._locators)

    def groups(self) -> Iterator[tuple[tuple[Any, ...], Result]]:
        """Each group's keys, and its result."""
        return ((keys, result_of(batch)) for keys, batch in self._own.groups())

    def to_arrow(self) -> pa.RecordBatch:
        """A row for each group: the keys, then the fields."""
        return self._own.batch

    def to_pandas(self) -> pd.DataFrame:
        """A row for each group, or for each of its bins, quantiles or listed rows. The keys are the index."""
        from .frames import to_pandas

        return to_pandas(self._own)

    def to_xarray(self, field: str | None = None) -> Any:
        """The keys are dimensions. One field gives a DataArray, as does a result with a main one; else a Dataset."""
        from .frames import to_xarray

        return to_xarray(self._own, field, self._locators)

    def plot(self, ax: Axes | None = None, *, field: str | None = None, stack: bool = False, **style: Any) -> Axes:
        """Draws steps with errors, lines, bars or a map. ``style`` goes to Matplotlib."""
        from .plotting import draw

        if ax is None:
            from matplotlib import pyplot

            ax = pyplot.gca()
        draw(self._own, ax, field, stack, style)
        return ax

    def __repr__(self) -> str:
        return f"<orthant {self.type} {self.name!r}: {result_title(self._own)}{lossy_remark(self.lossy)}>"

    def _repr_html_(self) -> str:
        return result_html(self._own)


class Histogram(Result):
    """A histogram as the UHI protocol has it. Its keys are axes of categories, before the others."""

    kind = "COUNT"

    @property
    def edges(self) -> list[NDArray[Any]]:
        """The bin edges of each axis."""
        return self._own.edges

    def values(self, flow: bool = False) -> NDArray[Any]:
        """The contents of the bins. ``flow`` adds the underflow and the overflow."""
        return self._own.bins("values", flow)

    def variances(self, flow: bool = False) -> NDArray[Any]:
        """The sums of squared weights, or the counts if there are no weights."""
        return self._own.bins("variances", flow)

    def counts(self, flow: bool = False) -> NDArray[Any]:
        """With weights, the effective number of entries."""
        import numpy as np

        values, variances = self.values(flow), self.variances(flow)
        if "variances" not in self.fields:
            return values
        return np.asarray(np.divide(values**2, variances, out=np.zeros(values.shape), where=variances != 0))

    @functools.cached_property
    def axes(self) -> tuple[Any, ...]:
        """The axes, as ``hist`` has them: one for each key, and then the binned ones."""
        import hist
        import numpy as np

        from .frames import bin_names, input_label
        from .groups import key_axes

        axes: list[Any] = []
        for name, (steps, _) in zip(self.by, key_axes(self._own), strict=True):
            if steps.dtype.kind in "ib" and np.all(np.abs(steps.astype(int)) < 2**31):
                axes.append(hist.axis.IntCategory(steps.astype(int), name=name, overflow=False))
            else:
                axes.append(hist.axis.StrCategory([str(step) for step in steps], name=name, overflow=False))
        for i, (name, edges) in enumerate(zip(bin_names(self._own), self.edges, strict=True)):
            bins, label = len(edges) - 1, input_label(self._own, i)
            if np.isfinite(edges).all() and np.allclose(np.diff(edges), np.ptp(edges) / bins, rtol=1e-12, atol=0):
                axes.append(hist.axis.Regular(bins, edges[0], edges[-1], name=name, label=label))
            else:
                axes.append(hist.axis.Variable(edges, name=name, label=label))
        return tuple(axes)

    def to_hist(self) -> hist.Hist[Any]:
        """A copy that can be scaled, added, sliced and written by uproot."""
        import hist

        weighted = "variances" in self.fields
        if not self._own.batch.num_rows:
            raise UsageError(f"no row reached '{self.name}', so its keys have no values")
        made: Any = hist.Hist(*self.axes, storage="weight" if weighted else "double", name=self.name)
        view = made.view(flow=True)
        if weighted:
            view.value, view.variance = self.values(flow=True), self.variances(flow=True)
        else:
            view[...] = self.values(flow=True)
        return made  # type: ignore[no-any-return]

    _to_boost_histogram_ = to_hist
