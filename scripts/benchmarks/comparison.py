"""What a group reports."""

from dataclasses import dataclass


class BenchmarkError(Exception):
    """A measurement failed."""


class UnavailableError(BenchmarkError):
    """This machine lacks a device or a peer. The message names the cure."""


@dataclass(frozen=True)
class Comparison:
    work: str
    ours: float
    peer_name: str
    peer: float
    unit: str = "ms"  # A time, of which less is better. Any other unit is a rate.
    target: float | None = None  # The least ratio that is aimed at.
    note: str = ""

    @property
    def ratio(self) -> float:
        """Above 1, Assay is the faster."""
        return self.peer / self.ours if self.unit in ("ms", "s") else self.ours / self.peer


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def cells(row: Comparison) -> list[str]:
    target = "" if row.target is None else f"{row.target:g}, {'met' if row.ratio >= row.target else 'missed'}"
    ours, peer = (f"{figure(value)} {row.unit}" for value in (row.ours, row.peer))
    return [row.work, ours, f"{row.peer_name}: {peer}", f"{row.ratio:.2f}", target, row.note]


def table(rows: list[Comparison]) -> str:
    """In Markdown."""
    lines = [["Work", "Assay", "Peer", "Ratio", "Target", "Note"], *map(cells, rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)
