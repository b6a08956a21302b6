"""Where frames go: to a window with playback keys, to a GIF, or inline in a notebook."""

import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from rlzoo.core import checks
from rlzoo.core.drawing.window import Controls, Input, Window
from rlzoo.core.files import atomic, protect
from rlzoo.core.types import PathLike, Picture

_MAKER = b"rlzoo film"
_HOLD_SECONDS = 1.5  # on the last frame
_KEYS = "space: pause    right: step    up, down: speed    esc: quit"


class Closed(Exception):
    """The person closed the window."""


class Screen:
    """A window that someone can see, with playback keys. Use it in a `with` block."""

    def __init__(self, title: str, fps: float) -> None:
        self._title, self._fps, self._paused = title, checks.positive("fps", fps, 1000), False

    def __enter__(self) -> "Screen":
        self._window = Window(self._title)
        if not self._window.visible:
            self._window.close()
            raise ValueError("there is no display; record a GIF instead, with --record or record=")
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> bool:
        self._window.close()
        return isinstance(error, Closed)

    def show(self, picture: Picture, last: bool = False) -> None:
        """Hold a frame for its time, or for as long as playback is paused."""
        began = time.monotonic()

        def respond(done: Input) -> bool | None:
            keys, stepped = done.keys, "right" in done.keys
            self._paused = stepped or self._paused != (keys.count("space") % 2 == 1)
            faster = keys.count("up") - keys.count("down")
            self._fps = min(1000, max(0.25, self._fps * 2**faster))
            due = time.monotonic() - began >= (_HOLD_SECONDS if last else 1 / self._fps)
            return (stepped and not last) or (due and not self._paused) or None

        def footer() -> str:
            return ("paused" if self._paused else f"{self._fps:.3g} a second") + f"  |  {_KEYS}"

        self._until(lambda: picture, footer, respond)

    def ask(self, controls: Controls) -> Any:
        """Wait for a person's move."""
        return self._until(
            controls.picture, lambda: f"{controls.hint}    esc: quit", controls.respond
        )

    def _until(
        self,
        draw: Callable[[], Picture],
        footer: Callable[[], str],
        respond: Callable[[Input], Any],
    ) -> Any:
        """The one loop: draw and listen, until `respond` gives something other than None."""
        from rlzoo.core.drawing.canvas import with_footer

        picture = draw()
        while True:
            self._window.show(with_footer(picture, footer()), max(60, self._fps))
            if (done := self._window.poll()).closed:
                raise Closed
            if (answer := respond(done)) is not None:
                return answer
            picture = draw() if done.keys or done.clicks else picture


def check_record(record: PathLike | None, replace: bool = False) -> None:
    """Refuse a path for a GIF, before the work of filming."""
    if record is not None and Path(record).suffix.lower() != ".gif":
        raise ValueError(f"record must be the path of a .gif file, not {record}")
    if record is not None and not replace:
        protect(record, _MAKER, "a film")


def present(
    frames: Iterable[Picture],
    fps: float,
    record: PathLike | None = None,
    title: str = "rlzoo",
    replace: bool = False,
) -> None:
    """Show frames in a window or, with `record`, write them as a GIF. A notebook shows the GIF."""
    if record is None and not _in_notebook():
        with Screen(title, fps) as screen:
            for frame in frames:
                screen.show(frame)
            screen.show(frame, last=True)
        return
    from .gif import encode_gif

    check_record(record, replace)
    gif = encode_gif(frames, checks.positive("fps", fps, 1000), _HOLD_SECONDS, _MAKER)
    if record is not None:
        with atomic(record) as draft:
            draft.write_bytes(gif)
    if _in_notebook():
        from IPython import display

        display.display(display.Image(gif, format="gif"))


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
