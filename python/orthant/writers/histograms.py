"""The rows of a histogram, one for each bin of each group, as TH1D, TH2D or TH3D."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
from uproot.writing import identify

from ..messages import Note
from .channel import Channel
from .tables import batches_of, schema_of


def _axis(letter: str, edges: Any) -> Any:
    return identify.to_TAxis(f"{letter}axis", "", len(edges) - 1, edges[0], edges[-1], edges)


def _statistics(edges: list[Any], values: Any, variances: Any) -> dict[str, float]:
    """From the centres of the bins, as ROOT's ResetStats takes them."""
    inner = (slice(1, -1),) * len(edges)
    weights = values[inner]
    middles = [np.nan_to_num((axis[:-1] + axis[1:]) / 2, posinf=0, neginf=0) for axis in edges]
    centres = dict(zip("xyz", np.ix_(*middles), strict=False))
    sums = {"fTsumw": weights.sum(), "fTsumw2": variances[inner].sum()}
    for letter, centre in centres.items():
        sums |= {f"fTsumw{letter}": (weights * centre).sum(), f"fTsumw{letter}2": (weights * centre**2).sum()}
    for a, b in itertools.combinations(centres, 2):
        sums[f"fTsumw{a}{b}"] = (weights * centres[a] * centres[b]).sum()
    return sums | {"fEntries": values.sum() ** 2 / variances.sum() if variances.any() else 0.0}


def histograms_of(table: Note, channel: Channel) -> Iterator[tuple[str, Any]]:
    """The columns are the keys, the values and the variances."""
    edges = [np.array([float(edge) for edge in axis]) for axis in table["edges"]]
    shape = [len(axis) + 1 for axis in edges]
    make = (identify.to_TH1x, identify.to_TH2x, identify.to_TH3x)[len(edges) - 1]
    rows = pa.Table.from_batches(batches_of(table, channel), schema_of(table))
    for start in range(0, rows.num_rows, math.prod(shape)):
        *keys, sums, squares = rows.slice(start, math.prod(shape)).columns
        values, variances = (column.to_numpy().astype(float).reshape(shape) for column in (sums, squares))
        name = "_".join([table["table"], *(str(key[0].as_py()) for key in keys)])
        axes = {f"f{letter.upper()}axis": _axis(letter, axis) for letter, axis in zip("xyz", edges, strict=False)}
        contents = {"data": values.ravel("F"), "fSumw2": variances.ravel("F")}  # in ROOT, x runs fastest
        yield name, make(fName=None, fTitle=name, **contents, **axes, **_statistics(edges, values, variances))
