"""The Python modules depend one way. Imports inside functions, and those for type checking, count too."""

import ast
import graphlib

from harness import ROOT

PACKAGE = ROOT / "python/orthant"
TREES = {
    ".".join(p.relative_to(PACKAGE).with_suffix("").parts): ast.parse(p.read_text()) for p in PACKAGE.rglob("*.py")
}
# A module of the top folder imports only those before it.
ORDER = """
    errors settings labels globs environment messages child arguments library extensions
    scripts calls keywords input_files opened sources library_functions capture layouts xarray_backend locators
    groups addition frames plotting display result results queries tables batches regions maps
    dataset building samples magic __init__
"""


def imports_of(module):
    for node in ast.walk(TREES[module]):
        if isinstance(node, ast.ImportFrom) and node.level:
            start = [*module.split(".")[: -node.level], *filter(None, [node.module])]
            for alias in node.names:
                candidates = ([*start, alias.name], start, [*start, "__init__"])
                yield next(name for name in map(".".join, candidates) if name in TREES)


def test_no_module_imports_a_later_one():
    order = ORDER.split()
    assert sorted(order) == sorted(module for module in TREES if "." not in module)
    later = [(module, used) for i, module in enumerate(order) for used in imports_of(module) if used in order[i:]]
    assert later == []


def test_no_cycle_runs_through_a_subpackage():
    graphlib.TopologicalSorter({module: set(imports_of(module)) for module in TREES}).prepare()


def test_only_its_own_module_uses_the_private_members_of_a_dataset():
    def private_names(tree, of_self):
        for node in ast.walk(tree):
            if isinstance(node, ast.Attribute) and (ast.unparse(node.value) == "self") == of_self:
                yield node.attr
            elif of_self and isinstance(node, ast.FunctionDef):
                yield node.name

    private = {name for name in private_names(TREES["dataset"], True) if name[0] == "_" and name[-1] != "_"}
    assert private
    assert [module for module, tree in TREES.items() if private & set(private_names(tree, False))] == []
