"""Regions that the user's own function finds, block by block."""

import itertools
import keyword
import math
import numbers
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import xarray as xr
from numpy.typing import NDArray

from .arguments import Columns
from .batches import SLAB_CELLS, chosen_variables
from .calls import Call
from .errors import DataError, UsageError
from .opened import Opened
from .queries import run, script_for
from .tables import send

Steps = Mapping[str, int] | None


def _steps_along(option: str, given: Steps, dimensions: list[str], least: int) -> dict[str, int]:
    if not isinstance(given, Mapping | None):
        raise UsageError(f"{option}= gives the steps along each dimension, as in {{'{dimensions[-1]}': 8}}")
    for name, steps in (given or {}).items():
        if name not in dimensions:
            raise UsageError(f"{option}= names '{name}', and the dimensions are {', '.join(dimensions)}")
        if not isinstance(steps, numbers.Integral) or steps < least:
            raise UsageError(f"{option}= takes whole numbers from {least}, and '{name}' has {steps!r}")
    return {name: int(steps) for name, steps in (given or {}).items()}


def _block_shape(sizes: dict[str, int], chosen: dict[str, int]) -> dict[str, int]:
    """The last dimensions stay whole as far as they fit."""
    shape = dict(chosen)
    for name in reversed(sizes):
        room = SLAB_CELLS // max(1, math.prod(min(steps, sizes[other]) for other, steps in shape.items()))
        shape.setdefault(name, max(1, min(sizes[name], room)))
    return shape


def _closes_circle(dataset: Opened, grid: xr.Dataset, name: str) -> bool:
    """It does if the engine gives every step a next one."""
    if name not in grid.coords or grid[name].dtype.kind not in "iuf" or not name.isidentifier():
        return False
    query = f"if not isnan(row.shift({name}=1).{name}):\n    count('steps')"
    return (
        not keyword.iskeyword(name) and run(dataset, script_for(dataset, query, {}))["steps"].count == grid.sizes[name]
    )


def _load(grid: xr.Dataset, spans: dict[str, range]) -> xr.Dataset:
    """Past the seam, longitudes go on by a full turn, so that they stay in order."""
    choices: dict[str, Any] = {}
    turned = {}
    for name, span in spans.items():
        turns, steps = np.divmod(np.array(span), grid.sizes[name])
        choices[name] = steps if turns.any() else slice(span.start, span.stop)
        if turns.any():
            degrees = grid[name].values
            eastwards = (degrees[1] - degrees[0]) % 360 < 180
            turned[name] = (name, degrees[steps] + turns * (360 if eastwards else -360), grid[name].attrs)
    return grid.isel(choices).load().assign_coords(turned)


def _over_block(name: str, values: Any, block: xr.Dataset, dimensions: list[str]) -> NDArray[Any]:
    if isinstance(values, xr.DataArray) and set(values.dims) == set(dimensions):
        values = values.transpose(*dimensions)
    shape = tuple(block.sizes[dimension] for dimension in dimensions)
    if np.shape(values) != shape:
        raise DataError(f"the function for '{name}' returned the shape {np.shape(values)} for cells of {shape}")
    return np.asarray(np.ma.filled(values, 0) if np.ma.isMaskedArray(values) else values)


def _scores(name: str, found: Any, block: xr.Dataset, dimensions: list[str]) -> NDArray[Any]:
    """Where regions overlap, a cell takes the highest certainty."""
    if isinstance(found, np.ndarray | xr.DataArray):
        return _over_block(name, found, block, dimensions).astype(float)
    advice = f"the function for '{name}' must return scores for the block, or pairs of a mask and a certainty"
    if not hasattr(found, "__iter__"):
        raise DataError(f"{advice}, not a {type(found).__name__}")
    scores = np.zeros([block.sizes[dimension] for dimension in dimensions])
    for pair in found:
        if not isinstance(pair, tuple | list) or len(pair) != 2 or np.ndim(pair[1]):
            raise DataError(f"{advice}, not a sequence of {type(pair).__name__}")
        mask, certainty = _over_block(name, pair[0], block, dimensions), float(pair[1])
        if mask.dtype != bool or not 0 <= certainty <= 1:
            raise DataError(f"{advice}: bools and a number from 0 to 1, not {mask.dtype} and {certainty}")
        scores[mask] = np.maximum(scores[mask], certainty)
    return scores


def classify_blocks(
    dataset: Opened,
    name: str,
    function: Callable[[Any], Any],
    columns: Columns,
    halo: Steps,
    block: Steps,
    replace: bool,
) -> None:
    if not dataset.is_grid:
        raise UsageError("classify is for grids, and events have no neighbours")
    grid = chosen_variables(dataset, columns)
    largest = max(grid.variables.values(), key=lambda variable: (variable.ndim, variable.size))
    dimensions = list(map(str, largest.dims))
    sizes = dict(zip(dimensions, largest.shape, strict=True))
    halos = _steps_along("halo", halo, dimensions, 0)
    shape = _block_shape(sizes, _steps_along("block", block, dimensions, 1))
    seams = {along for along, steps in halos.items() if steps and _closes_circle(dataset, grid, along)}
    starts = [range(0, sizes[along], shape[along]) for along in dimensions]
    schema = pa.schema([*((along, pa.int64()) for along in dimensions), (".score", pa.float64())])
    done = 0.0

    def batches() -> Iterator[pa.RecordBatch]:
        nonlocal done
        yield pa.RecordBatch.from_pylist([], schema)
        for corner in itertools.product(*starts):
            spans, core = {}, []
            for along, start in zip(dimensions, corner, strict=True):
                end, more = min(start + shape[along], sizes[along]), halos.get(along, 0)
                low, high = start - more, end + more
                spans[along] = range(low, high) if along in seams else range(max(low, 0), min(high, sizes[along]))
                core.append(slice(start - spans[along].start, end - spans[along].start))
            cells = _load(grid, spans)
            scores = _scores(name, function(cells), cells, dimensions)[tuple(core)]
            places = np.nonzero(scores > 0)
            yield pa.record_batch([*map(np.add, places, corner), scores[places]], schema=schema)
            done += 1 / math.prod(map(len, starts))

    sources = [variable for variable in map(str, grid.variables) if variable in dataset.columns]
    call = Call("classify", dataset.handle, columns=sources, replace=replace)
    send(call, "ort_dataset_write_regions", (dataset.handle, name), batches(), lambda: done)
