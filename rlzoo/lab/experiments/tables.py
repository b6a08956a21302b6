"""One table, as text, Markdown or LaTeX. Whatever is in its cells stays text."""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "ε": "varepsilon", "λ": "lambda", "τ": "tau"}
_LATEX = {
    **{symbol: f"\\{symbol}" for symbol in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    **{symbol: f"{{{symbol}}}" for symbol in "[]*"},  # after \\, these would be its arguments
    **{letter: rf"\ensuremath{{\{name}}}" for letter, name in _GREEK.items()},
}


class Table(NamedTuple):
    """A caption, and rows of text of which the first is the header.

    Attributes:
        names: How many columns, from the left, hold names. The others hold numbers.
    """

    caption: str
    rows: Sequence[Sequence[str]]
    names: int

    def text(self) -> str:
        """In aligned columns."""
        lines = ["  ".join(row).rstrip() for row in self._aligned(self.rows)]
        return "\n".join([_one_line(self.caption), "", *lines]) + "\n"

    def markdown(self) -> str:
        """As GitHub and Jupyter read it."""
        header, *rows = self._aligned([self._escaped(row, _markdown) for row in self.rows])
        rule = ["-" * max(len(c) - 1, 2) + "-:"[i >= self.names] for i, c in enumerate(header)]
        lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
        return "\n".join([f"Table: {_markdown(self.caption)}", "", *lines]) + "\n"

    def latex(self) -> str:
        r"""A tabular for `\input`, which needs no package."""
        header, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in self.rows)
        columns = "l" * self.names + "r" * (len(self.rows[0]) - self.names)
        lines = [r"\hline", header, r"\hline", *rows, r"\hline"]
        begin, end = rf"\begin{{tabular}}{{{columns}}}", r"\end{tabular}"
        return "\n".join([f"% {_one_line(self.caption)}", begin, *lines, end]) + "\n"

    def _escaped(self, row: Sequence[str], escape: Callable[[str], str]) -> list[str]:
        return [*map(escape, row[: self.names]), *row[self.names :]]

    def _aligned(self, rows: Sequence[Sequence[str]]) -> list[list[str]]:
        rows = [[*map(_one_line, row)] for row in rows]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return [
            [(c.ljust if i < self.names else c.rjust)(widths[i]) for i, c in enumerate(row)]
            for row in rows
        ]


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|~&$#@]|:(?=\S)|(?<=www)\.", r"\\\g<0>", _one_line(text))


def _latex(text: str) -> str:
    escaped = "".join(_LATEX.get(letter, letter) for letter in _one_line(text))
    return re.sub("-(?=-)", "-{}", escaped)
