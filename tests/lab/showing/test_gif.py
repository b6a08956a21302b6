"""GIFs, read back by Pillow."""

import io

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageSequence

from rlzoo.lab.showing.gif import encode_gif


def decoded(frames):
    with Image.open(io.BytesIO(encode_gif(frames, 10, 2, b"ours"))) as gif:
        assert gif.info["comment"] == b"ours"
        assert gif.info["loop"] == 0
        return [
            (np.array(f.convert("RGB")), f.info["duration"]) for f in ImageSequence.Iterator(gif)
        ]


@given(seed=st.integers(0, 2**32), colours=st.sampled_from([2, 40, 255]))
def test_frames_of_few_colours_come_back_exactly(seed, colours):
    rng = np.random.default_rng(seed)
    palette = rng.integers(256, size=(colours, 3), dtype=np.uint8)
    cells = rng.integers(colours, size=(19, 23))
    frames = []
    for share in (0, 0.01, 0.5, 0.01):
        changed = rng.random(cells.shape) < share
        changed[rng.integers(19), rng.integers(23)] = True
        cells = (cells + changed) % colours
        frames.append(palette[cells])
    found, durations = zip(*decoded(frames), strict=True)
    assert np.array_equal(found, frames)
    assert durations == (100, 100, 100, 2000)


def test_many_colours_come_back_nearly_and_a_repeated_frame_lasts_longer():
    rows, columns = np.mgrid[:64, :64]
    ramp = np.dstack([4 * rows, 4 * columns, 0 * rows]).astype(np.uint8)
    taller = np.vstack([ramp[::-1], ramp])
    (first, time), (second, _) = decoded([ramp, ramp, taller])
    assert time == 200
    assert np.abs(np.array([first, second], int) - [ramp, ramp[::-1]]).mean() < 6


def test_grey_frames_and_those_with_alpha_are_taken_as_colours():
    grey = np.arange(12, dtype=np.uint8).reshape(3, 4)
    colours = np.dstack([grey] * 3)
    with_alpha = np.dstack([colours + 1, np.full_like(grey, 255)])
    assert np.array_equal(
        [frame for frame, _ in decoded([grey, with_alpha])], [colours, colours + 1]
    )
