"""The ctypes signatures of the Python package, against the C declarations. A mismatch would corrupt memory silently."""

import re

import pytest

from harness import ROOT
from orthant import library
from orthant.cluster import exports

SOURCES = [*(ROOT / "include").glob("*.h"), *(ROOT / "src/cluster").glob("*.h"), *(ROOT / "src/api").glob("*.c")]
VALUES = {"size_t": "z", "uint64_t": "z", "double": "d", "void": "-"}


def letters_for(declared):
    """The letters that may stand for a C type. Any pointer may go as a plain one, and bytes go as text."""
    words = re.findall(r"\w+|[*(\[]", declared.replace("const ", ""))
    if "(" in words:
        return "lp"
    if (words[0] == "char" or declared.strip().startswith("const void")) and words.count("*") == 1:
        return "sp"
    return "p" if "*" in words or "[" in words else VALUES.get(words[0], "")


@pytest.fixture(scope="module")
def declarations():
    """Each function's result and parameters."""
    text = re.sub(r"/\*.*?\*/|ORTHANT_MUST_USE ", "", "".join(path.read_text() for path in SOURCES), flags=re.S)
    found = re.findall(r"^(\w[\w ]*[ *]+)(ort_\w+)\(((?:[^()]|\([^()]*\))*)\)", text, re.M)
    return {
        name: (result, [] if parameters == "void" else re.split(r",(?![^(]*\))", parameters))
        for result, name, parameters in found
    }


def fits(letters, parameters):
    return len(letters) == len(parameters) and all(map(str.__contains__, map(letters_for, parameters), letters))


@pytest.mark.parametrize("module", [library, exports])
def test_signatures_are_those_of_the_c_declarations(module, declarations):
    for name, letters in module._CHECKED.items():
        result, (*parameters, last) = declarations[name]
        assert result.strip() == "ort_status" and "ort_error *" in last and fits(letters, parameters), name
    for name, (returned, letters) in module._PLAIN.items():
        if name.startswith("ort_"):
            result, parameters = declarations[name]
            assert fits(returned + letters, [result, *parameters]), name


def test_a_wrong_signature_would_be_noticed(declarations):
    parameters = declarations["ort_results_name"][1]
    assert fits("pz", parameters) and not any(fits(wrong, parameters) for wrong in ("p", "pp", "sz", "pd", "pzp"))
