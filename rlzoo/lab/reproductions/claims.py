"""What a reproduction is.

Each file beside this one has a table `REPRODUCTIONS` from a name to a function
`(figure, quick) → claims`. The function draws into the Matplotlib figure that it is given, and
the first line of its docstring is its title. With `quick` it uses a smaller budget, and makes
only the claims which that budget can test.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Claim(NamedTuple):
    """A published value or statement, what we measured, and whether the two agree."""

    what: str
    published: float | str
    ours: float | str
    holds: bool


Reproduction = Callable[["Figure", bool], list[Claim]]


def near(what: str, published: float, ours: float, tolerance: float) -> Claim:
    """The claim that our value is within `tolerance` of the published one."""
    return Claim(what, published, float(ours), bool(abs(ours - published) <= tolerance))


def at_least(what: str, bound: float, ours: float) -> Claim:
    """The claim that our value reaches a bound."""
    return Claim(what, f"at least {bound:g}", float(ours), bool(ours >= bound))


def at_most(what: str, bound: float, ours: float) -> Claim:
    """The claim that our value stays within a bound."""
    return Claim(what, f"at most {bound:g}", float(ours), bool(ours <= bound))
