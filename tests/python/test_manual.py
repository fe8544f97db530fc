"""Every example in the manual runs, and every link, command, flag and method that it names exists.

Each page starts afresh, with the files of manual_stock.py, and its examples run in order. manual_reader.py says how
each kind of block is taken. The lines of a `text` block must be among those that the example before it printed.
"""

import ast
import functools
import os
import re
import shlex
import shutil
import urllib.parse

import pytest

import orthant
from harness import ROOT, run
from manual_pages import PAGES, Example, anchors, code_in_text, examples, links
from manual_reader import SAMPLE_DATA, Reader
from manual_stock import stock

NOT_RUN = {
    r"^(scripts/|\. \.venv/bin/activate)": "installs Orthant: .ci/run does that, and runs the demo and the tests",
    r"^(cmake|cc) ": "builds from source: scripts/test and tests/c/installation.sh do that",
    r"^(sudo )?(\S*python )?bench/": "a benchmark",
    r"^docker ": "needs Docker, and a registry",
    r"^(import ROOT|from coffea|cdo )": "a peer's code",
}
WITHOUT_STOCK = {"docs/tutorials/events.md", "docs/tutorials/grids.md", "docs/tutorials/coming-from.md"}
NOT_EXAMPLES = {"", "json"}  # synopses, layouts of bytes, and abridged output


def is_exempt(example):
    return any(re.search(pattern, example.text, re.MULTILINE) for pattern in NOT_RUN)


def runnable(page):
    return [one for one in examples(page) if one.language not in NOT_EXAMPLES and not is_exempt(one)]


def flags_in(text):
    return set(re.findall(r"(?<![\w=-])--[a-z][a-z-]*", text))


def flags_of_script(script):
    """With those that the benchmarks of events share."""
    text = (ROOT / script).read_text()
    return flags_in(text) | (flags_in((ROOT / "bench/measure.py").read_text()) if "event_arguments(" in text else set())


@functools.cache
def flags_by_command():
    commands = re.findall(r"^  (\w+) ", run("--help").stdout, re.MULTILINE)
    flags = {command: flags_in(run(command, "--help").stdout) | {"--help"} for command in commands}
    return {name: own | flags["abstract"] if "--abstract" in own else own for name, own in flags.items()}


@pytest.fixture(scope="session")
def stocked(tmp_path_factory):
    return stock(tmp_path_factory.mktemp("stock"))


def copy_stock(stocked, folder, text):
    """But for the datasets that the page itself makes before it reads them."""
    shutil.copytree(stocked, folder, dirs_exist_ok=True)
    for dataset in folder.glob("*.ort"):
        first = re.search(rf"(build[ (]\"?|--out )?\b{re.escape(dataset.name)}", text)
        if first and first[1]:
            shutil.rmtree(dataset)


@pytest.mark.parametrize("page", [page for page in PAGES if runnable(page)])
def test_the_examples_run(page, tmp_path, request):
    text = "\n".join(example.text for example in runnable(page))
    if SAMPLE_DATA in text and not os.path.isdir(SAMPLE_DATA):
        pytest.skip("needs ferret-datasets, which 'scripts/setup test' installs")
    if "s3://lab" in text:
        request.getfixturevalue("minio")
    if page not in WITHOUT_STOCK:
        copy_stock(request.getfixturevalue("stocked"), tmp_path, text)
    for name in re.findall(r"^# (\w+\.py)$", text, re.MULTILINE):
        assert text.count(name) > 1, f"no command runs {name}"
    with Reader(tmp_path, request.getfixturevalue) as reader:
        for example in runnable(page):
            try:
                reader.follow(example)
            except Exception as problem:
                problem.add_note(f"in {example}")
                raise


@pytest.mark.parametrize(
    "text",
    ["true", "orthant --version; true", "orthant info $(true)", "orthant info /elsewhere", "orthant info none://x"],
)
def test_an_example_that_would_leave_the_folder_is_refused(text, tmp_path, request):
    with Reader(tmp_path, request.getfixturevalue) as reader, pytest.raises(AssertionError, match=r"known|stand-in"):
        reader.follow(Example("", 1, "sh", text))


def test_what_is_not_run_is_well_formed():
    exempt = [example for page in PAGES for example in examples(page) if example.language and is_exempt(example)]
    for pattern, reason in NOT_RUN.items():
        assert any(re.search(pattern, example.text, re.MULTILINE) for example in exempt), f"nothing is {reason}"
    for example in exempt:
        if example.language == "python":
            ast.parse(example.text)
            continue
        words = shlex.split(example.text, comments=True)
        for script in (ROOT / word for word in words if word.startswith(("scripts/", "bench/", "examples/"))):
            assert script.exists() or list(ROOT.glob(str(script.relative_to(ROOT)))), example
        if program := next((word for word in words if word.startswith(("scripts/", "bench/"))), None):
            assert flags_in(example.text) <= flags_of_script(program), example


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_and_flags_exist(page):
    flags = flags_by_command()
    any_flag = set().union(*flags.values(), {"--version", "--manual", "--completion"})
    blocks = [example.text for example in examples(page) if example.language in ("", "sh")]
    for code in [*code_in_text(page), *(line for block in blocks for line in re.split(r"\n(?! )", block))]:
        if command := re.match(r"orthant ([a-z]+)", code):
            assert command[1] in flags and flags_in(code) <= flags[command[1]], code
        elif script := re.match(r"(bench|scripts)/[\w/.]+", code):
            assert (ROOT / script[0]).exists(), code
            assert not flags_in(code) or flags_in(code) <= flags_of_script(script[0]), code
        elif code.startswith("--"):
            assert flags_in(code) <= any_flag, code


@pytest.mark.parametrize("page", PAGES)
def test_the_functions_exist(page):
    owners = {"orthant": orthant, "ds": orthant.Dataset}
    headers = "".join(path.read_text() for path in ROOT.glob("include/*.h"))
    for code in code_in_text(page):
        if (name := re.match(r"(orthant|ds)\.(\w\w+)", code)) and not code.endswith(".h"):
            assert hasattr(owners[name[1]], name[2]), code
        elif re.fullmatch(r"ort_\w+", code) and page != "docs/internals/architecture.md":
            assert re.search(rf"\b{code}\b", headers), code


@pytest.mark.parametrize("page", PAGES)
def test_the_links_lead_somewhere(page):
    for link in links(page):
        address = urllib.parse.urlsplit(link)
        if address.scheme:
            continue
        target = ((ROOT / page).parent / address.path).resolve() if address.path else ROOT / page
        assert target.exists() and target.is_relative_to(ROOT), link
        assert not address.fragment or address.fragment in anchors(str(target.relative_to(ROOT))), link


def test_the_readme_lists_every_page():
    assert set(PAGES) - set(links("README.md")) == {"README.md"}


def test_the_front_page_lists_every_page():
    assert set(PAGES) - {f"docs/{link}" for link in links("docs/index.md")} == {"README.md", "docs/index.md"}


def test_the_python_reference_has_every_public_name():
    page = (ROOT / "docs/reference/python-api.md").read_text()
    assert sorted(re.findall(r"^::: orthant\.(\w+)$", page, re.MULTILINE)) == sorted(orthant.__all__)
