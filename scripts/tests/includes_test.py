"""The build keeps the parts apart. This keeps the folders inside them in an order."""

import re
from collections import defaultdict
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def includes():
    """Pairs of paths from the top. Tests and benchmarks may include anything."""
    for part in ("engine", "backends", "reports", "conformance", "fuzz"):
        for file in (ROOT / part).rglob("*"):
            if file.suffix in (".h", ".cpp") and not {"tests", "benchmarks"} & set(file.relative_to(ROOT).parts):
                for name in re.findall(r'^#include "([^"]+)"', file.read_text(), re.M):
                    yield file.relative_to(ROOT), Path(name)


def order_of(pairs):
    needs = defaultdict(set)
    for user, used in pairs:
        if user != used:
            needs[user].add(used)
    return list(TopologicalSorter(needs).static_order())  # Raises, and names the cycle.


def test_no_header_includes_itself():
    order = order_of(includes())
    assert order.index(Path("engine/tensor/tensor.h")) < order.index(Path("engine/graph/graph.h"))


def test_no_two_folders_of_a_part_include_each_other():
    order = order_of((Path(*user.parent.parts[:2]), Path(*used.parent.parts[:2])) for user, used in includes())
    assert order.index(Path("engine/model")) < order.index(Path("engine/graph"))
