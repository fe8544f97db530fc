"""The parts that many modules need exist once, and the library leaves its host's Jansson alone."""

import re
import subprocess
import sys

import pytest

from harness import ROOT, environment

SOURCES = {str(p.relative_to(ROOT)): p.read_text() for p in [*ROOT.glob("src/**/*.c"), *ROOT.glob("python/**/*.py")]}

HOST = """
import ctypes, os
from orthant.library import library

def allocator():
    found = ctypes.c_void_p()
    jansson.json_get_alloc_funcs(ctypes.byref(found), None)
    return found.value

jansson = ctypes.CDLL("libjansson.so.4", os.RTLD_GLOBAL)
before = allocator()
library()
assert allocator() == before
"""


@pytest.mark.parametrize(
    ("pattern", "files"),
    [
        ("fnmatch", ["python/orthant/globs.py", "src/base/glob.c"]),
        (
            r'\b(send|write)\(\S*(child|python)\W+socket|ort_python_send|"<QQ"',
            ["python/orthant/messages.py", "src/base/child.c"],
        ),
    ],
    ids=["globs", "messages"],
)
def test_one_file_of_each_language_does_it(pattern, files):
    assert sorted(name for name, text in SOURCES.items() if re.search(pattern, text)) == files


def test_loading_the_library_keeps_the_allocator_of_its_host():
    subprocess.run([sys.executable, "-c", HOST], env=environment(), check=True)
