"""Makes golden/cases anew. The versions in requirements.txt always give the same bytes."""

import shutil
import sys
from importlib import metadata
from pathlib import Path

from recipes import arithmetic, attention, custom, low_bit, movement, network, numeric, quantized, recurrent

HERE = Path(__file__).resolve().parent


def require_pinned_versions() -> None:
    for line in (HERE / "requirements.txt").read_text().split():
        name, pinned = line.split("==")
        installed = metadata.version(name).split("+")[0]
        if installed != pinned:
            sys.exit(f"{name} is {installed}, but {HERE / 'requirements.txt'} pins {pinned}")


def main() -> None:
    require_pinned_versions()
    families = (arithmetic, attention, custom, low_bit, movement, network, numeric, quantized, recurrent)
    cases = [case for family in families for case in family.cases()]
    partial = HERE / "cases.partial"
    shutil.rmtree(partial, ignore_errors=True)
    for case in cases:
        case.save(partial / case.op / case.name)
    shutil.rmtree(HERE / "cases", ignore_errors=True)
    partial.rename(HERE / "cases")
    print(f"{len(cases)} cases of {len({case.op for case in cases})} operators")


if __name__ == "__main__":
    main()
