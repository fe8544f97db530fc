"""The folders of src depend one way, in the order in which docs/internals/architecture.md lists them."""

import re

from harness import ROOT

SOURCE = ROOT / "src"
TABLE = (ROOT / "docs/internals/architecture.md").read_text().partition("## The source")[2].partition("\n## ")[0]
ORDER = [name for row in re.findall(r"^\|(.*?)\|", TABLE, re.M) for name in re.findall(r"`src/(\w+)`", row)]


def test_every_folder_has_its_place():
    assert sorted(ORDER) == sorted(path.name for path in SOURCE.iterdir())


def test_no_folder_includes_a_later_one():
    uses = [
        (path.relative_to(SOURCE), included)
        for path in SOURCE.rglob("*.[ch]")
        for included in re.findall(r'^#\s*include "([^"/]+)/', path.read_text(), re.M)
    ]
    assert len(uses) > len(ORDER)
    assert [(str(path), used) for path, used in uses if used not in ORDER[: ORDER.index(path.parts[0]) + 1]] == []
