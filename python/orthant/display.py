"""Datasets and results in a notebook. Whatever comes from a user or a file is escaped."""

from __future__ import annotations

import base64
import html
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from .errors import UsageError
from .labels import printable

if TYPE_CHECKING:
    from .groups import ResultBatch
    from .opened import Opened

OPEN = ' open=""'
MOST_ROWS, MOST_OPEN_COLUMNS, MOST_SHOWN_RESULTS = 12, 30, 12


def _text(value: Any) -> str:
    """A dollar has a span of its own, or MathJax would read what lies between two."""
    text = "" if value is None else f"{value:.6g}" if isinstance(value, float) else str(value)
    return html.escape(printable(text)).replace("$", "<span>$</span>")


def _table(heads: Sequence[Any], rows: Iterable[Sequence[Any]]) -> str:
    def line(tag: str, cells: Sequence[Any]) -> str:
        return "<tr>" + "".join(f"<{tag}>{_text(cell)}</{tag}>" for cell in cells) + "</tr>"

    return f"<table><thead>{line('th', heads)}</thead><tbody>{''.join(line('td', row) for row in rows)}</tbody></table>"


def _size(count: float) -> str:
    return next(
        f"{count / 1000**i:.3g} {unit}"
        for i, unit in enumerate(["B", "kB", "MB", "GB", "TB", "PB", "EB"])
        if count < 999.5 * 1000**i
    )


def dataset_title(dataset: Opened) -> str:
    if dataset.is_grid:
        shape = ", ".join(f"{name}: {length}" for name, length in dataset.sizes.items())
        return f"grid ({shape}), {len(dataset.columns)} variables"
    return f"{dataset.info['rows']:,} events, {len(dataset.columns)} columns"


def dataset_html(dataset: Opened) -> str:
    def row(column: dict[str, Any]) -> list[Any]:
        attributes = column["attributes"] or {}
        shape = f" ({', '.join(column['dimensions'])})" if dataset.is_grid else ""
        title = attributes.get("long_name") or attributes.get("title")
        return [column["name"], column["type"] + shape, column["min"], column["max"], attributes.get("units"), title]

    columns = dataset.info["variables" if dataset.is_grid else "columns"]
    summary = f"{dataset_title(dataset)}, {_size(dataset.info['bytes'])}, version {dataset.info['version']}"
    return (
        f"<details{OPEN if len(columns) <= MOST_OPEN_COLUMNS else ''}>"
        f"<summary><b>{_text(dataset.shown)}</b>: {_text(summary)}</summary>"
        f"{_table(['name', 'type', 'min', 'max', 'units', 'title'], map(row, columns))}</details>"
    )


def result_title(result: ResultBatch) -> str:
    from .groups import LISTINGS

    if result.by:
        return f"{result.batch.num_rows} groups by {', '.join(result.by)}"
    if result.type == "hist":
        return (
            f"{' × '.join(str(len(edges) - 1) for edges in result.edges)} bins, sum {result.bins('values').sum():.8g}"
        )
    if result.type in LISTINGS:
        last = result[result.fields[-1]]
        return f"{last if isinstance(last, int) else len(last)} rows"
    return ", ".join(f"{name} {result[name]}" for name in result.fields)


def lossy_remark(lossy: Mapping[str, float]) -> str:
    errors = ", ".join(f"{name} within {float(error):.3g}" for name, error in lossy.items())
    return f" (lossy: {errors})" if errors else ""


def _picture(result: ResultBatch) -> str | None:
    from matplotlib.figure import Figure

    from .plotting import draw

    figure, image = Figure((5.5, 3.4), layout="constrained"), io.BytesIO()
    try:
        draw(result, figure.add_subplot(), None, False, {})
    except UsageError:
        return None
    figure.savefig(image, format="png", dpi=90)
    data = base64.b64encode(image.getvalue()).decode()
    return f'<img alt="{html.escape(printable(result.name))}" src="data:image/png;base64,{data}"/>'


def _rows(result: ResultBatch) -> str:
    from .frames import to_pandas
    from .groups import ResultBatch

    frame = to_pandas(ResultBatch(result.batch.slice(0, MOST_ROWS + 1)))
    keys = [frame.index.get_level_values(i) for i, name in enumerate(frame.index.names) if name is not None]
    columns = [list(values[:MOST_ROWS]) for values in (*keys, *(frame[name].array for name in frame))]
    heads = [*(key.name for key in keys), *frame.columns]
    return _table(heads, [*zip(*columns, strict=True), *([["…"] * len(heads)] if len(frame) > MOST_ROWS else [])])


def result_html(result: ResultBatch) -> str:
    is_long = result.type == "hist" or result.batch.num_rows > MOST_ROWS
    title = (
        result.type
        if result.type not in ("select", "top", "regions", "hist") and not result.by
        else result_title(result)
    )
    title += lossy_remark(result.lossy)
    return (
        f"<div><b>{_text(result.name)}</b>: {_text(title)}<br/>{(is_long and _picture(result)) or _rows(result)}</div>"
    )


def results_html(results: list[ResultBatch], scan: Mapping[str, Any], lossy: Mapping[str, float]) -> str:
    """Plain counts share a table, as a cut-flow."""
    counts = [result for result in results if result.type == "count" and not result.by]
    others = [result for result in results if result not in counts]
    heads = ["count", "sumw", "sumw2"] if any("sumw" in result.fields for result in counts) else ["count"]
    parts = [
        _table(["", *heads], ([r.name, *(r[head] if head in r.fields else None for head in heads)] for r in counts))
    ] * bool(counts)
    parts += map(result_html, others[:MOST_SHOWN_RESULTS])
    if rest := others[MOST_SHOWN_RESULTS:]:
        parts.append(f"<div>Also: {_text(', '.join(result.name for result in rest))}</div>")
    cost = f"{scan['seconds']:.3g} s, {_size(scan['bytes_read'])} read from {scan['leaves_read']} leaves"
    style = "display:flex;flex-wrap:wrap;gap:1em;align-items:start"
    return f'<div style="{style}">{"".join(parts)}</div><small>{cost}{_text(lossy_remark(lossy))}</small>'
