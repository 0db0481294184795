"""The installed package, used as docs/your-backend.md says. Nothing here builds Assay."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

GUIDE = (Path(__file__).parents[2] / "docs/your-backend.md").read_text()
BUILD = Path(os.environ["ASSAY_BIN"]).parent


def block(language, containing):
    (found,) = [text for text in re.findall(f"```{language}\n(.*?)```", GUIDE, re.S) if containing in text]
    return found


def shell(script, folder, prefix=None, status=0):
    environment = {**os.environ, "PREFIX": str(prefix), "PATH": f"{prefix}/bin:{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", script], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    shell(f"cmake --install '{BUILD}' --prefix first && mv first 'moved here'", folder)
    return folder / "moved here"


def test_the_python_backend_of_the_guide(prefix, tmp_path):
    source, command = block("python", "def prepare"), block("sh", "python:mine.py")
    (tmp_path / "mine.py").write_text(source)
    shell(command, tmp_path, prefix)
    (tmp_path / "mine.py").write_text(source.replace("np.multiply", "np.add"))
    shell(command, tmp_path, prefix, status=1)
    findings = json.loads((tmp_path / "assay-out/report.json").read_text())["findings"]
    assert {op for finding in findings for op in finding["ops"]} == {"Mul"}


def test_the_example_builds_against_the_package_and_its_ctest_can_pass_and_fail(prefix, tmp_path):
    assert "0 tests failed out of 3" in shell(block("sh", "ctest"), tmp_path, prefix)

    source, project = tmp_path / "mine/example.c", tmp_path / "mine/CMakeLists.txt"
    source.write_text(source.read_text().replace("a[i] + b[i]", "a[i] - b[i]"))
    with project.open("a") as lines:
        lines.write("assay_add_tests(all BACKEND plugin:$<TARGET_FILE:example> ARGS --cases 40)\n")
        lines.write("assay_add_tests(named BACKEND plugin:$<TARGET_FILE:example> OPS Abs ARGS --cases 40)\n")
    script = "cmake --build mine/build; ctest --test-dir mine/build -R '^(all|named)[.](Abs|Add|LeakyRelu)$'"
    assert dict(re.findall(r"#\d+: (\S+) [ .*]+(\w+)", shell(script, tmp_path, status=8))) == {
        "all.Abs": "Skipped",
        "all.Add": "Failed",
        "all.LeakyRelu": "Passed",
        "named.Abs": "Failed",
    }


WORKER = """
int main() { return assay::serve(*assay::make_engine_runtime({assay::reference::make_backend()},
                                                             assay::reference::evaluate, {})); }
"""
PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(Mine LANGUAGES CXX)
find_package(Assay REQUIRED COMPONENTS engine)
add_executable(mine mine.cpp)
target_link_libraries(mine PRIVATE Assay::engine Assay::reference Assay::serve)
"""


def test_a_worker_builds_from_the_installed_headers_and_libraries(prefix, tmp_path):
    headers = [path.relative_to(prefix / "include/assay") for path in (prefix / "include/assay").rglob("*.h")]
    assert not [path for path in headers if {"passes", "tests", "kernels", "conformance"} & set(path.parts)]
    (tmp_path / "mine.cpp").write_text("".join(f'#include "{path}"\n' for path in headers) + WORKER)
    (tmp_path / "CMakeLists.txt").write_text(PROJECT)
    shell('cmake -B build -DCMAKE_PREFIX_PATH="$PREFIX"; cmake --build build', tmp_path, prefix)
    shell("assay check --backend exec:build/mine --suite golden --op LSTM", tmp_path, prefix)


@pytest.mark.skipif(not (shutil.which("dpkg-shlibdeps") and shutil.which("file")), reason="needs dpkg-dev and file")
def test_the_debian_package_stands_alone(tmp_path):
    shell(f"cpack --config '{BUILD}/CPackConfig.cmake' -B made; dpkg-deb -x made/assay_*.deb root", tmp_path)
    assert "libonnx" in shell("dpkg-deb -f made/assay_*.deb Depends", tmp_path)
    installed = tmp_path / "root/usr"
    for path in (installed / "lib/cmake").rglob("*.cmake"):
        assert str(BUILD) not in path.read_text(), path
    shell("mkdir empty; cd empty; assay check --backend reference --op Conv --cases 3", tmp_path, installed)
