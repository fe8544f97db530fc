"""Operations are told apart by their table, and the compiler's layers depend one way."""

import re

from harness import ROOT

SOURCE = ROOT / "src"


def test_no_code_relies_on_the_order_of_operations():
    rows = (SOURCE / "kernels/ops.h").read_text() + (SOURCE / "plan/ops.h").read_text()
    names = re.findall(r"\bX\(([A-Z0-9_]+),", rows)
    assert {"FADD", "REDUCE"} <= set(names)
    op = rf"\bORTHANT_(?:{'|'.join(names)})\b"
    operator = r"\s(?:[<>]=?|[-+]|\.\.\.)\s+"
    pattern = re.compile(rf"{operator}(?:\(\w+\))?{op}|{op}\)?{operator}")
    assert [(path.name, found) for path in SOURCE.rglob("*.[ch]") for found in pattern.findall(path.read_text())] == []


LAYERS = {"values": 1, "operations": 2, "grids": 2, "calibration": 2, "evaluation": 3, "builtins": 3}


def layer_of(name):
    """The driver is on top, and the other files that no layer names are the context."""
    return 4 if name == "compile.c" else LAYERS.get(re.split("[./]", name)[0], 0)


def test_no_layer_of_the_compiler_uses_a_later_one():
    folder = SOURCE / "compile"
    texts = {str(path.relative_to(folder)): path.read_text() for path in folder.rglob("*.[ch]")}
    definition = re.compile(r"^(?!static|typedef)\w[^\n(=]*\b(ort_\w+)[(\[]", re.M)
    homes = {found: name for name, text in texts.items() if name.endswith(".c") for found in definition.findall(text)}
    assert (homes["ort_refuse"], homes["ort_evaluate"]) == ("context.c", "evaluation/expressions.c")
    del homes["ort_compile"]  # compile.h declares it, with the goals that every layer needs
    uses = {
        (name, used)
        for name, text in texts.items()
        for used in [*re.findall(r'#include "compile/(.*)"', text), *map(homes.get, re.findall(r"\bort_\w+", text))]
        if used and layer_of(used) > layer_of(name)
    }
    assert uses == set()
