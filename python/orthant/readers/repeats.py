"""Drops the files that a request names more than once, by any path or link."""

import os

from .request import Request


def inode(path: str) -> object:
    try:
        facts = os.stat(path)
    except OSError:
        return path  # reading it will say why
    return facts.st_dev, facts.st_ino


def _first_places(paths: list[str], request: Request) -> list[int]:
    """Where each file is first named. Links to one file from different partitions are different inputs."""
    firsts: dict[object, list[int]] = {}
    places = []
    for place, path in enumerate(paths):
        own, earlier = request.keys.get(path, {}), firsts.setdefault(inode(path), [])
        alike = (i for i in earlier if all(own.get(k, v) == v for k, v in request.keys.get(paths[i], {}).items()))
        places.append(next(alike, place))
        if places[-1] == place:
            earlier.append(place)
    return places


def _once(paths: list[str], places: list[int]) -> list[str]:
    return [path for place, path in enumerate(paths) if places[place] == place]


def drop_repeats(request: Request) -> list[str]:
    """Gives the paths that were dropped. A friend goes with its main file, and may serve several."""
    places = _first_places(request.files, request)
    dropped = [path for place, path in enumerate(request.files) if places[place] != place]
    for number, chain in enumerate(request.friends):
        own = _first_places(chain, request)
        in_step = len(chain) == len(places) and all(own[first] == own[place] for place, first in enumerate(places))
        request.friends[number] = _once(chain, places if in_step else own)
    request.files = _once(request.files, places)
    return dropped
