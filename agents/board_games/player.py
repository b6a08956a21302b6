"""What the agents that are made for one board game share."""

from importlib import resources
from typing import Any, ClassVar, Self

from rlzoo.agents.agent import Agent
from rlzoo.core.files import Archive, read_archive


class BoardGamePlayer(Agent):
    """An agent that plays either side of the game that it knows.

    Attributes:
        derived: Its cached properties that are built on its weights. A copy builds its own.
    """

    two_sided = True
    derived: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def make(cls, env: Any, **settings: Any) -> Self:
        """It knows its game, so it needs no `env`."""
        return cls(**settings)

    @classmethod
    def _shipped(cls, package: str, **settings: Any) -> Self:
        """The agent in a package's pretrained.npz, with some settings changed."""
        with resources.as_file(resources.files(package) / "pretrained.npz") as path:
            archive = read_archive(path)
        archive.facts["settings"] |= settings
        return cls.from_archive(archive)

    def restore(self, archive: Archive) -> None:
        """Take on what a saved agent with the same settings had learned."""
        super().restore(archive)
        self._drop_derived()

    def _drop_derived(self) -> None:
        for name in self.derived:
            vars(self).pop(name, None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in self.derived}
