"""Runs clang-tidy for scripts/lint, skipping each source that has passed with the same content."""

import argparse
import functools
import hashlib
import json
import re
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# The flags are g++'s, and its own build reports their warnings.
TIDY = ["clang-tidy-19", "--quiet", "--extra-arg=-Wno-error", "--extra-arg=-Wno-unknown-warning-option"]
PRECOMPILED_HEADER = re.compile(r' -include ("[^"]*|\S*)cmake_pch\.hxx"?')  # Only g++ can read it.
JOBS = 2  # Each can take a gigabyte.


@functools.cache
def included_names(file: Path) -> list[str]:
    return re.findall(r'^\s*#\s*include\s+["<]([^">]+)', file.read_text(errors="replace"), re.MULTILINE)


@dataclass
class Source:
    path: Path
    arguments: list[str]

    @functools.cached_property
    def files(self) -> set[Path]:
        """The source and every project header that it reaches."""
        folders = [Path(word[2:]) for word in self.arguments if word.startswith("-I")]
        found, waiting = {self.path}, [self.path]
        while waiting:
            file = waiting.pop()
            for name in included_names(file):
                candidates = (folder / name for folder in [file.parent, *folders])
                header = next((path.resolve() for path in candidates if path.is_file()), None)
                if header and header not in found:
                    found.add(header)
                    waiting.append(header)
        return found

    def fingerprint(self, tool_version: str) -> str:
        """Changes with all that decides the result, but not with the place of the checkout."""
        configs = [folder / ".clang-tidy" for folder in self.path.parents if folder.is_relative_to(ROOT)]
        flags = [word.replace(str(ROOT), "") for word in self.arguments if word != "-Werror"]
        contents = [
            hashlib.sha256(file.read_bytes()).hexdigest() for file in [*sorted(self.files), *configs] if file.exists()
        ]
        return hashlib.sha256(json.dumps([tool_version, TIDY, flags, contents]).encode()).hexdigest()


def read_sources(build: Path) -> dict[Path, Source]:
    entries = json.loads((build / "compile_commands.json").read_text())
    commands = {entry["file"]: PRECOMPILED_HEADER.sub("", entry["command"]) for entry in entries}
    sources = (Source(Path(file).resolve(), shlex.split(command)) for file, command in commands.items())
    return {source.path: source for source in sources}


def choose_sources(files: list[Path], sources: dict[Path, Source]) -> tuple[list[Source], list[Path]]:
    """Sources that between them reach the files, and the files that no source reaches."""
    chosen = [sources[file] for file in files if file in sources]
    unreached = []
    for file in files:
        if any(file in source.files for source in chosen):
            continue
        if users := [source for source in sources.values() if file in source.files]:
            chosen.append(min(users, key=lambda source: len(source.files)))
        else:
            unreached.append(file)
    return chosen, unreached


def check(source: Source, build: Path, passed: Path) -> bool:
    if passed.exists():
        return True
    flags = [word for word in source.arguments[1:] if Path(word).suffix not in (".c", ".cpp")]
    command = [*TIDY, str(source.path), "--", *flags]
    result = subprocess.run(command, cwd=build, capture_output=True, text=True, errors="replace")
    if result.returncode != 0:
        print(result.stdout + result.stderr, end="", flush=True)
        return False
    passed.touch()
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--cache", type=Path, required=True)
    parser.add_argument("files", type=Path, nargs="+")
    options = parser.parse_args()

    options.cache.mkdir(parents=True, exist_ok=True)
    version = subprocess.check_output([TIDY[0], "--version"], text=True).splitlines()[0]
    sources, unreached = choose_sources([file.resolve() for file in options.files], read_sources(options.build))
    for file in unreached:
        print(f"{file}: error: nothing in the build compiles this file")
    with ThreadPoolExecutor(JOBS) as pool:
        checks = [
            pool.submit(check, source, options.build, options.cache / source.fingerprint(version)) for source in sources
        ]
    return 0 if all(done.result() for done in checks) and not unreached else 1


if __name__ == "__main__":
    sys.exit(main())
