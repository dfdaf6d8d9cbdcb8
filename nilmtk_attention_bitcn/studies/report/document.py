"""The parts of a report, and how each is written in Markdown, LaTeX and HTML."""

import base64
import html
import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from matplotlib import rc_context
from matplotlib.figure import Figure

from nilmtk_attention_bitcn.studies.report.latex import escaped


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
    path: str
    """Of its own file, from the report's folder and without an extension."""
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        lines = [self.header, ["---"] * len(self.header), *self.rows]
        cells = "\n".join(f"| {' | '.join(map(_markdown, line))} |" for line in lines)
        return f"{_markdown(self.caption)}\n\n{cells}"

    def tabular(self) -> str:
        lines = [self.header, *self.rows]
        header, *rows = (f"{{}}{' & '.join(map(_latex, row))} \\\\" for row in lines)
        body = "\n".join([r"\toprule", header, r"\midrule", *rows, r"\bottomrule"])
        return f"\\begin{{tabular}}{{{'l' * len(self.header)}}}\n{body}\n\\end{{tabular}}%\n"

    def latex(self) -> str:
        width = r"\ifdim\width>\linewidth\linewidth\else\width\fi"
        return _captioned(self.caption, rf"\resizebox{{{width}}}{{!}}{{\input{{{self.path}.tex}}}}")

    def html(self) -> str:
        lines = [("th", self.header), *(("td", row) for row in self.rows)]
        rows = "".join(f"<tr>{''.join(_tag(tag, cell) for cell in row)}</tr>" for tag, row in lines)
        return f"{_tag('p', self.caption)}<div><table>{rows}</table></div>"


@dataclass(frozen=True)
class Picture:
    path: str
    caption: str
    figure: Figure

    def drawn(self, form: str) -> bytes:
        with rc_context({"pdf.fonttype": 42}):  # Publishers refuse the default, Type 3.
            self.figure.savefig(image := io.BytesIO(), format=form, dpi=90)
        return image.getvalue()

    def markdown(self) -> str:
        return f"{_markdown(self.caption)}\n\n![{_markdown(self.caption)}]({self.path}.png)"

    def latex(self) -> str:
        return _captioned(self.caption, rf"\includegraphics[width=\linewidth]{{{self.path}.pdf}}")

    def html(self) -> str:
        source = f"data:image/png;base64,{base64.b64encode(self.drawn('png')).decode()}"
        return f'{_tag("p", self.caption)}<img src="{source}" alt="{html.escape(self.caption)}">'


@dataclass(frozen=True)
class Appendix:
    """Parts that few readers need: a page of their own in Markdown, and folded away in HTML."""

    path: str
    title: str
    parts: Sequence["Part"]

    def page(self) -> str:
        parts = [replace(p, path=f"../{p.path}") if type(p) is Picture else p for p in self.parts]
        return as_markdown(self.title, parts)

    def markdown(self) -> str:
        return f"[In full]({self.path}.md)"

    def latex(self) -> str:
        return "\n\n".join(part.latex() for part in [Heading("In full", 3), *self.parts])

    def html(self) -> str:
        inside = "\n".join(part.html() for part in self.parts)
        return f"<details><summary>In full</summary>{inside}</details>"


Part = Heading | Points | Table | Picture | Appendix


def files_of(parts: Sequence[Part], suffix: str) -> Iterator[tuple[str, str | bytes]]:
    """The paths and contents of what a report of this format keeps outside its own file."""
    for part in parts:
        match part, suffix:
            case Picture() as picture, ".md" | ".tex":
                form = "png" if suffix == ".md" else "pdf"
                yield f"{picture.path}.{form}", picture.drawn(form)
            case Table() as table, ".tex":
                yield f"{table.path}.tex", table.tabular()
            case Appendix() as appendix, _:
                yield from [(f"{appendix.path}.md", appendix.page())] if suffix == ".md" else []
                yield from files_of(appendix.parts, suffix)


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
    start += "\n\\usepackage{booktabs,graphicx}\n\\begin{document}"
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


def _captioned(caption: str, content: str) -> str:
    return rf"\noindent {_latex(caption)}\par\nopagebreak\smallskip\noindent{content}\par\bigskip"


def _latex(text: str) -> str:
    plain = escaped(text)
    return rf"\textbf{{{plain}}}" if isinstance(text, Bold) else plain


def _tag(tag: str, text: str) -> str:
    plain = html.escape(text)
    return f"<{tag}>{f'<b>{plain}</b>' if isinstance(text, Bold) else plain}</{tag}>"
