"""Writes tables, and puts them between their markers in a page."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from process import Failure


def table(header: Sequence[str], rows: Iterable[Sequence[object]], labels: int = 1) -> str:
    """The first `labels` columns are aligned left and the others right."""
    lines = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["-" * (width - 1) + ("-" if i < labels else ":") for i, width in enumerate(widths)]
    lines.insert(1, rule)

    def pad(column: int, cell: str) -> str:
        return cell.ljust(widths[column]) if column < labels else cell.rjust(widths[column])

    return "\n".join(f"| {' | '.join(map(pad, range(len(line)), line))} |" for line in lines)


def listing(title: str, items: Sequence[str]) -> str:
    return (
        f"{title}:\n\n" + "\n".join(f"- {item}" for item in items) if items else f"{title}: none."
    )


def change(ratio: float, digits: int = 1) -> str:
    return f"{ratio - 1:+.{digits}%}"


def replace_block(page: Path, name: str, text: str) -> None:
    begin, end = f"<!-- begin {name} -->", f"<!-- end {name} -->"
    before, _, rest = page.read_text().partition(begin)
    _, found, after = rest.partition(end)
    if not found:
        raise Failure(f"{page} has no `{begin}` followed by `{end}`")
    page.write_text(f"{before}{begin}\n\n{text}\n\n{end}{after}")
