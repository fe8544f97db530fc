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
    pattern = re.compile(rf"{operator}(?:\(\w+\))?{op}|{op}\)?{operator}|node->op{operator}")
    assert [(path.name, found) for path in SOURCE.rglob("*.[ch]") for found in pattern.findall(path.read_text())] == []
