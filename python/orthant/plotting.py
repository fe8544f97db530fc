"""Draws results on Matplotlib's axes, without pyplot."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import NDArray

from .errors import UsageError
from .frames import attributes_of, input_label, label, main_field
from .groups import LISTINGS, ResultBatch, key_axes, spread
from .labels import fitted

MOST_SERIES, MOST_BARS, MOST_PANELS = 20, 200, 64
PANEL_INCHES = (6.0, 4.2)
LEAST_MAP_STEPS = 13  # a second key with fewer, such as a month, gives a line for each
OTHER_FIELDS = {"stats": "mean", "fit": "slope", "spells": "count"}
PLAIN: dict[str, Any] = {"parse_math": False}  # users' text is not TeX


def _label_axes(ax: Axes, result: ResultBatch, x: str, y: str) -> None:
    ax.set_xlabel(fitted(x), **PLAIN)
    ax.set_ylabel(fitted(y), **PLAIN)
    ax.set_title(fitted(result.name), **PLAIN)


def _legend(ax: Axes) -> None:
    if ax.get_legend_handles_labels()[0]:
        for text in ax.legend(frameon=False, fontsize="small").get_texts():
            text.set_parse_math(False)


def _key_text(names: Iterable[str], values: Iterable[object]) -> str:
    text = ", ".join(
        fitted(v if isinstance(v, str) else f"{name} = {v}") for name, v in zip(names, values, strict=True)
    )
    return f" {text}" if text.startswith("_") else text  # Matplotlib would leave it out


def _limit(result: ResultBatch, count: int, most: int, what: str) -> None:
    if count > most:
        raise UsageError(f"'{result.name}' would have {count} {what}, and a plot takes {most}; choose some with .at()")


def _finite(edges: NDArray[Any]) -> NDArray[Any]:
    """A bin that is open at one end is drawn a tenth as wide as the rest together."""
    known = edges[np.isfinite(edges)]
    low, high = (known[0], known[-1]) if len(known) else (0, 0)
    return np.clip(edges, low - ((high - low) / 10 or 1), high + ((high - low) / 10 or 1))  # type: ignore[no-any-return]


def _steps(result: ResultBatch, ax: Axes, stack: bool, style: dict[str, Any]) -> None:
    _limit(result, result.batch.num_rows, MOST_SERIES, "groups")
    edges = _finite(result.edges[0])
    middles, below, variance = (edges[1:] + edges[:-1]) / 2, np.zeros(len(edges) - 1), 0.0
    for key, batch in result.groups():
        values, variances = map(ResultBatch(batch).bins, ("values", "variances"))
        own = {"label": _key_text(result.by, key) or None, **style}
        if stack:
            ax.stairs(below + values, edges, baseline=below, fill=True, **own)
            below, variance = below + values, variance + variances
        elif "marker" in style:
            ax.errorbar(middles, values, np.sqrt(variances), **{"linestyle": "none", **own})
        else:
            steps = ax.stairs(values, edges, **{"linewidth": 1.3, **own})
            ax.errorbar(middles, values, np.sqrt(variances), fmt="none", color=steps.get_edgecolor(), linewidth=0.8)
    if stack:
        error = np.sqrt(variance)
        ax.stairs(below + error, edges, baseline=below - error, fill=True, color="black", alpha=0.2, linewidth=0)
    ax.set_xlim(edges[0], edges[-1])
    _label_axes(ax, result, input_label(result, 0), "sum of weights" if "variances" in result.fields else "entries")
    _legend(ax)


def draw_colours(ax: Axes, x: Any, y: Any, values: NDArray[Any], title: str, style: dict[str, Any]) -> None:
    """Values of both signs get two colours about zero."""
    known = values[np.isfinite(values)]
    scale: dict[str, Any] = {"rasterized": True}
    if (
        len(known)
        and min(-known.min(), known.max()) > np.abs(known).max() / 5
        and not {"norm", "vmin", "vmax"} & {*style}
    ):
        scale |= {"cmap": "RdBu_r", "vmin": -np.abs(known).max(), "vmax": np.abs(known).max()}
    ax.figure.colorbar(ax.pcolormesh(x, y, values, **(scale | style)), ax=ax).set_label(fitted(title), **PLAIN)


def _histogram(result: ResultBatch, ax: Axes, stack: bool, style: dict[str, Any]) -> None:
    if len(result.edges) == 1:
        _steps(result, ax, stack, style)
    elif len(result.edges) == 2 and not result.by:
        title = "sum of weights" if "variances" in result.fields else "entries"
        draw_colours(ax, _finite(result.edges[0]), _finite(result.edges[1]), result.bins("values").T, title, style)
        _label_axes(ax, result, input_label(result, 0), input_label(result, 1))
    else:
        raise UsageError(f"'{result.name}' has too many axes to draw; choose a group with .at(), or use .to_hist()")


def _is_text(steps: NDArray[Any]) -> bool:
    return steps.dtype.kind == "b" or (steps.dtype.kind == "O" and not hasattr(steps[0], "calendar"))


def _positions(steps: NDArray[Any]) -> NDArray[Any]:
    """Dates of a calendar that Matplotlib does not know become years."""
    if steps.dtype.kind != "O":
        return steps
    starts = [date.replace(month=1, day=1, hour=0, minute=0, second=0, microsecond=0) for date in steps]
    return np.array(
        [d.year + (d - s) / (s.replace(year=s.year + 1 or 1) - s) for d, s in zip(steps, starts, strict=True)]
    )


def _bars(
    result: ResultBatch, ax: Axes, names: list[str], values: NDArray[Any], title: str, style: dict[str, Any]
) -> None:
    _limit(result, len(names), MOST_BARS, "bars")
    ax.bar_label(ax.barh(range(len(names)), values, **style), fmt="%.6g", padding=2, fontsize="small")
    ax.set_yticks(range(len(names)), list(map(fitted, names)), **PLAIN)
    ax.yaxis.set_inverted(True)
    ax.margins(x=0.15)
    _label_axes(ax, result, title, "")


def _summary(result: ResultBatch, ax: Axes, field: str, style: dict[str, Any]) -> None:
    axes = key_axes(result)
    values = spread(result, field, axes)
    names, steps = list(result.by), [own for own, _ in axes]
    labels = [label(name, attributes_of(result, k)) for k, name in enumerate(names)]
    if values.ndim > len(axes):
        names, labels, steps = [*names, "quantile"], [*labels, "quantile"], [*steps, np.array(result.note["levels"])]
    given = result.note["inputs"][0]["name"] if len(result.note["inputs"]) == 1 and field != "count" else None
    title = label(
        given if field == "values" and given else f"{field} {given or ''}".strip(),
        attributes_of(result, result.position(field)),
    )
    curves = [d for d, own in enumerate(steps) if not _is_text(own)]
    if not curves:
        cells = list(np.ndindex(values.shape))
        texts = [_key_text(names, [own[i] for own, i in zip(steps, cell, strict=True)]) for cell in cells]
        _bars(result, ax, texts, values.ravel(), title, style)
        return
    is_place = [any(word in text.lower() for word in ("degree", "lat", "lon")) for text in labels]
    if len(curves) == values.ndim == 2 and (min(values.shape) >= LEAST_MAP_STEPS or all(is_place)):
        is_first_across = "east" in labels[0] or names[0].startswith(("lon", "x", "time", "year"))
        x, y = (0, 1) if is_first_across else (1, 0)
        draw_colours(ax, _positions(steps[x]), _positions(steps[y]), values.transpose(y, x).astype(float), title, style)
        _label_axes(ax, result, labels[x], labels[y])
        return
    along = max(curves, key=lambda d: len(steps[d]))
    x_values, x_label = _positions(steps.pop(along)), labels[along]
    lines = np.moveaxis(values, along, -1)
    del names[along]
    _limit(result, math.prod(lines.shape[:-1]), MOST_SERIES, "lines")
    for cell in np.ndindex(lines.shape[:-1]):
        text = _key_text(names, [own[i] for own, i in zip(steps, cell, strict=True)])
        ax.plot(x_values, lines[cell], **{"label": text or None, "marker": "." if len(x_values) < 40 else "", **style})
    _label_axes(ax, result, x_label, title)
    _legend(ax)


def can_draw(result: ResultBatch) -> bool:
    return result.type not in LISTINGS and (bool(result.by) or result.type in ("hist", "quantiles"))


def draw(result: ResultBatch, ax: Axes, field: str | None, stack: bool, style: dict[str, Any]) -> None:
    if not can_draw(result):
        raise UsageError(f"the {result.type} '{result.name}' cannot be drawn: a plot needs bins, quantiles or by=")
    if field and result.type == "hist":
        raise UsageError(f"field= does not apply to the histogram '{result.name}'")
    if stack and not (result.type == "hist" and len(result.edges) == 1):
        raise UsageError(f"stack= is for histograms with one axis, which '{result.name}' is not")
    if not result.batch.num_rows:
        ax.text(0.5, 0.5, "no row reached it", ha="center", transform=ax.transAxes)
        _label_axes(ax, result, "", "")
    elif result.type == "hist":
        _histogram(result, ax, stack, style)
    else:
        _summary(result, ax, field or main_field(result) or OTHER_FIELDS[result.type], style)


def draw_all(figure: Figure, results: list[ResultBatch]) -> list[str]:
    """Plain counts share a panel, as a cut-flow. Gives the reasons why others were left out."""
    counts = [result for result in results if result.type == "count" and not result.by]
    left_out, panels = [], []
    for result in [result for result in results if result not in counts]:
        try:
            draw(result, Figure().add_subplot(), None, False, {})
            panels.append(result)
        except UsageError as reason:
            left_out.append(str(reason))
    count = len(panels) + bool(counts)
    if not 0 < count <= MOST_PANELS:
        raise UsageError(
            f"{count} results are past the limit of {MOST_PANELS} in one figure" if count else
            "; ".join(["there is nothing to draw", *left_out])
        )  # fmt: skip
    columns = math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    figure.set_size_inches(PANEL_INCHES[0] * columns, PANEL_INCHES[1] * rows)
    for i, result in enumerate(panels):
        draw(result, figure.add_subplot(rows, columns, i + 1), None, False, {})
    if counts:
        ax, values = figure.add_subplot(rows, columns, count), [result[main_field(result) or ""] for result in counts]
        _bars(counts[0], ax, [result.name for result in counts], np.array(values), "count", {})
        ax.set_title("counts")
    return left_out
