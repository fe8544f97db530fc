"""One query over several datasets."""

from __future__ import annotations

import functools
import itertools
import json
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from .arguments import Location, location_text
from .dataset import Dataset
from .errors import Error, UsageError
from .opened import open_location
from .queries import run, script_for
from .result import Result, result_of
from .results import Results, added_scans
from .scripts import SAMPLE, Code

if TYPE_CHECKING:
    import pandas as pd


class SampleResults(Results):
    """Each result has ``sample`` as its first key. ``samples`` holds each one's own results."""

    def __init__(self, samples: dict[str, Results]) -> None:
        self.samples = samples
        self._numbers = dict.fromkeys((name for results in samples.values() for name in results), 0)
        self._loaded = {}

    def _load(self, name: str) -> Result:
        from .groups import stacked

        return result_of(
            stacked(SAMPLE, {sample: own[name].to_arrow() for sample, own in self.samples.items() if name in own})
        )

    @functools.cached_property
    def scan(self) -> dict[str, Any]:
        return added_scans([results.scan for results in self.samples.values()])

    def __reduce__(self) -> tuple[Any, ...]:
        return SampleResults, (self.samples,)

    def __add__(self, other: Results) -> Results:
        """Adds the results of the samples that both have, and keeps the other samples."""
        if not isinstance(other, SampleResults):
            return super().__add__(other)
        both = {sample: own + other.samples[sample] for sample, own in self.samples.items() if sample in other.samples}
        return SampleResults(self.samples | other.samples | both)

    def cut_flow(self, first: str) -> pd.DataFrame:
        """Each sample's own, indexed by sample and cut."""
        import pandas as pd

        return pd.concat({sample: own.cut_flow(first) for sample, own in self.samples.items()}, names=[SAMPLE])

    def to_json(self) -> str:
        return json.dumps({sample: json.loads(results.to_json()) for sample, results in self.samples.items()})

    def save(self, out: str | os.PathLike[str], *, replace: bool = False) -> None:
        """Writes each sample's results apart: its name takes the place of ``{sample}`` in ``out``."""
        if f"{{{SAMPLE}}}" not in os.fsdecode(out):
            raise UsageError("each sample is saved apart: put {sample} in the name, as in 'histograms-{sample}.root'")
        targets = {sample: os.fsdecode(out).replace(f"{{{SAMPLE}}}", sample) for sample in self.samples}
        for results, target in itertools.product(self.samples.values(), targets.values()):
            results._check_output(target)
        for sample, results in self.samples.items():
            results.save(targets[sample], replace=replace)

    def __str__(self) -> str:
        return "\n".join(f"== {sample} ==\n{results}" for sample, results in self.samples.items())


def run_query(
    target: Mapping[str, Dataset | Location] | Dataset | Location,
    code: Code,
    constants: Mapping[str, object],
    namespace: Mapping[str, object] | None = None,
    cluster: Location | None = None,
) -> Results:
    def run_on(given: Dataset | Location, title: str, own: Mapping[str, object]) -> Results:
        dataset = given.__opened__() if isinstance(given, Dataset) else open_location(given)
        return run(
            dataset, script_for(dataset, code, own, namespace), title, cluster=cluster and location_text(cluster)
        )

    if not isinstance(target, Mapping):
        return run_on(target, "query", constants)
    if not target or SAMPLE in constants or not all(isinstance(sample, str) for sample in target):
        raise UsageError(f"samples are a dict from names to datasets, and each sets the constant '{SAMPLE}' itself")
    samples = {}
    for sample, dataset in target.items():
        try:
            samples[sample] = run_on(dataset, sample, {**constants, SAMPLE: sample})
        except Error as error:
            raise type(error)(f"sample '{sample}': {error}") from None
    return SampleResults(samples)


def query(
    samples: Mapping[str, Dataset | Location] | Dataset | Location,
    query: Code,
    /,
    *,
    cluster: Location | None = None,
    **constants: object,
) -> Results:
    """Runs a query on a dataset, or on each of a dict of them with the constant ``sample`` set to its name."""
    return run_query(samples, query, constants, cluster=cluster)
