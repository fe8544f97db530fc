"""Random queries on random events must answer as plain Python does, however they are stored and run.

ORTHANT_SEEDS=N runs the first N seeds, and ORTHANT_SEEDS=A:B those from A up to B.
"""

import json
import os
import random
import re

import numpy as np
import pyarrow as pa
import pytest

from expected_results import assert_same_results
from harness import build, query, run
from plain_numbers import THRESHOLDS, Float32, around
from plain_python import Query, TooSlowError, events_of
from random_events import random_table
from random_queries import random_query

SEEDS = range(*map(int, os.environ.get("ORTHANT_SEEDS", "2").split(":")))
ROWS = 300
QUERIES_FOR_EACH_SEED = 150
MOST_STEPS = 40_000
LEAF_SIZES = [("--leaf-size", 7), ("--leaf-size", 64), ()]


def check(code, events, command, env):
    plain = Query(code, MOST_STEPS)
    outcomes = [plain.run(event) for event in events]
    raising = [row for row, outcome in enumerate(outcomes) if outcome.raises]
    needing = [row for row, outcome in enumerate(outcomes) if outcome.needs]
    done = run(*command, "-e", code, env=env, status=None)
    allowed = [1] if needing else [0, 1] if raising else [0]
    assert done.returncode in allowed, f"exit {done.returncode} {done.stderr}; a fault is needed in rows {needing}"
    if done.returncode == 1:
        named = re.search(r"\b(?:row|event) (\d+)", done.stderr)
        first_needed = min(needing, default=len(events))
        assert named and int(named[1]) in raising and int(named[1]) <= first_needed, f"{done.stderr} is not {raising}"
    if done.returncode == 1 or any(outcome.fills is None for outcome in outcomes):
        # The other rows still have their answers, and must not fail on behalf of these.
        outcomes = [outcome for outcome in outcomes if not outcome.raises]
        done = run(*command, "-e", f"if event in {raising}:\n    continue\n{code}", env=env)
    assert_same_results([fill for outcome in outcomes for fill in outcome.fills], json.loads(done.stdout)["results"])


def cases(seed, events, datasets):
    for number in range(QUERIES_FOR_EACH_SEED):
        rng = random.Random(f"options {seed} {number}")
        options = ["--threads", rng.randint(1, 3), *["--no-prune"] * (rng.random() < 0.25)]
        env = {"ORTHANT_ISA": "baseline"} if rng.random() < 0.3 else {}
        yield random_query(f"{seed} {number}", events), ["query", rng.choice(datasets), "--json", *options], env


@pytest.mark.parametrize("seed", SEEDS)
def test_queries_agree_with_python(seed, tmp_path):
    table = random_table(seed, ROWS)
    events, too_slow = events_of(table), 0
    for code, command, env in cases(seed, events, [build(tmp_path, table, *size) for size in LEAF_SIZES]):
        try:
            check(code, events, command, env)
        except TooSlowError:
            too_slow += 1
        except AssertionError as error:
            error.add_note(f"with {env} {' '.join(map(str, command))} -e\n{code}")
            raise
    assert too_slow < QUERIES_FOR_EACH_SEED / 5


def rare_cut(rng):
    """It holds only near the thresholds, so that an index is worth using."""
    value = rng.choice(["level", "level", "-level", "abs(level)", "max(level, -99.1)", "level * 1"])
    limit, other = rng.choices(THRESHOLDS, k=2)
    return rng.choice(
        [
            f"{value} == {limit}",
            f"{value} in ({limit}, {other})",
            f"abs(level) < 300 and {value} {rng.choice(['<', '<=', '>', '>=', '!='])} {limit}",
            f"{limit} <= {value} <= {other}",
        ]
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_float32_thresholds_agree_with_python_with_and_without_pruning_and_indexes(seed, tmp_path):
    rng, rows = random.Random(seed), 8000
    level = np.random.default_rng(seed).uniform(400, 900, rows).astype(np.float32) * rng.choices([-1, 1], k=rows)
    level[rng.sample(range(rows), 12)] = around(THRESHOLDS)
    table = pa.table({"event": np.arange(rows), "level": level.astype(np.float32)})
    events = [{"event": row, "level": Float32(value)} for row, value in enumerate(table["level"].to_pylist())]
    plain = build(tmp_path, table, "--leaf-size", 64)
    indexed = build(tmp_path, table, "--leaf-size", 64, "--abstract", "tags", "--index", "level")
    helped = 0
    for code in (f"if {rare_cut(rng)}: select('found', event=event)" for _ in range(20)):
        fills = [fill for outcome in map(Query(code, MOST_STEPS).run, events) for fill in outcome.fills]
        answers = [query(indexed, code), query(plain, code), query(indexed, code, "--no-prune")]
        for answer in answers:
            assert_same_results(fills, answer["results"])
        helped += answers[0]["scan"]["leaves_read"] < answers[1]["scan"]["leaves_read"]
    assert helped > 8
