"""A map of a grid's variable, from the coarsest level of a pyramid that fills the picture."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from numpy.typing import NDArray

from .errors import UsageError
from .labels import fitted
from .opened import Opened, open_location
from .plotting import PLAIN, draw_colours
from .xarray_backend import open_grid


def _steps(variable: xr.DataArray, dimension: str, place: Any) -> slice:
    """The steps between the ends of a pair, in a period such as "2018-07", or nearest to a number."""
    if dimension not in variable.dims:
        raise UsageError(
            f"'{variable.name}' has no dimension '{dimension}'; it has {', '.join(map(str, variable.dims))}"
        )
    axis = variable[dimension]
    steps = xr.DataArray(np.arange(axis.size), {dimension: axis.variable}, dimension)
    try:
        if isinstance(place, tuple | list):
            ends = [steps.sel({dimension: slice(*pair)}) for pair in (place, place[::-1])]
            found = max(ends, key=len).to_numpy()
        else:
            found = steps.sel({dimension: place}, method=None if isinstance(place, str) else "nearest").to_numpy()
    except (KeyError, TypeError, ValueError):
        found = np.empty(0)
    if not found.size:
        raise UsageError(f"'{dimension}' has no step at {place!r}")
    return slice(int(found.min()), int(found.max()) + 1)


def _coarsest(dataset: Opened, name: str, window: Mapping[str, slice], pixels: Mapping[str, float]) -> tuple[str, int]:
    """A pyramid and its level that has a cell for each pixel; level 0 if there is none."""
    best = ("", 0)
    for abstract in dataset.info["abstracts"]:
        if abstract["kind"] != "pyramid" or not abstract["current"] or name not in abstract["facts"]["averaged"]:
            continue
        levels = abstract["facts"]["levels"]
        halved = levels[0]["dimensions"].keys() & window.keys()
        if halved <= pixels.keys():
            room = min((window[d].stop - window[d].start) / pixels[d] for d in halved)
            level = min(int(np.log2(max(room, 1))), len(levels))
            best = max(best, (abstract["name"], level), key=lambda choice: choice[1])
    return best


def _label(variable: xr.DataArray) -> str:
    name, units = variable.attrs.get("long_name", variable.name), variable.attrs.get("units")
    return fitted(f"{name} [{units}]" if units else str(name))


def _places(axis: Axis, steps: xr.DataArray) -> NDArray[Any]:
    """Matplotlib would read names as TeX, so they become the labels of numbered steps."""
    values = steps.to_numpy()
    if not isinstance(values[0], str):
        return values
    axis.set_ticks(range(len(values)), [fitted(name) for name in values], **PLAIN)
    return np.arange(len(values))


def draw_map(dataset: Opened, name: str, ax: Axes, places: Mapping[str, Any], style: dict[str, Any]) -> None:
    grid = open_grid(
        dataset,
    )
    if name not in grid.variables:
        raise UsageError(f"the dataset has no variable '{name}'")
    variable = grid[name]
    window = {str(d): slice(0, length) for d, length in variable.sizes.items()}
    window |= {dimension: _steps(variable, dimension, place) for dimension, place in places.items()}
    shown = [d for d, steps in window.items() if steps.stop - steps.start > 1]
    if len(shown) != 2:
        raise UsageError(
            f"a map has two dimensions, and '{name}' has {', '.join(shown) or 'none'} here; "
            "fix the others, as in time='2018-07-15'"
        )
    y, x = shown
    size = ax.get_window_extent()
    pyramid, level = _coarsest(dataset, name, window, {y: max(size.height, 1), x: max(size.width, 1)})
    if level:
        coarse = open_grid(open_location(dataset.abstract_location(f"{pyramid}.{level}")))[name]
        for d in shown:
            if coarse.sizes[d] != variable.sizes[d]:
                window[d] = slice(window[d].start >> level, ((window[d].stop - 1) >> level) + 1)
        variable = coarse
    cells = variable.isel({d: steps if d in shown else steps.start for d, steps in window.items()})
    draw_colours(
        ax,
        _places(ax.xaxis, cells[x]),
        _places(ax.yaxis, cells[y]),
        cells.to_numpy().astype(float),
        _label(cells),
        style,
    )
    ax.set_xlabel(_label(cells[x]), **PLAIN)
    ax.set_ylabel(_label(cells[y]), **PLAIN)
