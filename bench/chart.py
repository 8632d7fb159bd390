"""Draws docs/images/performance.svg from the table of peers in docs/performance.md."""

import math
import re
from html import escape
from pathlib import Path

DOCS = Path(__file__).resolve().parent.parent / "docs"
LEFT, TENFOLD, ROW = 440, 220, 26
STYLE = """text { font: 13px sans-serif; fill: #57606a }
rect { fill: #2f81a8 } line { stroke: #8c959f }
@media (prefers-color-scheme: dark) { text { fill: #9ea7b3 } }"""


def speed_ups(page: str) -> list[tuple[str, float]]:
    section = page.partition("## At a glance")[2].partition("\n## ")[0]
    rows = re.findall(r"^\| \[(.+?)\]\(.*?\) \| (.+?) \| ([\d.]+) \|", section, re.MULTILINE)
    return [(f"{work}, against {peer}", float(ratio)) for work, peer, ratio in rows]


def draw(bars: list[tuple[str, float]]) -> str:
    """The scale is logarithmic, and a bar to the left of the line would be a loss."""
    height = ROW * (len(bars) + 1)
    size = f'viewBox="0 0 {LEFT + 2 * TENFOLD} {height}"'
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" {size}>', f"<style>{STYLE}</style>"]
    for number, (label, ratio) in enumerate(bars):
        top, end = ROW * number + 4, LEFT + TENFOLD * math.log10(ratio)
        parts += [
            f'<text x="{LEFT - 72}" y="{top + 13}" text-anchor="end">{escape(label)}</text>',
            f'<rect x="{min(LEFT, end):.0f}" y="{top}" width="{abs(end - LEFT):.0f}" height="17"/>',
            f'<text x="{max(LEFT, end) + 6:.0f}" y="{top + 13}">{ratio:g}&#215;</text>',
        ]
    parts += [
        f'<line x1="{LEFT}" x2="{LEFT}" y1="0" y2="{height - 20}"/>',
        f'<text x="{LEFT}" y="{height - 6}">Times as fast, on a logarithmic scale</text>',
    ]
    return "\n".join([*parts, "</svg>\n"])


if __name__ == "__main__":
    (DOCS / "images/performance.svg").write_text(
        draw(speed_ups((DOCS / "performance.md").read_text()))
    )
