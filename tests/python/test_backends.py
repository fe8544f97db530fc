"""A back end is reached only through src/exec/backend.h, so another can be added without changing the worker."""

import re

from harness import ROOT

SOURCE = ROOT / "src"


def test_only_the_vector_back_end_includes_its_headers():
    users = {
        path.parent.relative_to(SOURCE).as_posix()
        for path in SOURCE.rglob("*.[ch]")
        if re.search(r'^#\s*include "(exec/)?vector/', path.read_text(), re.M)
    }
    assert users == {"exec/vector"}


def test_only_prepared_queries_compile_and_execute():
    users = {
        path.relative_to(SOURCE).as_posix()
        for path in SOURCE.rglob("*.c")
        if re.search(r"(?<!ort_status )\bort_(compile|execute)\(", path.read_text())
    }
    assert users == {"exec/prepared.c"}
