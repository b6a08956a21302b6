"""Frames as a GIF. Each holds only the pixels that changed, which are mostly few."""

from collections.abc import Iterable

import numpy as np
from PIL import GifImagePlugin, Image

from rlzoo.core.types import Ints, Picture

_CLEAR = 255  # the palette's entry through which the frame before shows
_LONGEST = 655_350  # milliseconds that a frame can last


def encode_gif(frames: Iterable[Picture], fps: float, hold: float, comment: bytes) -> bytes:
    """A looping GIF of the first frame's size. It lingers for `hold` seconds on the last."""
    patches, durations, duration = [], [], max(20, 1000 / fps)
    shown = None
    for frame in frames:
        image = Image.fromarray(frame)
        if shown is not None and frame.shape[:2] != shown.shape:
            image = image.crop((0, 0, *shown.shape[::-1]))
        pixels = np.frombuffer(image.tobytes("raw", "RGBX"), np.uint32).reshape(image.height, -1)
        changed = np.ones(pixels.shape, np.bool_) if shown is None else pixels != shown
        if changed.any():
            patches.append(_patch(pixels, changed))
            durations.append(0.0)
        shown = pixels
        durations[-1] += duration
    durations[-1] += 1000 * hold - duration
    parts, _ = GifImagePlugin.getheader(patches[0][0].copy(), info={"loop": 0, "comment": comment})
    terms = {"transparency": _CLEAR, "disposal": 1, "include_color_table": True}
    for (image, corner), time in zip(patches, durations, strict=True):
        parts += GifImagePlugin.getdata(image, corner, duration=min(time, _LONGEST), **terms)
    return b"".join([*parts, b";"])


def _patch(pixels: Ints, changed: np.ndarray) -> tuple[Image.Image, tuple[int, int]]:
    """The rectangle round the changes, clear where there are none, and its top left corner."""
    rows, columns = (np.flatnonzero(changed.any(axis=axis)) for axis in (1, 0))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    entries = np.full(changed[box].shape, _CLEAR, np.uint8)
    entries[changed[box]], palette = _in_a_palette(pixels[box][changed[box]])
    image = Image.fromarray(entries)
    image.putpalette(palette.ljust(3 * 256, b"\0"))
    return image, (int(columns[0]), int(rows[0]))


def _in_a_palette(pixels: Ints) -> tuple[np.ndarray, bytes]:
    """Each pixel's entry, and the colours: their own, if there is room for them all."""
    starts = np.flatnonzero(np.append(True, pixels[1:] != pixels[:-1]))
    colours, entries = np.unique(pixels[starts], return_inverse=True)
    if len(colours) <= _CLEAR:
        lengths = np.diff(starts, append=len(pixels))
        rgb = colours.view(np.uint8).reshape(-1, 4)[:, :3]
        return np.repeat(entries.astype(np.uint8), lengths), rgb.tobytes()
    line = Image.frombytes("RGB", (len(pixels), 1), pixels.tobytes(), "raw", "RGBX")
    line = line.quantize(_CLEAR, Image.Quantize.FASTOCTREE)
    return np.asarray(line)[0], bytes(line.getpalette() or ())
