"""Every option is a row of src/options/table.c, and the command and the C API take them from there."""

import json
import re

import pytest

import orthant
from harness import ROOT, build, run
from orthant.calls import Call

SOURCE = ROOT / "src"
COMPLETED = dict(re.findall(r"\*:(\w+):-\*\) choices='(.*)'", run("--completion").stdout))


def files_with(pattern):
    return [str(path.relative_to(SOURCE)) for path in SOURCE.rglob("*.[ch]") if re.search(pattern, path.read_text())]


def test_one_file_declares_options_and_one_reads_arguments():
    assert files_with(r'"  --[a-z]') == ["options/table.c"]
    assert files_with(r"struct option\b") == ["cli/arguments.c"]


@pytest.mark.parametrize("option", ["no-prune", "skip-bad", "sole-owner", "min-cells", "task-size"])
def test_no_other_file_knows_a_plain_option_by_name(option):
    assert files_with(f'"(  --)?{option}[" ]') == ["options/table.c"]


@pytest.mark.parametrize("command", COMPLETED)
def test_an_option_takes_a_value_if_its_help_shows_one(command):
    for option, value in re.findall(r"^ +(--[a-z-]+)( \S)?", run(command, "--help").stdout, re.M):
        assert option in COMPLETED[command].split()
        assert (f"{option} needs a value" in run(command, option, status=2).stderr) == bool(value), option


@pytest.mark.parametrize("options", [{"json": True}, {"port": 0}, {"with": "a=b"}, {"e": "1"}, {"": True}])
def test_the_library_refuses_the_options_of_the_command_alone(options):
    with pytest.raises(orthant.UsageError, match="there is no option"):
        Call("test", **options)


def test_an_ambiguous_abbreviation_is_refused():
    assert "unknown option '--rep'" in run("build", "--rep", status=2).stderr


def test_a_build_gives_the_settings_after_an_abstract_to_it(tmp_path):
    dataset = build(tmp_path, {"n": [1, 2]}, "--abstract", "by_n", "--index", "n", "--set", "k=1")
    (abstract,) = json.loads(run("info", dataset, "--json").stdout)["abstracts"]
    assert abstract["options"] == {"index": "n", "set": ["k=1"]}
