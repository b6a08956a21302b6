"""What every agent shares: its settings, its seed, and a table of arrays that can be saved."""

import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Self

import numpy as np

from rlzoo import agents
from rlzoo.core import checks
from rlzoo.core.files import Archive, write_archive
from rlzoo.core.settings import defaults_of
from rlzoo.core.spaces import describe_space, rebuild_space
from rlzoo.core.types import Floats, Ints, PathLike


class Seeds(NamedTuple):
    """Separate streams from one seed. Sharing one between these would bias what is learned."""

    agent: np.random.SeedSequence
    env: np.random.SeedSequence
    opponent: np.random.SeedSequence

    @classmethod
    def of(cls, seed: int | None) -> "Seeds":
        """The three streams of a seed."""
        return cls(*np.random.SeedSequence(seed).spawn(3))


class Spaces(NamedTuple):
    """Stands in for the environment when an agent is loaded."""

    observation_space: Any
    action_space: Any

    @classmethod
    def of(cls, env: Any, player: int = 0) -> "Spaces":
        """Those of an environment, or of one player in a PettingZoo game."""
        if not hasattr(env, "possible_agents"):
            return cls(env.observation_space, env.action_space)
        name = env.possible_agents[player]
        return cls(env.observation_space(name), env.action_space(name))


class Budget(NamedTuple):
    """How much more to train. Exactly one of the two counts is set."""

    steps: int | None
    episodes: int | None
    compiled: bool = True  # False asks for `reset` and `step`


Report = Callable[[Floats, Ints], None]


class Agent:
    """An agent keeps all that it learns, and its random stream, in the `NamedTuple` `table`.

    `rlzoo.load` calls the constructor with the saved settings (and `Spaces` for the environment,
    if `spaces` is set), then puts the saved arrays and numbers into the table that it made.

    Most agents are `Learner`s. One that does not learn by transitions has `fit(env, budget,
    report)`. That calls `report(returns, lengths)` a few times a second with the episodes played
    since the last call, at points where saving and resuming would change nothing.

    Attributes:
        settings: The constructor's arguments, defaults included.
        seed: The seed given, or the one drawn for want of it.
        steps, episodes: How long `rlzoo.train` has trained it.
        env_state: Where training left the environment's generator, or None before it starts.
        player: In a two-player game, the side that it has learned, 0 or 1, if it learns only one.
        rival: The second learner that `rlzoo.train` made for it to play. It is saved with it.
        growing: The table's arrays that may be longer than they began, by dotted name or prefix.
    """

    table: Any
    settings: dict[str, Any]
    spaces: Spaces | None = None
    player: int | None = None
    rival: "Agent | None" = None
    growing: tuple[str, ...] = ()

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        agent = super().__new__(cls)
        names = list(inspect.signature(cls.__init__).parameters)[1:]
        given = dict(zip(names, args, strict=False)) | kwargs
        defaults = cls.defaults()
        if cls.__module__.startswith("rlzoo."):
            for name in kwargs:
                if name not in names:
                    checks.choice(f"a setting of {cls.__name__}", name, defaults)
        agent.settings = {name: given.get(name, default) for name, default in defaults.items()}
        return agent

    def __init__(self, *, seed: int | None = None) -> None:
        entropy = np.random.SeedSequence(checks.seed("seed", seed)).entropy
        assert isinstance(entropy, int)
        self.seed = self.settings["seed"] = entropy
        self.seeds = Seeds.of(self.seed)
        self.steps = self.episodes = 0
        self.env_state: dict[str, Any] | None = None

    @classmethod
    def defaults(cls) -> dict[str, Any]:
        """The settings that the constructor takes."""
        return defaults_of(cls)

    def save(self, path: PathLike) -> None:
        """Write an `.npz` file, from which `rlzoo.load` carries on exactly."""
        write_archive(path, self.to_archive())

    def to_archive(self) -> Archive:
        """What `save` writes. A setting that is a function is left out: the table must do."""
        if not type(self).__module__.startswith("rlzoo."):
            raise TypeError(f"rlzoo.load could not rebuild your own class {type(self).__name__}")
        facts = {
            "settings": {name: v for name, v in self.settings.items() if not callable(v)},
            "spaces": self.spaces and [describe_space(space) for space in self.spaces],
            "steps": self.steps,
            "episodes": self.episodes,
            "env_state": self.env_state,
            "player": self.player,
        }
        arrays = dict(_flatten(self.table, "table"))
        if self.rival is not None:
            kind, its_facts, its_arrays = self.rival.to_archive()
            facts["rival"] = {"kind": kind, "facts": its_facts}
            arrays |= {f"rival.{name}": array for name, array in its_arrays.items()}
        return Archive(type(self).__name__, facts, arrays)

    @classmethod
    def from_archive(cls, archive: Archive) -> Self:
        """The agent that `to_archive` described."""
        facts = archive.facts
        env = [Spaces(*map(rebuild_space, facts["spaces"]))] if facts["spaces"] else []
        agent = cls(*env, **facts["settings"])
        agent.restore(archive)
        return agent

    def restore(self, archive: Archive) -> None:
        """Take on what a saved agent of the same class and settings had learned."""
        growing = tuple(f"table.{name}" for name in self.growing)
        self.table = _refill(self.table, "table", archive.arrays, growing)
        self.steps, self.episodes = archive.facts["steps"], archive.facts["episodes"]
        self.env_state, self.player = archive.facts["env_state"], archive.facts.get("player")
        self.rival = _rival(archive) if "rival" in archive.facts else None

    def __repr__(self) -> str:
        defaults = self.defaults()
        changed = [
            f"{name}={value!r:.30}"
            for name, value in self.settings.items()
            if repr(value) != repr(defaults.get(name))
        ]
        return f"{type(self).__name__}({', '.join(changed)}), trained for {self.steps:,} steps"


def _rival(archive: Archive) -> Agent:
    name, facts = archive.facts["rival"]["kind"], archive.facts["rival"]["facts"]
    kind = getattr(agents, name, None)
    if not (isinstance(kind, type) and issubclass(kind, Agent)):
        raise ValueError(f"its rival is a {name}, which is not an agent")
    own = (key for key in archive.arrays if key.startswith("rival."))
    arrays = {key.removeprefix("rival."): archive.arrays[key] for key in own}
    return kind.from_archive(Archive(name, facts, arrays))


def _flatten(part: Any, name: str) -> Iterator[tuple[str, np.ndarray]]:
    if isinstance(part, tuple):
        for field, value in zip(_fields(part), part, strict=True):
            yield from _flatten(value, f"{name}.{field}")
    elif part is not None and not callable(part):
        yield name, np.asarray(part)


def _refill(part: Any, name: str, saved: dict[str, np.ndarray], growing: tuple[str, ...]) -> Any:
    if isinstance(part, tuple):
        pairs = zip(_fields(part), part, strict=True)
        values = [_refill(value, f"{name}.{field}", saved, growing) for field, value in pairs]
        return getattr(part, "_make", tuple)(values)
    if part is None or callable(part):
        return part
    fresh, found = np.asarray(part), saved[name]
    same_shape = found.shape == fresh.shape or (
        name.startswith(growing) and found.ndim == fresh.ndim
    )
    if not same_shape or found.dtype != fresh.dtype:
        raise ValueError(f"its array {name} does not fit its settings")
    if not isinstance(part, np.ndarray):
        return type(part)(found)
    array = np.array(found, order="C")
    array.flags.writeable = part.flags.writeable
    return array


def _fields(part: tuple[Any, ...]) -> Any:
    return getattr(part, "_fields", range(len(part)))
