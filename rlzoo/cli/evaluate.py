"""`rlzoo evaluate`."""

import dataclasses
from typing import Annotated

import typer

from .common import AsJson, EnvOptions, print_facts, print_json
from .subject import Opponent, Policy, Target, open_subject


def evaluate(
    target: Target,
    policy: Policy = None,
    env: EnvOptions = None,
    gamma: Annotated[float | None, typer.Option(help="By default the problem's own.")] = None,
    horizon: Annotated[int | None, typer.Option(help="Cut episodes here.")] = None,
    criterion: Annotated[str, typer.Option(help="total, or average for a step.")] = "total",
    opponent: Opponent = None,
    episodes: Annotated[int | None, typer.Option(help="To sample, if there is no model.")] = None,
    seed: Annotated[int, typer.Option(help="For sampled episodes.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Score a trained agent exactly, beside the optimum."""
    import rlzoo

    subject, chosen, options = open_subject(target, policy, env, opponent)
    sampling = {"criterion": criterion, "episodes": episodes, "seed": seed}
    facts = dataclasses.asdict(
        rlzoo.evaluate(subject, chosen, gamma, horizon, **sampling, **options)
    )
    if as_json:
        print_json(facts)
    else:
        hidden = ("standard_error",) if facts["exact"] else ()
        print_facts(
            {k.replace("_", " "): v for k, v in facts.items() if v is not None and k not in hidden}
        )
