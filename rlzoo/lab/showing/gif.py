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
        if frame.shape[2:] != (3,):
            frame = np.asarray(Image.fromarray(frame).convert("RGB"))
        if shown is not None and frame.shape != shown.shape:
            frame = np.asarray(Image.fromarray(frame).crop((0, 0, shown.shape[1], len(shown))))
        if patch := _patch(frame, shown):
            patches.append(patch)
            durations.append(0.0)
        shown = frame.copy()  # an environment may draw the next one in the same array
        durations[-1] += duration
    durations[-1] += 1000 * hold - duration
    parts, _ = GifImagePlugin.getheader(patches[0][0].copy(), info={"loop": 0, "comment": comment})
    terms = {"transparency": _CLEAR, "disposal": 1, "include_color_table": True}
    for (image, corner), time in zip(patches, durations, strict=True):
        parts += GifImagePlugin.getdata(image, corner, duration=min(time, _LONGEST), **terms)
    return b"".join([*parts, b";"])


def _patch(frame: Picture, shown: Picture | None) -> tuple[Image.Image, tuple[int, int]] | None:
    """The rectangle round any changes, clear where there are none, and its top left corner."""
    rows = np.arange(len(frame))
    if shown is not None:
        rows = rows[(frame != shown).reshape(len(frame), -1).any(axis=1)]
    if not len(rows):
        return None
    pixels = _packed(frame[rows])
    changed = np.ones(pixels.shape, np.bool_) if shown is None else pixels != _packed(shown[rows])
    lines = np.full(pixels.shape, _CLEAR, np.uint8)
    lines[changed], palette = _in_a_palette(pixels[changed])
    columns = np.flatnonzero(changed.any(axis=0))
    entries = np.full((rows[-1] + 1 - rows[0], columns[-1] + 1 - columns[0]), _CLEAR, np.uint8)
    entries[rows - rows[0]] = lines[:, columns[0] : columns[-1] + 1]
    image = Image.fromarray(entries)
    image.putpalette(palette.ljust(3 * 256, b"\0"))
    return image, (int(columns[0]), int(rows[0]))


def _packed(picture: Picture) -> Ints:
    """One number for each pixel."""
    packed = Image.fromarray(picture).tobytes("raw", "RGBX")
    return np.frombuffer(packed, np.uint32).reshape(picture.shape[:2])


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
