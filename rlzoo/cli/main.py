"""The `rlzoo` command. Each subcommand's file imports what is slow only once it runs."""

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module
from typing import Any

import typer

from .common import note

COMMANDS = {
    "list": "listing:list_all",
    "solve": "solve:solve",
    "train": "train:train",
    "evaluate": "evaluate:evaluate",
    "play": "play:play",
    "compare": "compare:compare",
    "tune": "tune:tune",
    "testbed": "testbed:testbed",
    "reproduce": "reproduce:reproduce",
}
_SCORING = ("train", "evaluate", "compare", "tune")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command, and exit. Bad input gets one line and status 2."""
    ours = arguments is None
    if ours:  # the process is, and its libraries' objects are never garbage
        gc.set_threshold(300_000)
        atexit.register(gc.freeze)
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # cp1252 has no arrows and no γ
    chosen = [name for name in arguments[:1] if name in COMMANDS]
    try:
        with warnings.catch_warnings(), ExitStack() as stack:
            warnings.showwarning = lambda message, *_, **__: note(f"warning: {message}")
            if chosen and chosen != ["list"] and "--help" not in arguments:
                _announce_compiling()
                if ours and chosen[0] in _SCORING:
                    from .ahead import compiling_ahead

                    stack.enter_context(compiling_ahead())
                if ours:
                    gc.freeze()  # all that is loaded so far, or a collection would go through it
            _application(chosen or list(COMMANDS))(arguments, prog_name="rlzoo")
    except MemoryError as error:
        note(f"error: the problem does not fit in the memory that can be used here ({error})")
        sys.exit(2)
    except (ValueError, TypeError, OSError) as error:
        named = isinstance(error, OSError) and error.filename and error.strerror
        message = f"{error.filename}: {error.strerror}" if named else error  # type: ignore[union-attr]
        note(f"error: {' '.join(str(message).splitlines())}")
        sys.exit(2)


def _application(names: list[str]) -> typer.Typer:
    app = typer.Typer(
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    app.callback(help="Classic reinforcement learning, with the answers included.")(lambda: None)
    for name in names:
        module, function = COMMANDS[name].split(":")
        app.command(name)(getattr(import_module(f".{module}", __package__), function))
    return app


def _announce_compiling() -> None:
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, _: Any) -> None:
            if not self.said:
                self.said = True
                note("Compiling. The result is cached, so the next run starts sooner.")

        def on_end(self, _: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
