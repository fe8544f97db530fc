"""The source text of a Python function, and the names that it takes from outside."""

import ast
import inspect
import linecache
from collections.abc import Iterator
from dataclasses import dataclass
from types import FunctionType

from .errors import UsageError

Function = ast.FunctionDef | ast.Lambda
Comprehension = ast.ListComp | ast.GeneratorExp | ast.SetComp | ast.DictComp


@dataclass
class Use:
    """A name from outside, and the attributes that follow it: ``nodes`` are ``a``, ``a.b``, ``a.b.c``."""

    name: ast.Name
    attributes: list[ast.Attribute]
    call: ast.Call | None
    is_added: bool


def _start(node: Function) -> int:
    return min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", []))])


def _holds(node: ast.stmt | ast.expr, places: list[tuple[int, int]]) -> bool:
    first, last = (node.lineno, node.col_offset), (node.end_lineno or 0, node.end_col_offset or 0)
    return all(first <= place < last for place in places)


def find_source(function: FunctionType) -> tuple[list[str], Function]:
    """The lines of its file or notebook cell, and its own part of their syntax."""
    code = function.__code__
    linecache.checkcache(code.co_filename)  # its module may have been edited and reloaded
    lines = linecache.getlines(code.co_filename, function.__globals__)
    try:
        nodes = [node for node in ast.walk(ast.parse("".join(lines))) if isinstance(node, Function)]
    except SyntaxError:
        nodes = []
    found = [
        node
        for node in nodes
        if _start(node) == code.co_firstlineno and getattr(node, "name", "<lambda>") == code.co_name
    ]
    if len(found) > 1:  # lambdas on one line
        places = [(line, at) for line, _, at, end in code.co_positions() if line and at is not None and (at or end)]
        found = [node for node in found if _holds(body_of(node)[0], places)][-1:]
    if not found or [arg.arg for arg in parameters(found[0])] != list(
        inspect.signature(function, follow_wrapped=False).parameters
    ):
        raise UsageError(
            f"cannot find the source of {function.__name__}() in {code.co_filename}; "
            "write it in a file or a notebook cell, or give the query as text"
        )
    return [line.rstrip("\r\n") for line in lines], found[0]


def parameters(node: Function) -> list[ast.arg]:
    given = node.args
    return [arg for arg in (*given.posonlyargs, *given.args, given.vararg, *given.kwonlyargs, given.kwarg) if arg]


def body_of(node: Function) -> list[ast.stmt] | list[ast.expr]:
    return [node.body] if isinstance(node, ast.Lambda) else node.body


def assigned(node: ast.AST) -> Iterator[str]:
    """The names that a statement binds in its own scope."""
    if isinstance(node, ast.FunctionDef):
        yield node.name
    elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
        yield node.id
    elif not isinstance(node, ast.Lambda | Comprehension):
        for child in ast.iter_child_nodes(node):
            yield from assigned(child)


def locals_of(node: Function) -> set[str]:
    return {arg.arg for arg in parameters(node)} | {name for part in body_of(node) for name in assigned(part)}


def bound_within(node: ast.AST) -> set[str]:
    """The names that it binds, in its own scope or any inside."""
    names = set() if isinstance(node, Function) else set(assigned(node))
    for part in ast.walk(node):
        if isinstance(part, Function):
            names |= locals_of(part)
        elif isinstance(part, ast.comprehension):
            names.update(assigned(part.target))
    return names


def uses(node: ast.AST, bound: set[str], parent: ast.AST | None = None) -> Iterator[Use]:
    attributes, base = list[ast.Attribute](), node
    while isinstance(base, ast.Attribute):
        attributes.insert(0, base)
        base = base.value
    if isinstance(base, ast.Name):
        if base.id not in bound:
            call = parent if isinstance(parent, ast.Call) and node is parent.func else None
            yield Use(base, attributes, call, isinstance(getattr(parent, "op", None), ast.Add))
    elif isinstance(node, Function):
        yield from uses(node.args, bound)
        for part in body_of(node):
            yield from uses(part, bound | locals_of(node))
    else:
        if isinstance(node, Comprehension):
            bound = bound | {name for loop in node.generators for name in assigned(loop.target)}
        for child in ast.iter_child_nodes(node):
            yield from uses(child, bound, node)


def namespace_of(function: FunctionType) -> dict[str, object]:
    names = dict(function.__globals__)
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            names[name] = cell.cell_contents
        except ValueError:  # not assigned yet
            names.pop(name, None)
    return names
