"""The values of ``row.file``: a file's base name, after as many folders as tell the dataset's files apart."""

import os
from collections.abc import Iterable

from .request import Stored


def stored_names(stored: Stored) -> tuple[list[str], dict[str, str | None]]:
    """The present name of each of the dataset's sources, and each name's path if it has just one, and that is known."""
    places: dict[str, list[int]] = {}
    paths: dict[str, str | None] = {}
    for place, source in enumerate(stored.sources):
        identity = source.get("identity", {})
        moved = {new: (places.pop(old), paths.pop(old)) for old, new in identity.get("renames", {}).items()}
        for new, (own_places, own_path) in moved.items():
            places[new], paths[new] = own_places, own_path
        path = identity.get("path", os.path.normpath(source["file"]))
        name = identity.get("name", os.path.basename(path))
        places.setdefault(name, []).append(place)
        paths[name] = path if paths.get(name, path) == path else None
    names = {place: name for name, own in places.items() for place in own}
    return [names[place] for place in range(len(names))], dict.fromkeys(stored.inherited_names) | paths


def _ending(path: str, parts: int) -> str:
    return "/".join(path.split("/")[-parts:])


def choose_names(paths: Iterable[str], stored: Stored) -> tuple[dict[str, str], dict[str, str]]:
    """The name for each absolute path, and the new name for each of the dataset's that must change."""
    held = stored_names(stored)[1]
    groups: dict[str, dict[str, str | None]] = {os.path.basename(path): {} for path in paths}
    for name, known in held.items():
        if known and os.path.basename(known) in groups:
            groups[os.path.basename(known)][known] = name
    for path in paths:
        groups[os.path.basename(path)].setdefault(path, None)
    names, renames = dict[str, str](), dict[str, str]()
    for group in groups.values():
        # Renaming would recall every pack from tape.
        free = {path: name for path, name in group.items() if not (name and stored.has_tape)}
        own = set(free.values())
        least = max(name.count("/") + 1 if name else 1 for name in group.values())
        for parts in range(least, max(least, *(path.count("/") + 1 for path in group)) + 1):
            endings = {_ending(path, parts) for path in free}
            if len(endings) == len(free) and all(name in own or name not in held for name in endings):
                break
        for path, old in group.items():
            names[path] = _ending(path, parts) if path in free else str(old)
            if old and old != names[path]:
                renames[old] = names[path]
    return names, renames
