"""Text and figures as LaTeX that pdflatex takes whatever the text is."""

import re
import unicodedata
from functools import cache

from smmlab.report.text.wording import one_line

_LATEX = {
    **{char: rf"\{char}" for char in "#$%&_{}"},
    # These would be read as part of the line break before them, or join up into another glyph.
    **{char: f"{{{char}}}" for char in "[]*"},
    "-": "-{}",
    "`": r"\textasciigrave{}",
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': r"\texttt{\char34}",
    "\N{MICRO SIGN}": r"$\mu$",
    "\N{MULTIPLICATION SIGN}": r"$\times$",
    "\N{PLUS-MINUS SIGN}": r"$\pm$",
    "\N{DEGREE SIGN}": r"$^\circ$",
    "\N{EN DASH}": "--",
    "\N{EM DASH}": "---",
}
_KNOWN_LETTER = re.compile(
    "[ -~\xdf\xe6\xc6\xf8\xd8]|[a-zA-Z][\u0300-\u0304\u0306-\u0308\u030a-\u030c]"
)
_GREEK = re.compile(
    "GREEK (?:SMALL LETTER (?P<small>ALPHA|BETA|GAMMA|DELTA|EPSILON|ETA|THETA|MU|PI|RHO|SIGMA|TAU|"
    "PHI|CHI|OMEGA)|CAPITAL LETTER (?P<capital>GAMMA|DELTA|THETA|PI|SIGMA|PHI|OMEGA))"
)
_LONGEST_WORD = 18
_WIDEST_IN_A_COLUMN = 3.6  # inches
_FIGURE = r"""% Needs \usepackage{{graphicx}}
\begin{{{kind}}}[tp]
\centering
% The PDF lies beside this file. It keeps its own size, unless the line is narrower.
\edef\smmlabfile{{\if\relax\CurrentFilePath\relax\else\CurrentFilePath/\fi {name}.pdf}}
\includegraphics[width=\ifdim\linewidth<{width} \linewidth\else{width}\fi]{{\smmlabfile}}
\caption{{{caption}}}
\label{{fig:{name}}}
\end{{{kind}}}
"""


def latex_figure(name: str, caption: str, width: float) -> str:
    """`name` is that of its files, and `width` is in inches."""
    kind = "figure" if width <= _WIDEST_IN_A_COLUMN else "figure*"
    return _FIGURE.format(kind=kind, name=name, width=f"{width:.5g}in", caption=breakable(caption))


def breakable(text: str) -> str:
    """A hash or a path has no place of its own to break at."""
    words = one_line(text).split()
    return " ".join(r"\allowbreak{}".join(map(escaped, pieces(word))) for word in words)


def pieces(word: str) -> list[str]:
    """What a line may end with. A long name breaks at its joints, if it has them."""
    if len(word) <= _LONGEST_WORD:
        return [word]
    parts = filter(None, re.split(r"(?<=[-_/])(?![-_/])", word))
    sizes = ((part, 4 if len(part) > _LONGEST_WORD else len(part)) for part in parts)
    return [part[at : at + size] for part, size in sizes for at in range(0, len(part), size)]


def escaped(text: str) -> str:
    joined = "".join(map(_character, unicodedata.normalize("NFC", one_line(text))))
    return re.sub(r"-\{\}(?!-)", "-", joined)


@cache
def _character(char: str) -> str:
    if char in _LATEX or _KNOWN_LETTER.fullmatch(unicodedata.normalize("NFD", char)):
        return _LATEX.get(char, char)
    if greek := _GREEK.fullmatch(unicodedata.name(char, "")):
        return f"$\\{greek['small'].lower() if greek['small'] else greek['capital'].title()}$"
    # XeLaTeX and LuaLaTeX can set it. pdflatex would stop at it.
    return rf'\ifdefined\Umathchar{{\char"{ord(char):X}}}\else{{[U+{ord(char):04X}]}}\fi{{}}'
