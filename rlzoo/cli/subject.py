"""The arguments of `play` and `evaluate`: a run folder, or an environment and a policy."""

from pathlib import Path
from typing import Annotated, Any

import typer

from .common import parse_options

Target = Annotated[
    str, typer.Argument(metavar="RUN|ENV", help="A run folder, an id, or a model saved as .npz.")
]
Policy = Annotated[
    str | None,
    typer.Argument(metavar="[AGENT]", help="A saved agent, a run folder, optimal or random."),
]
Opponent = Annotated[
    str | None, typer.Option(help="In a game: random, optimal, td-gammon, or a saved agent.")
]


def open_subject(
    target: str, policy: str | None, env_options: list[str] | None, opponent: str | None
) -> tuple[Any, Any, dict[str, Any]]:
    """The environment or game, the policy or its name, and the options that a game takes."""
    from rlzoo.envs.registry import ENTRIES
    from rlzoo.lab.catalogue import load, make_env
    from rlzoo.lab.runs import open_run

    options, against = parse_options(env_options), {"opponent": opponent} if opponent else {}
    chosen: Any = policy
    if policy not in (None, "optimal", "random", "human", "td-gammon"):
        chosen = open_run(policy).agent if Path(policy).is_dir() else load(policy)
    if Path(target).is_dir():
        if options:
            raise ValueError(f"a run has its own options; for others give an id, then {target}")
        run = open_run(target)
        return run.env, run.agent if chosen is None else chosen, against
    if not target.endswith(".npz") and ("/" in target or "\\" in target) and "-v" not in target:
        raise ValueError(f"there is no run folder {target}")
    entry = ENTRIES.get(target.removeprefix("rlzoo:"))
    two_sided = chosen != "human" and not _plays_one_side(chosen) and "opponent" not in options
    if entry is not None and entry.game is not None and two_sided:
        from rlzoo.lab.games import make_game

        return make_game(target, **options), "optimal" if chosen is None else chosen, against
    return make_env(target, **options, **against), "optimal" if chosen is None else chosen, {}


def _plays_one_side(agent: Any) -> bool:
    """Whether an agent was made for a Gymnasium environment, and not for a game."""
    import inspect

    return "env" in inspect.signature(type(agent).__init__).parameters
