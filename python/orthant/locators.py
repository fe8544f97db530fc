"""The auxiliary coordinates and the projection of a map, from the grid that was queried.

src/views/locators.c chooses the same for files.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any

from .calls import warn
from .errors import Error
from .opened import Opened, Queried

if TYPE_CHECKING:
    import xarray as xr


def open_or_warn(queried: Queried) -> Opened | None:
    """Results outlive their dataset, and their values are right without it."""
    try:
        return queried.open()
    except Error as problem:
        warn(f"the results get no coordinates but their keys, since their dataset cannot be opened: {problem}")
        return None


def _chosen(dataset: Opened, dimensions: Collection[str], own: Mapping[str, str] | None) -> list[str]:
    """Those that the result's own variable names, or for a computed value, those that any variable names."""
    described = {variable["name"]: variable for variable in dataset.info["variables"]}
    models = [own] if own else [variable["attributes"] for variable in described.values()]
    names = dict.fromkeys(name for model in models for name in str(model.get("coordinates", "")).split())
    chosen = [
        name
        for name in names
        if name in described and name not in dataset.sizes and (own or described[name]["dimensions"])
        if set(described[name]["dimensions"]) <= set(dimensions)
    ]
    mappings = [
        str(variable["attributes"].get("grid_mapping", "")).partition(":")[0].strip()
        for variable in described.values()
        if set(variable["dimensions"][-2:]) <= set(dimensions)
        if not own or variable["attributes"].get("grid_mapping") == own["grid_mapping"]
    ]
    return chosen + [name for name in mappings if name in described and not described[name]["dimensions"]][:1]


def _read(queried: Queried, dimensions: Collection[str], own: Mapping[str, str] | None) -> xr.Dataset | None:
    from .xarray_backend import open_grid

    dataset = open_or_warn(queried)
    names = _chosen(dataset, dimensions, own) if dataset else []
    if not dataset or not names:
        return None
    others = set(dataset.columns) - {*names, *dimensions}
    return open_grid(dataset, drop_variables=others, decode_coords=False)[names].load()


class Locators:
    """They are read when first needed. A pickle holds their values, and not the dataset's location."""

    def __init__(self, read: Callable[[], xr.Dataset | None]) -> None:
        self._read = read

    @classmethod
    def of(cls, queried: Queried, dimensions: Collection[str], own: Mapping[str, str] | None) -> Locators:
        return cls(functools.partial(_read, queried, dimensions, own))

    @functools.cached_property
    def variables(self) -> xr.Dataset | None:
        return self._read()

    def __getstate__(self) -> dict[str, Any]:
        return {"variables": self.variables}

    def shared_with(self, other: Locators) -> Locators:
        def read() -> xr.Dataset | None:
            mine, theirs = self.variables, other.variables
            if mine is None or theirs is None:
                return None
            return mine[[name for name in mine.data_vars if name in theirs and mine[name].equals(theirs[name])]]

        return Locators(read)

    def at(self, keys: Mapping[str, tuple[str, Any]]) -> dict[str, xr.Variable]:
        """``keys`` has the name and the values of the key that each dimension became."""
        import xarray as xr

        grid, found = self.variables, {}
        if grid is None:
            return {}
        steps = {}
        for dimension in keys.keys() & set(map(str, grid.dims)):
            key, values = keys[dimension]
            index = grid.get_index(dimension)
            if index.is_unique and ((places := index.get_indexer(values)) >= 0).all():
                steps[dimension] = xr.Variable(key, places)
        for name, array in grid.data_vars.items():
            if set(array.dims) <= steps.keys():
                taken = array.variable.isel({dimension: steps[str(dimension)] for dimension in array.dims})
                attributes = {key: value for key, value in taken.attrs.items() if key not in ("bounds", "coordinates")}
                found[str(name)] = xr.Variable(taken.dims, taken.data, attributes)
        return found
