"""Any text, as LaTeX that compiles."""

import re
import unicodedata

_ESCAPES = str.maketrans(
    {each: f"\\{each}" for each in "#$%&_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\~{}", "^": r"\^{}", "±": r"$\pm$"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"}
    | dict.fromkeys([*range(32), *range(127, 161)], " ")
)


def escaped(text: str) -> str:
    return re.sub(r"[^ -ÿ\u2013\u2014\u2018\u2019\u201c\u201d]", _rare, text.translate(_ESCAPES))


def _rare(match: re.Match[str]) -> str:
    """XeTeX and LuaTeX take any character. pdfTeX would stop, so it gets a stand-in."""
    plain = re.sub("[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", match[0]))
    stand_in = plain or f"[U+{ord(match[0]):04X}]"
    return rf"\ifdefined\Umathchar {match[0]}\else {stand_in}\fi{{}}"
