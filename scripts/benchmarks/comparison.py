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
    note: str = ""

    @property
    def ratio(self) -> float:
        """Above 1, Assay is the faster."""
        return self.peer / self.ours if self.unit in ("ms", "s") else self.ours / self.peer


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:#.3g}"


def cells(row: Comparison) -> list[str]:
    ours, peer = (f"{figure(value)} {row.unit}" for value in (row.ours, row.peer))
    return [row.work, ours, f"{row.peer_name}: {peer}", f"{row.ratio:.2f}", row.note]


def markdown(lines: list[list[str]]) -> str:
    """A table whose first line has the headings."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    ruled = [lines[0], ["-" * width for width in widths], *lines[1:]]
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in ruled)


def table(rows: list[Comparison]) -> str:
    return markdown([["Work", "Assay", "Peer", "Ratio", "Note"], *map(cells, rows)])
