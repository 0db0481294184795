"""The scripts, on a toy project and with stand-ins for the package tools."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest

SCRIPTS = Path(__file__).resolve().parent.parent

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(Toy NONE)
option(ASSAY_TESTS "" ON)
option(ASSAY_WERROR "" OFF)
option(ASSAY_QUICK "" OFF)
add_custom_command(OUTPUT built DEPENDS program VERBATIM
  COMMAND sh -n ${CMAKE_SOURCE_DIR}/program
  COMMAND install -D ${CMAKE_SOURCE_DIR}/program bin/assay
  COMMAND touch built)
add_custom_target(assay ALL DEPENDS built)
if(ASSAY_TESTS)
  enable_testing()
  add_test(NAME passes COMMAND true)
  add_test(NAME fails COMMAND false)
  add_test(NAME gpu_skips COMMAND false)
  add_test(NAME cpu_skips COMMAND false)
  set_tests_properties(gpu_skips cpu_skips PROPERTIES SKIP_RETURN_CODE 1)
  set_tests_properties(gpu_skips PROPERTIES LABELS gpu)
endif()
"""


def write_program(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


class Checkout:
    def __init__(self, folder):
        self.folder = folder
        self.root = folder / "my checkout"
        shutil.copytree(SCRIPTS, self.root / "scripts")
        shutil.copy(SCRIPTS.parent / "CMakePresets.json", self.root)
        (self.root / "CMakeLists.txt").write_text(PROJECT)
        (self.root / "scripts/setup/python.sh").write_text("use_python_environment() { :; }")
        write_program(self.root / "program", 'pwd; printf "<%s>" "$@"; exit 7')

        self.tools = folder / "tools"
        self.tools.mkdir()
        write_program(self.tools / "dpkg-query", 'for p; do [ "$p" = "$MISSING" ] || echo "$p installed"; done')
        write_program(self.tools / "apt-get", f'echo chatter; echo "$*" >>"{folder}/apt.log"; exit $APT_STATUS')
        write_program(self.tools / "sudo", 'exec "$@"')

    def start(self, script, *arguments, **variables):
        environment = {**os.environ, "PATH": f"{self.tools}:{os.environ['PATH']}", "CI": "", "ASSAY_PRESET": ""}
        environment.update(variables)
        command = [self.root / "scripts" / script, *arguments]
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=self.folder, env=environment, stdout=pipe, stderr=pipe, text=True)

    def run(self, script, *arguments, **variables):
        process = self.start(script, *arguments, **variables)
        output, errors = process.communicate()
        return subprocess.CompletedProcess(script, process.returncode, output, errors)


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path.resolve())


def test_runs_the_program_in_the_callers_folder_through_a_link(checkout):
    link = checkout.folder / "link"
    link.symlink_to(checkout.root / "scripts/assay")
    first = checkout.run(link, "a b", "")
    assert (first.returncode, first.stdout) == (7, f"{checkout.folder}\n<a b><>")
    assert "configuring" in first.stderr
    assert checkout.run(link).stderr == ""
    assert not (checkout.folder / "apt.log").exists()


def test_concurrent_calls_configure_once(checkout):
    processes = [checkout.start("assay") for _ in range(3)]
    assert sum("configuring" in process.communicate()[1] for process in processes) == 1
    assert [process.returncode for process in processes] == [7, 7, 7]


def test_a_moved_checkout_builds_again(checkout):
    checkout.run("assay")
    checkout.root = checkout.root.rename(checkout.folder / "moved")
    write_program(checkout.root / "program", "echo new")
    assert checkout.run("assay").stdout == "new\n"


def test_a_failed_build_shows_its_errors_and_runs_nothing(checkout):
    checkout.run("assay")
    write_program(checkout.root / "program", "fi")
    result = checkout.run("assay")
    assert (result.returncode, result.stdout) == (2, "")
    assert "FAILED: built" in result.stderr


def test_installs_only_what_is_missing_and_needed(checkout):
    checkout.run("assay", MISSING="libgtest-dev")
    assert not (checkout.folder / "apt.log").exists()
    result = checkout.run("assay", MISSING="oclgrind")
    assert result.returncode == 7
    assert "chatter" not in result.stdout + result.stderr
    assert (checkout.folder / "apt.log").read_text().endswith("install -y --no-install-recommends oclgrind\n")


def test_prints_the_command_when_it_cannot_install(checkout):
    result = checkout.run("assay", MISSING="oclgrind", APT_STATUS="100")
    assert result.returncode == 2
    assert result.stderr.endswith("apt-get update && apt-get install -y --no-install-recommends oclgrind\n")


def test_ctest_gets_the_arguments_and_decides_the_status(checkout):
    checkout.run("assay")
    assert checkout.run("test", "-E", "fails").returncode == 0
    assert checkout.run("test").returncode != 0
    assert checkout.run("test", "-R", "nothing").returncode != 0


def test_ci_allows_no_warning_and_only_gpu_skips(checkout):
    assert checkout.run("test", "-R", "passes|gpu_skips", CI="true").returncode == 0
    assert "ASSAY_WERROR:BOOL=ON" in (checkout.root / "build/CMakeCache.txt").read_text()
    result = checkout.run("test", "-E", "fails", CI="true")
    assert result.returncode == 1
    assert result.stderr.endswith("were:\ncpu_skips\n")


def test_the_quick_preset_has_a_build_folder_of_its_own(checkout):
    for preset, folder, is_quick in ("quick", "build-quick", "ON"), ("", "build", "OFF"):
        assert checkout.run("assay", ASSAY_PRESET=preset).returncode == 7
        assert f"ASSAY_QUICK:BOOL={is_quick}" in (checkout.root / folder / "CMakeCache.txt").read_text()
    assert "default or quick" in checkout.run("assay", ASSAY_PRESET="fast").stderr
