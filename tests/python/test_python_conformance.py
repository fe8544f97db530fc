"""The conformance suites through ``Dataset.query``, with each answer put together again from its arrays."""

import gzip
import json
import math
import re
import runpy
import tomllib
import warnings

import numpy as np
import pytest

import orthant
from harness import run
from suites import FOLDER, need_data


def plain(value):
    """As --json writes it."""
    if isinstance(value, np.ndarray) and value.dtype.kind == "M":
        value = value.astype("datetime64[us]")
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return None if math.isnan(value) else str(value)
    return value.isoformat() if hasattr(value, "isoformat") else value


def fields_of(result):
    fields = {name: plain(result[name]) for name in result.fields}
    if result.type == "hist":
        return fields | {"edges": plain(result.edges)}
    if result.type == "select":
        return {"count": result.to_arrow()[0][0].as_py(), "columns": {name: fields[name] for name in result.fields[1:]}}
    if result.type == "top":
        return {"columns": fields}
    if result.type != "regions":
        return fields
    rows = [dict(zip(fields, values, strict=True)) for values in zip(*fields.values(), strict=True)]
    dimensions = [name.removesuffix("_low") for name in result.fields[4::2]]
    return {"regions": [row | {"bounds": {d: [row[f"{d}_low"], row[f"{d}_high"]] for d in dimensions}} for row in rows]}


def answer_of(result):
    if not result.by:
        return {"kind": result.type, **fields_of(result)}
    if result.type not in ("hist", "top") and not {*result.by} & {*result.fields}:
        keys, fields = zip(*(plain(result[name]) for name in result.by), strict=True), fields_of(result)
        groups = [{"key": list(key)} | {name: fields[name][i] for name in fields} for i, key in enumerate(keys)]
    else:
        groups = [{"key": plain(key), **fields_of(group)} for key, group in result.groups()]
    return {"kind": result.type, "by": list(result.by), "groups": groups}


@pytest.mark.parametrize("suite", ["events", "grids", "traps", "inputs"])
def test_suite(request, suite, tmp_path):
    need_data(request, suite)
    check = runpy.run_path(str(FOLDER / "check.py"))
    text = tomllib.loads((FOLDER / f"{suite}.toml").read_text())
    stored = FOLDER / f"{suite}.expected.json.gz"
    answers = json.loads(gzip.decompress(stored.read_bytes())) if stored.exists() else {}
    built, failures = {}, []

    def dataset(files):
        if tuple(files) not in built:
            built[tuple(files)] = orthant.build(tmp_path / str(len(built)), check["files_of"](files))
        return built[tuple(files)]

    def try_case(case):
        try:
            ds = dataset(case["files"])
            others = {name: dataset([file]) for name, file in case.get("with", {}).items()}
            results = ds.query(case["query"], **others) if "query" in case else None
        except orthant.Error as error:
            assert "refused" in case, error
            assert all(re.search(pattern, str(error)) for pattern in case["refused"]), error
            return
        assert "refused" not in case
        answer = {name: answer_of(result) for name, result in results.items()}
        check["compare"](json.loads(case["expect"]) if "expect" in case else answers[case["name"]], answer, "expected")
        joins = [f"--with={name}={other.location}" for name, other in others.items()]
        printed = json.loads(run("query", ds.location, "-e", case["query"], "--json", *joins).stdout)
        check["compare"](printed["results"], answer, "the command's")

    for case in text["case"]:
        try:
            with warnings.catch_warnings(action="ignore", category=orthant.OrthantWarning):
                try_case({"files": text.get("files")} | case)
        except (AssertionError, check["Failure"]) as failure:
            failures.append(f"{case['name']}: {failure}")
    assert built
    assert not failures, "\n".join(failures)
