"""Shows a heading and a table of text, for `repr` and for notebooks."""

from __future__ import annotations

import html
from collections.abc import Sequence

_MOST_ROWS = 20


def _shortened(rows: Sequence[Sequence[str]]) -> list[Sequence[str]]:
    if len(rows) <= _MOST_ROWS + 1:
        return list(rows)
    return [*rows[:_MOST_ROWS], [f"... {len(rows) - _MOST_ROWS} more", *[""] * (len(rows[0]) - 1)]]


def as_text(heading: str, notes: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    rows = _shortened(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)) for row in rows]
    return "\n  ".join([f"<{heading}>", *notes, *(line.rstrip() for line in lines)])


def as_html(heading: str, notes: Sequence[str], header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    def line(tag: str, cells: Sequence[str]) -> str:
        return "<tr>" + "".join(f'<{tag} style="text-align:left">{html.escape(c)}</{tag}>' for c in cells) + "</tr>"

    text = "<br>".join([f"<b>{html.escape(heading)}</b>", *map(html.escape, notes)])
    body = "".join(line("td", row) for row in _shortened(rows))
    table = f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>" if rows else ""
    return f"<div><p>{text}</p>{table}</div>"


def as_preformatted(heading: str, text: str) -> str:
    return f"<div><p><b>{html.escape(heading)}</b></p><pre>{html.escape(text)}</pre></div>"
