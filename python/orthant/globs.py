"""The one matcher of column names. src/base/glob.h does the same for C."""

import fnmatch


def matches(glob: str, name: str, *, collections: bool = False) -> bool:
    """A name always matches itself. With ``collections``, ``Jet`` also matches ``Jet_pt``."""
    return glob == name or fnmatch.fnmatchcase(name, glob) or (collections and name.startswith(glob + "_"))
