"""Sums up an lcov file for scripts/fuzz: the share of lines reached under each given path, which must be 90%."""

import argparse
import re
import sys
from collections import defaultdict
from pathlib import Path

FLOOR = 0.9


def read_lines(lcov: Path) -> dict[Path, dict[int, bool]]:
    """Whether each line was reached. Links are resolved, since a header is known by several paths."""
    files: dict[Path, dict[int, bool]] = defaultdict(dict)
    lines: dict[int, bool] = {}
    for record in lcov.read_text().splitlines():
        if record.startswith("SF:"):
            lines = files[Path(record[3:]).resolve()]
        elif counted := re.match(r"DA:(\d+),(\d+)", record):
            number = int(counted[1])
            lines[number] = lines.get(number, False) or counted[2] != "0"
    return files


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("lcov", type=Path)
    parser.add_argument("unreached", type=Path, help="gets the lines that were not reached")
    parser.add_argument("paths", type=Path, nargs="+")
    options = parser.parse_args()

    files = read_lines(options.lcov)
    unreached = []
    total = 0
    for path in options.paths:
        lines = [
            (file, number, reached)
            for file in sorted(files)
            if file.is_relative_to(path.resolve())
            for number, reached in files[file].items()
        ]
        if not lines:
            sys.exit(f"{path}: the fuzzers hold none of its code")
        missed = [f"{file}:{number}\n" for file, number, reached in lines if not reached]
        print(f"{1 - len(missed) / len(lines):6.1%} of {len(lines):5} lines  {path}")
        unreached += missed
        total += len(lines)
    options.unreached.write_text("".join(unreached))
    share = 1 - len(unreached) / total
    print(f"{share:6.1%} of {total:5} lines  in all; the others are listed in {options.unreached}")
    return 0 if share >= FLOOR else 1


if __name__ == "__main__":
    sys.exit(main())
