"""The cache of clang-tidy's results, with a stand-in that fails on the word `bad`."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

TOOL = """#!/bin/sh
[ "$1" = --version ] && echo 19 && exit
for word; do [ "$word" = -- ] && break; file=$word; done
echo run >>"$(dirname "$0")/runs"
! grep bad "$file"
"""


def make_checkout(root):
    (root / "scripts").mkdir(parents=True)
    shutil.copy(Path(__file__).resolve().parent.parent / "tidy.py", root / "scripts")
    files = {"a.cpp": '#include "a.h"', "a.h": '#include "b.h"', "b.h": "", "unused.h": "", ".clang-tidy": ""}
    for name, content in files.items():
        (root / name).write_text(content)
    entry = {"file": f"{root}/a.cpp", "command": f"c++ '-I{root}' -c '{root}/a.cpp'"}
    (root / "compile_commands.json").write_text(json.dumps([entry]))
    return root


def test_a_source_is_checked_again_only_when_its_result_may_differ(tmp_path):
    tool, runs = tmp_path / "clang-tidy-19", tmp_path / "runs"
    tool.write_text(TOOL)
    tool.chmod(0o755)

    def tidy(root, file):
        """The exit status, and whether the tool ran."""
        runs.unlink(missing_ok=True)
        command = [sys.executable, "scripts/tidy.py", "--build", ".", "--cache", tmp_path / "cache", file]
        environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}"}
        return subprocess.run(command, cwd=root, env=environment).returncode, runs.exists()

    root = make_checkout(tmp_path / "one")
    assert tidy(root, "a.cpp") == (0, True)
    assert tidy(root, "a.cpp") == (0, False)
    assert tidy(make_checkout(tmp_path / "another place"), "a.cpp") == (0, False)
    for changed in ["b.h", ".clang-tidy"]:
        (root / changed).write_text("changed")
        assert tidy(root, "b.h") == (0, True)
    assert tidy(root, "unused.h") == (1, False)
    (root / "a.cpp").write_text("bad")
    assert [tidy(root, "a.cpp"), tidy(root, "a.cpp")] == [(1, True), (1, True)]
