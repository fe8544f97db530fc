"""The example commands for sites, against imitations of their tools. That shows their own logic, and no more."""

import os
import sys

import numpy as np
import pytest

from harness import ROOT, build, query, run

# A released file is empty, and a restore takes one look at its action.
LFS = r"""#!/usr/bin/env bash
verb=$1; shift
for name; do case $verb in
hsm_archive) cp "$name" "$SITE/" ;;
hsm_release) [[ -e $SITE/$name ]] && : > "$name" ;;
hsm_restore) : > "$SITE/$name.asked" ;;
hsm_action)
    if [[ -e $SITE/$name.running ]]; then cp "$SITE/$name" .; rm "$SITE/$name.running"; fi
    if [[ -e $SITE/$name.asked ]]; then mv "$SITE/$name".{asked,running}; echo "$name: RESTORE running"
    else echo "$name: NOOP"; fi ;;
hsm_state)
    if [[ ! -e $SITE/$name ]]; then echo "$name: (0x00000000)"
    elif [[ -s $name ]]; then echo "$name: (0x00000009) exists archived, archive_id:1"
    else echo "$name: (0x0000000d) released exists archived, archive_id:1"; fi ;;
esac; done
"""
HSI = r"""#!/usr/bin/env bash
set -e; shopt -s nullglob
while read -r verb first second third; do case $verb in
mkdir) mkdir -p "$second" ;;
put) cp "$first" "$third" ;;
cget) head -c 9 "$third" > "$first"; sleep 0.02; cp "$third" "$first" ;;
rm) rm "$first" ;;
ls) for file in "$second"/*; do
        stat --printf 'FILE\t%n\t%s\t%s\t%i+0\tAB123400\t5\t0\t1\n' "$file"
    done ;;
esac; done < "${2#in }"
"""
GFAL2 = """
import errno, os, shutil, types

class GError(Exception):
    def __init__(self, code):
        self.code, self.message = code, os.strerror(code)

def path(url):
    if not os.path.exists(url := url.split("://")[1]):
        raise GError(errno.ENOENT)
    return url

class creat_context:
    transfer_parameters = types.SimpleNamespace
    def filecopy(self, settings, source, target):
        os.makedirs(os.path.dirname(target := target.split("://")[1]), exist_ok=True)
        shutil.copy(path(source), target)
    def getxattr(self, url, name):
        return path(url) and "NEARLINE"
    def bring_online(self, urls, lifetime, timeout, is_async):
        return [open(path(url) + ".asked", "w").close() for url in urls], "a/token"
    def bring_online_poll(self, urls, token):
        assert token == "a/token"
        asked = [path(url) + ".asked" for url in urls]
        return [os.remove(mark) or GError(errno.EAGAIN) if os.path.exists(mark) else None for mark in asked]
    def release(self, urls, token):
        assert token == "a/token"
    def unlink(self, url):
        os.remove(path(url))
"""


def packs_with_bytes(folder):
    return [path for path in folder.rglob("*.pack") if path.stat().st_size]


@pytest.mark.parametrize("example", ["lustre", "hpss", "gfal"])
def test_an_example_archives_recalls_and_removes(example, tmp_path):
    tools, site, staging = (tmp_path / name for name in ("tools", "site", "staging"))
    for folder in (tools, site, staging):
        folder.mkdir()
    for name, text in {"lfs": LFS, "hsi": HSI, "gfal2.py": GFAL2}.items():
        (tools / name).write_text(text)
        (tools / name).chmod(0o755)
    env = {
        "ORTHANT_TAPE_COMMAND": str(ROOT / "examples/tape" / example),
        "PATH": os.pathsep.join([str(tools), os.path.dirname(sys.executable), os.environ["PATH"]]),
        "PYTHONPATH": str(tools),
        "SITE": str(site),
        "STAGING_ROOT": str(staging),
        "HPSS_ROOT": str(site),
        "TAPE_URL": f"site://{site}",
    }
    values = np.random.default_rng(0).random(1000)
    path = build(tmp_path, {"x": values}, "--leaf-size", 250, "--pack-size", "2K")
    count = len(packs_with_bytes(path))
    run("archive", path, staging / "d", env=env)
    assert len(packs_with_bytes(site)) == count > 1 and not packs_with_bytes(path) + packs_with_bytes(staging)
    found = query(path, "select('s', x=x)", env=env)
    assert found["results"]["s"]["columns"]["x"] == values.tolist() and found["scan"]["packs_recalled"] == count
    assert not packs_with_bytes(staging)
    run("build", path, path.parent / "events.parquet", "--replace")
    run("gc", path, "--keep", 1, "--grace", 0, "--sole-owner", env=env)
    assert not list((staging if example == "lustre" else site).rglob("*.pack"))
