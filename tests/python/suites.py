"""Where the conformance suites are, and which of them need real data."""

import sys

from harness import BINARY, ROOT

FOLDER = ROOT / "tests/conformance"
CHECK = [sys.executable, "-B", FOLDER / "check.py", "--orthant", BINARY]


def need_data(request, suite):
    """Skips the test if the suite is on real files, and those are absent."""
    if suite.removesuffix(".toml") in ("events", "grids"):
        request.getfixturevalue("shared")
