"""The parts of a report, and how each is written in Markdown, LaTeX and HTML."""

import base64
import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import quote


class Bold(str):
    """A table's cell that stands out."""


@dataclass(frozen=True)
class Heading:
    text: str
    level: int

    def markdown(self) -> str:
        return f"{'#' * self.level} {_markdown(self.text)}"

    def latex(self) -> str:
        return rf"\{'sub' * (self.level - 1)}section*{{{_latex(self.text)}}}"

    def html(self) -> str:
        return _tag(f"h{self.level}", self.text)


@dataclass(frozen=True)
class Points:
    lines: Sequence[str]

    def markdown(self) -> str:
        return "\n".join(f"- {_markdown(line)}" for line in self.lines)

    def latex(self) -> str:
        items = "".join(f"\\item{{}} {_latex(line)}\n" for line in self.lines)
        return f"\\begin{{itemize}}\n{items}\\end{{itemize}}"

    def html(self) -> str:
        return f"<ul>{''.join(_tag('li', line) for line in self.lines)}</ul>"


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        cells = "\n".join(f"| {' | '.join(map(_markdown, line))} |" for line in lines)
        return f"{_markdown(self.caption)}\n\n{cells}"

    def latex(self) -> str:
        header, *rows = (
            f"{{}}{' & '.join(map(_latex, row))} \\\\" for row in [self.header, *self.rows]
        )
        return "\n".join(
            [
                rf"\noindent {_latex(self.caption)}\par\nopagebreak\smallskip",
                r"\noindent\begin{adjustbox}{max width=\linewidth}",
                rf"\begin{{tabular}}{{{'l' * len(self.header)}}}",
                *(r"\toprule", header, r"\midrule", *rows, r"\bottomrule"),
                r"\end{tabular}\end{adjustbox}\par\bigskip",
            ]
        )

    def html(self) -> str:
        lines = [("th", self.header), *(("td", row) for row in self.rows)]
        rows = "".join(f"<tr>{''.join(_tag(tag, cell) for cell in row)}</tr>" for tag, row in lines)
        return f"{_tag('p', self.caption)}<div><table>{rows}</table></div>"


@dataclass(frozen=True)
class Picture:
    caption: str
    path: str
    """From the report's folder."""
    png: bytes

    def markdown(self) -> str:
        return f"{_markdown(self.caption)}\n\n![{_markdown(self.caption)}]({quote(self.path)})"

    def latex(self) -> str:
        picture = rf"\noindent\includegraphics[width=\linewidth]{{\detokenize{{{self.path}}}}}"
        return rf"\noindent {_latex(self.caption)}\par\nopagebreak{picture}\par\bigskip"

    def html(self) -> str:
        source = f"data:image/png;base64,{base64.b64encode(self.png).decode()}"
        return f'{_tag("p", self.caption)}<img src="{source}" alt="{html.escape(self.caption)}">'


Part = Heading | Points | Table | Picture

_STYLE = """
body { font: 15px/1.45 system-ui, sans-serif; max-width: 68rem; margin: 2rem auto; padding: 0 1rem }
div { overflow-x: auto } img { max-width: 100% } p { margin: 1.6em 0 .4em }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; padding: .2em .7em; border-bottom: 1px solid #ddd }
"""


def as_markdown(title: str, parts: Sequence[Part]) -> str:
    return "\n\n".join(part.markdown() for part in [Heading(title, 1), *parts]) + "\n"


def as_latex(title: str, parts: Sequence[Part]) -> str:
    start = (
        "\\documentclass{article}\n\\usepackage[T1]{fontenc}\n\\usepackage[margin=2cm]{geometry}"
    )
    start += "\n\\usepackage{adjustbox,booktabs,graphicx}\n\\begin{document}"
    body = (part.latex() for part in [Heading(title, 1), *parts])
    return "\n\n".join([start, *body, "\\end{document}\n"])


def as_html(title: str, parts: Sequence[Part]) -> str:
    start = '<!doctype html><html lang="en"><meta charset="utf-8">'
    start += '<meta name="viewport" content="width=device-width">'
    start += f"{_tag('title', title)}<style>{_STYLE}</style>"
    return "\n".join([start, *(part.html() for part in [Heading(title, 1), *parts]), "</html>\n"])


def _markdown(text: str) -> str:
    plain = re.sub(r"[\\`*\[\]<>|&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))
    return f"**{plain}**" if isinstance(text, Bold) else plain


_LATEX = str.maketrans(
    {each: f"\\{each}" for each in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\~{}", "^": r"\^{}", "±": r"$\pm$", "\n": " "}
)


def _latex(text: str) -> str:
    plain = text.translate(_LATEX)
    return rf"\textbf{{{plain}}}" if isinstance(text, Bold) else plain


def _tag(tag: str, text: str) -> str:
    plain = html.escape(text)
    return f"<{tag}>{f'<b>{plain}</b>' if isinstance(text, Bold) else plain}</{tag}>"
