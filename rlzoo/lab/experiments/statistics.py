"""Averages over seeds, with bootstrap intervals."""

from typing import NamedTuple

import numpy as np

from rlzoo.core.types import Floats

STATISTICS = {
    "mean": 0.0,
    "median": 0.5,
    "iqm": 0.25,
}  # the share that each leaves out at either end


def _middle_mean(samples: Floats, share: float) -> Floats:
    """The mean without a share of the samples at each end. The middle one or two always stay."""
    n = samples.shape[-1]
    cut = min(int(share * n), (n - 1) // 2)
    return (np.sort(samples)[..., cut : n - cut] if cut else samples).mean(axis=-1)


class Estimate(NamedTuple):
    """A statistic and its 95% interval, whose ends are NaN if there is none."""

    centre: Floats
    low: Floats
    high: Floats


def estimate(samples: Floats, statistic: str = "mean", resamples: int = 5000) -> Estimate:
    """A statistic of each row, with the percentile bootstrap's interval. The same at every call.

    One seed gives no interval, and nor does a row with an infinity in it.
    """
    share, n = STATISTICS[statistic], samples.shape[-1]
    low, high = np.full((2, len(samples)), np.nan)
    usable = np.isfinite(samples).all(axis=-1)
    if n > 1 and usable.any():  # by hand, since `scipy.stats` takes longer to load than this to run
        picks = np.random.default_rng(0).integers(n, size=(resamples, n))
        spread = [_middle_mean(row[picks], share) for row in samples[usable]]
        low[usable], high[usable] = np.quantile(spread, (0.025, 0.975), axis=-1)
    return Estimate(_middle_mean(samples, share), low, high)
