"""Drawing steps in kernels, against the plain walk along a row and against NumPy."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import rlzoo
from rlzoo.core.generators import draw_each, seeded_words
from rlzoo.core.models.outcomes import sample_outcome
from rlzoo.core.single.sampling import World, sample_start, sample_step


@settings(max_examples=40, derandomize=True)
@given(seed=st.integers(0, 2**32), widest=st.sampled_from([1, 2, 6, 7, 40]), even=st.booleans())
def test_rows_of_any_width_and_starts_are_sampled_as_by_a_plain_walk(seed, widest, even):
    rng, n = np.random.default_rng(seed), 40
    T = np.zeros((n, 2, n))
    for row in T.reshape(-1, n):
        width = rng.integers(1, widest + 1)
        row[rng.choice(n, width, replace=False)] = rng.dirichlet(np.ones(width))
    start = np.full(n, 1 / n) if even else rng.dirichlet(np.ones(n))
    mdp = rlzoo.MDP.from_arrays(T, rng.random(T.shape), gamma=0.9, start=start)
    world = World.of(mdp)
    for u in [0.0, 1 - 2**-53, *rng.random(50)]:
        state, action = rng.integers([n, 2])
        index = sample_outcome(mdp.outcomes, 2 * state + action, u)
        assert sample_step(world, state, action, u) == (index, mdp.outcomes.rewards[index])
        assert sample_start(world, u) == min(np.searchsorted(mdp.start.cumsum(), u, "right"), n - 1)


def test_each_wanted_column_draws_as_numpy_does():
    seeds = range(37)
    words, uniforms = seeded_words(seeds).T.copy(), np.zeros(len(seeds))
    generators = np.array([np.random.default_rng(seed) for seed in seeds])
    for wanted in np.random.default_rng(0).random((50, len(seeds))) < 0.7:
        draw_each(words, wanted, uniforms)
        assert uniforms[wanted].tolist() == [rng.random() for rng in generators[wanted]]
