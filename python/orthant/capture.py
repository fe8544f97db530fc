"""Turns a Python function or a notebook cell into a script, with the constants and helpers that it refers to.

A function becomes a ``def`` of the query language. Its body keeps the user's own text, line for line, but for names
that have to change; so the engine's messages can point at the user's file.
"""

import ast
import inspect
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType, ModuleType
from typing import Any

from .calls import warn
from .errors import UsageError
from .library_functions import is_of_a_library, translate
from .opened import opened_of
from .scripts import SAMPLE, Code, Script, is_numpy, literal
from .sources import Use, assigned, body_of, bound_within, find_source, locals_of, namespace_of, uses


def _same(a: object, b: object) -> bool:
    return a is b or (literal(a) is not None and literal(a) == literal(b))


def _bind(script: Script, name: str, value: object) -> None:
    if not name.isidentifier():
        raise UsageError(f"{name!r} is not a name that a query can read")
    if grid := opened_of(value):
        script.grids[name] = grid.handle
    elif (text := literal(value)) is not None:
        script.settings.append(f"{name}={text}")
    else:
        raise UsageError(
            f"a query cannot use '{name}', a {type(value).__name__}: it takes numbers, strings, grids, "
            "plain functions, and tuples, lists and dicts of numbers and strings"
        )


class Capture:
    def __init__(
        self, given: Mapping[str, object], is_column: Callable[[str], bool], avoided: Iterable[str] = ()
    ) -> None:
        self._given, self._is_column, self._avoided = given, is_column, {"row", *avoided}
        self._unused = {name for name in given if name != SAMPLE and not opened_of(given[name])}
        self._script = Script()
        self._lines: list[str] = []
        self._taken: dict[str, object] = dict.fromkeys(self._avoided, self)
        self._locals: set[str] = set()
        self._left: set[str] = set()  # for the engine to find: columns and its own functions
        self._made_up: set[str] = set()

    def script(self, code: Code, namespace: Mapping[str, object]) -> Script:
        if isinstance(code, str):
            self._add_text(code, namespace)
        elif isinstance(code, FunctionType):
            self._add_call(code)
        else:
            raise UsageError(f"a query is text or a plain Python function, not a {type(code).__name__}")
        # A script has one outer scope, so what comes along must neither hide another name nor be hidden.
        brought = {name for name, value in self._taken.items() if value is not self}
        if clashes := (brought & self._left) | (self._made_up & self._locals):
            return Capture(self._given, self._is_column, self._avoided | clashes).script(code, namespace)
        for name in sorted(self._unused):
            warn(f"'{name}' is set, but the query does not use it")
        self._script.text = "\n".join(self._lines)
        return self._script

    def _add_text(self, text: str, namespace: Mapping[str, object]) -> None:
        lines = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").split("\n")
        first = next((line for line in lines if line.strip()[:1] not in ("", "#")), "")
        lines = [line.removeprefix(first[: len(first) - len(first.lstrip())]) for line in lines]
        try:
            tree = ast.parse("\n".join(lines))
        except SyntaxError:
            tree = ast.Module([], [])  # the engine says what is wrong
            self._unused.clear()
        self._locals |= bound_within(tree)
        own = set(assigned(tree))
        self._taken |= dict.fromkeys(own - self._given.keys(), self)
        self._rewrite(lines, uses(tree, own - self._given.keys()), namespace, "line {}".format)
        self._add_lines(lines, [f"line {number + 1}" for number in range(len(lines))])

    def _add_call(self, function: FunctionType) -> None:
        """Constants fill the parameters of their names, and the row the one that is left."""
        words, has_row = [], False
        for name, parameter in inspect.signature(function, follow_wrapped=False).parameters.items():
            if name in self._given:
                self._unused.discard(name)
                words.append(f"{name}={self._name_for(name, self._given[name])}")
            elif parameter.default is parameter.empty and has_row:
                raise UsageError(f"{function.__name__}() needs a value for '{name}': one parameter at most is the row")
            elif parameter.default is parameter.empty:
                words.append(f"{name}=row")
                has_row = True
        name = self._name_for(f"_{function.__name__.strip('<>')}", function)
        self._add_lines([f"{name}({', '.join(words)})"], [self._place(function, function.__code__.co_firstlineno)])

    @staticmethod
    def _place(function: FunctionType, line: int) -> str:
        file = function.__code__.co_filename
        is_cell = "ipykernel_" in file or file.startswith("<ipython")
        return f"{function.__name__}() in {'its cell' if is_cell else file}, line {line}"

    def _add_lines(self, lines: list[str], places: list[str]) -> None:
        self._lines += lines
        self._script.places += places

    def _name_for(self, wanted: str, value: object) -> str:
        """Defines it, unless it is there already. Two modules may each have their own thing of one name."""
        name, is_function = wanted, isinstance(value, FunctionType)
        while name in self._taken or (is_function and self._is_column(name)):
            if name in self._taken and _same(self._taken[name], value):
                return name
            name += "_"
        self._taken[name] = value
        if isinstance(value, FunctionType):
            self._define(name, value)
        else:
            _bind(self._script, name, value)
        return name

    def _name_for_library(self, function: object, text: str, call: ast.Call | None, place: str) -> str:
        """A function that needs a definition gets one for each use, so that messages name the line of that use."""
        try:
            name, parameters, body = translate(function, text, call)
        except UsageError as error:
            raise UsageError(f"{place}: {error}") from None
        if not body:
            self._left.add(name)
            return name
        self._left |= {use.name.id for use in uses(ast.parse(f"lambda {parameters}: {body}"), set())}
        while name in self._taken or self._is_column(name):
            name += "_"
        self._taken[name] = function
        self._made_up.add(name)
        self._add_lines([f"def {name}({parameters}): return {body}"], [place])
        return name

    def _define(self, name: str, function: FunctionType) -> None:
        lines, node = find_source(function)
        words = []
        for key, parameter in inspect.signature(function, follow_wrapped=False).parameters.items():
            if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
                raise UsageError(f"{self._place(function, node.lineno)}: a query's functions cannot take {parameter}")
            has_default = parameter.default is not parameter.empty
            words.append(f"{key}={self._name_for(f'{name}_{key}', parameter.default)}" if has_default else key)
        self._locals |= bound_within(node)
        body = body_of(node)
        first, last = body[0].lineno, body[-1].end_lineno or 0
        found = [use for part in body for use in uses(part, locals_of(node))]
        lines[last - 1] = lines[last - 1].encode()[: body[-1].end_col_offset].decode()
        self._rewrite(lines, found, namespace_of(function), lambda line: self._place(function, line))
        before, start = (part.decode() for part in _cut(lines[first - 1], body[0].col_offset))
        if isinstance(node, ast.Lambda):
            lines[first - 1] = " return (".ljust(len(before)) + start
            lines[last - 1] += ")"
        elif before.strip():
            lines[first - 1] = " " * len(before) + start
        self._add_lines(
            [f"def {name}({', '.join(words)}):", *lines[first - 1 : last]],
            [self._place(function, line) for line in (node.lineno, *range(first, last + 1))],
        )

    def _rewrite(
        self, lines: list[str], found: Iterable[Use], namespace: Mapping[str, object], place: Callable[[int], str]
    ) -> None:
        edits = []
        for use in found:
            if edit := self._resolve(use, namespace, place(use.name.lineno)):
                edits.append((use.name, *edit))
            else:
                self._left.add(use.name.id)
        for name, end, text in sorted(edits, key=lambda edit: (edit[0].lineno, edit[0].col_offset), reverse=True):
            if text == name.id and end is name:
                continue
            if end.end_lineno != name.lineno:
                raise UsageError(f"line {name.lineno}: write '{ast.unparse(end)}' on one line")
            line = lines[name.lineno - 1]
            before, after = _cut(line, name.col_offset)[0], _cut(line, end.end_col_offset or 0)[1]
            lines[name.lineno - 1] = before.decode() + text + after.decode()

    def _resolve(self, use: Use, namespace: Mapping[str, object], place: str) -> tuple[ast.expr, str] | None:
        """The last node of the name or dotted name to replace, and with what. None leaves it to the engine."""
        name = use.name.id
        value: Any
        if name in self._given:
            self._unused.discard(name)
            value = self._given[name]
        elif name not in namespace or name == "row":
            return None
        else:
            value = namespace[name]
            if not (use.call and not use.attributes) and self._is_column(name):
                if value is None or literal(value) is None or (is_numpy(value) and value.ndim):
                    return None
                raise UsageError(
                    f"'{name}' is both a column and a Python variable: write row.{name} for the column, "
                    "or rename the variable"
                )
        end: ast.expr = use.name
        for attribute in use.attributes:
            if opened_of(value) or isinstance(value, Mapping | str) or not hasattr(value, attribute.attr):
                break
            if not isinstance(value, ModuleType) and getattr(getattr(value, attribute.attr), "__self__", None) is value:
                break  # a method is not the engine's function of that name
            value, end, name = getattr(value, attribute.attr), attribute, f"{name}_{attribute.attr}"
        is_whole = end is (use.attributes[-1] if use.attributes else use.name)
        if is_of_a_library(value):
            return end, self._name_for_library(value, ast.unparse(end), use.call if is_whole else None, place)
        if use.call and is_whole and not callable(value):
            return None  # as when `hist` is also a module, or `count` a number
        if use.is_added and is_whole and is_numpy(value) and value.ndim:
            raise UsageError(
                f"a query takes the array '{ast.unparse(end)}' as a list, which + would join; add in Python"
            )
        if (name := self._name_for(name, value)) != use.name.id:
            self._made_up.add(name)
        return end, name


def _cut(line: str, offset: int) -> tuple[bytes, bytes]:
    """Python counts columns in bytes."""
    return line.encode()[:offset], line.encode()[offset:]


def script_of(
    code: Code,
    constants: Mapping[str, object],
    is_column: Callable[[str], bool],
    *,
    namespace: Mapping[str, object] | None = None,
) -> Script:
    """Text takes other names from ``namespace``; a function, from wherever Python would."""
    is_plain = SAMPLE not in constants and not any(map(callable, constants.values()))
    if isinstance(code, str) and namespace is None and is_plain:
        script = Script(code)
        for name, value in constants.items():
            _bind(script, name, value)
        return script
    return Capture(constants, is_column).script(code, namespace or {})
