import argparse
import importlib
import pkgutil
import sys
from types import ModuleType

from benchmarks import calibration, causes, groups, kernel_slips, time_machine
from benchmarks.comparison import BenchmarkError, Comparison, UnavailableError, table

STUDIES: dict[str, ModuleType] = {
    "calibration": calibration,
    "causes": causes,
    "kernel-slips": kernel_slips,
    "time-machine": time_machine,
}


def all_groups() -> dict[str, ModuleType]:
    names = sorted(module.name for module in pkgutil.iter_modules(groups.__path__))
    return {name.replace("_", "-"): importlib.import_module(f"{groups.__name__}.{name}") for name in names}


def run_group(name: str, group: ModuleType, is_required: bool) -> bool:
    """Prints what was measured, also if the group stops half way. Returns whether all went well."""
    print(f"## {name}: {group.__doc__}\n", flush=True)
    rows: list[Comparison] = []
    problem: BenchmarkError | None = None
    try:
        rows.extend(group.run())
    except BenchmarkError as error:
        problem = error
    if rows:
        print(table(rows), end="\n\n", flush=True)
    is_skipped = isinstance(problem, UnavailableError)
    if problem:
        print(f"{'Skipped' if is_skipped else 'Failed'}: {problem}\n", flush=True)
    return problem is None or (is_skipped and not is_required)


def main() -> int:
    if sys.argv[1:] and sys.argv[1] in STUDIES:
        try:
            return 0 if STUDIES[sys.argv[1]].main(sys.argv[2:]) else 1
        except BenchmarkError as error:
            sys.exit(f"Failed: {error}")
    known = all_groups()
    parser = argparse.ArgumentParser(
        prog="scripts/benchmark",
        description="Runs each benchmark beside its peer, and prints the ratios.\n"
        + "These run alone, and have their own --help:\n"
        + "\n".join(f"  {name:<14}{study.__doc__}" for name, study in STUDIES.items()),
        epilog="groups:\n" + "\n".join(f"  {name:<14}{group.__doc__}" for name, group in known.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("groups", nargs="*", metavar="GROUP", type=str.lower, help="default: all that can run here")
    named = parser.parse_args().groups
    for name in named:
        if name not in known:
            parser.error(f"there is no group {name}; there are {', '.join(known)}")
    outcomes = [run_group(name, known[name], is_required=bool(named)) for name in named or known]
    return 0 if all(outcomes) else 1


if __name__ == "__main__":
    sys.exit(main())
