"""What a check returns."""

import html
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Finding:
    """One way in which the function fails, at the smallest shape that shows it."""

    severity: str
    """wrong, crash, edge, precision or refusal."""
    status: str
    """fail, crash or timeout."""
    reason: str
    """Such as value, shape or input-changed."""
    detail: str
    """The first wrong element, or the error."""
    smallest: str
    """The call, with the types of its arguments."""
    dims: dict[str, int]
    """The extent of each symbolic dimension in that call."""
    cases: int
    """How many cases failed in this way."""
    replay: str
    """A line of Python that checks that shape alone."""
    inputs: list[Any] = field(repr=False, compare=False)
    """The arguments of that call, as NumPy arrays."""


@dataclass(frozen=True)
class Report:
    """The result of `assay.check`. `str(report)` is what the command prints."""

    ok: bool
    """Nothing failed, and something was proved."""
    findings: list[Finding]
    """Worst first."""
    counts: dict[str, int]
    """How many cases had each status, such as pass or unsupported."""
    text: str = field(repr=False)

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self.text)}</pre>"


def read_report(
    out: Path,
    status: int,
    printed: str,
    is_kept: bool,
    describe: Callable[[Path], tuple[dict[str, int], str, list[Any]]],
) -> Report:
    """`describe` gives the extents, the line to replay and the inputs of a repro."""
    stored = json.loads((out / "report.json").read_text(encoding="utf-8"))
    findings = []
    for entry in stored["findings"]:
        dims, replay, inputs = describe(out / entry["repro"])
        facts = {key: entry[key] for key in ("severity", "status", "reason", "detail", "smallest", "cases")}
        findings.append(Finding(**facts, dims=dims, replay=replay, inputs=inputs))
        # The command's own line names a worker that is gone by now.
        command = re.search(rf"assay check .*{re.escape(entry['repro'])}'? --backend .*", printed)
        printed = printed.replace(command[0], replay) if command else printed
    if not is_kept:
        printed = re.sub(r" Report: .*", "", printed)
    return Report(status == 0, findings, next(iter(stored["summary"].values())), printed.rstrip())
