"""Turns a user's code into a script for one dataset, and runs it."""

from collections.abc import Callable, Mapping

from .arguments import Columns, column_list, option_texts
from .calls import Call
from .capture import script_of
from .keywords import check_constants, check_for_abstract
from .library import Handle, library
from .opened import Opened, Queried
from .results import Results
from .scripts import Code, Script

Abstracts = Mapping[str, Mapping[str, object]]
Watcher = Callable[[Results], object]


def script_for(
    dataset: Opened, code: Code, constants: Mapping[str, object], namespace: Mapping[str, object] | None = None
) -> Script:
    script = script_of(code, constants, lambda name: name in dataset.readable_names, namespace=namespace)
    check_constants(constants, script)
    return script


def run(
    dataset: Opened,
    script: Script,
    title: str = "query",
    watch: Watcher | None = None,
    abstracts: Abstracts | None = None,
    **options: object,
) -> Results:
    call, results = Call(title, dataset.handle, script=script, **options), Handle(library().ort_results_free)
    for name, definition in (abstracts or {}).items():
        check_for_abstract(definition, "replace")
        call.set(abstract=name, **option_texts(definition))
    if watch:
        call.watch(lambda estimate: watch(Results(estimate, Queried(dataset))))
    call.once("ort_dataset_query", dataset.handle, script.text, call.options, results.out)
    return Results(results, Queried(dataset))


def choosing(
    dataset: Opened, title: str, columns: Columns, where: Code | None, constants: Mapping[str, object]
) -> Call:
    """A call that takes some columns of the rows in which ``where`` holds."""
    script = None if where is None else script_for(dataset, where, constants)
    if constants and not script:
        raise TypeError(f"unexpected argument '{min(constants)}': constants are for where=")
    return Call(title, dataset.handle, script=script, where=script and script.text, columns=column_list(columns))
