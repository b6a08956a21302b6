"""Averages over seeds, with bootstrap intervals."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from rlzoo.core.types import Floats

STATISTICS = ("mean", "median", "iqm")


class Estimate(NamedTuple):
    """A statistic and its 95% interval, whose ends are NaN if there is none."""

    centre: Floats
    low: Floats
    high: Floats


def estimate(samples: Floats, statistic: str = "mean", resamples: int = 5000) -> Estimate:
    """A statistic of each row, with the percentile bootstrap's interval. The same at every call.

    One seed gives no interval, and nor does a row with an infinity in it.
    """
    from scipy import stats

    iqm = partial(stats.trim_mean, proportiontocut=0.25)
    function: Any = {"mean": np.mean, "median": np.median, "iqm": iqm}[statistic]
    centre = function(samples, axis=-1)
    low, high = np.full((2, len(samples)), np.nan)
    usable = np.isfinite(samples).all(axis=-1)
    if samples.shape[-1] > 1 and usable.any():
        low[usable], high[usable] = stats.bootstrap(
            (samples[usable],),
            function,
            n_resamples=resamples,
            batch=max(1, 2**21 // samples.size),
            vectorized=True,
            axis=-1,
            method="percentile",
            rng=np.random.default_rng(0),
        ).confidence_interval
    return Estimate(centre, low, high)
