"""`solve` against quantecon and Storm, from a built model to values checked to 1e-6.

Each peer gets its best settings: quantecon's modified policy iteration its best k, and Storm its
fastest method at the loosest precision that is still right to 1e-6. Building models is not timed.
Storm runs its two unproven iterations; `--all-methods` adds its three sound ones.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from unittest import mock

from timing import report, seconds  # isort: skip

import numba
import numpy as np
import quantecon
import stormpy
from planning_models import Arrays, racetrack, random_model, shuffled, slippery_grid
from scipy import sparse
from stormpy import datastructures, environments, models

import rlzoo
from rlzoo import agents

TOLERANCE = 1e-6
METHODS = ["VALUE_ITERATION", "TOPOLOGICAL"]
if "--all-methods" in sys.argv:
    METHODS += ["OPTIMISTIC_VALUE_ITERATION", "SOUND_VALUE_ITERATION", "INTERVAL_ITERATION"]

Timed = tuple[float, str]


def fastest(jobs: dict[str, Callable[[], object]]) -> Timed:
    """Run each job once, and time the quickest properly."""
    once = {}
    for name, job in jobs.items():
        began = time.process_time()
        job()
        once[name] = time.process_time() - began
    name = min(once, key=once.__getitem__)
    return min(once[name], seconds(jobs[name], 2)), name


def time_quantecon(model: Arrays, gamma: float, truth: np.ndarray) -> Timed:
    """Modified policy iteration, whose `epsilon` bounds the error by half of itself."""
    states, actions = np.indices(model.R.shape).reshape(2, -1)
    problem = quantecon.markov.DiscreteDP(model.R.ravel(), model.T, gamma, states, actions)
    run = partial(problem.modified_policy_iteration, epsilon=2 * TOLERANCE, max_iter=10_000)
    assert np.abs(run().v - truth).max() <= TOLERANCE
    return fastest({f"k={k}": partial(run, k=k) for k in (3, 5, 10, 20, 40, 80)})


def time_storm(model: Arrays, gamma: float, truth: np.ndarray) -> Timed:
    """The least expected cost of reaching the end, to which discounting is one more way."""
    n_actions, ends = model.R.shape[1], np.flatnonzero(~model.R.any(axis=1))
    leak = ([1 - gamma] * model.R.size, (range(model.R.size), [ends[0]] * model.R.size))
    matrix = gamma * model.T + sparse.csr_array(leak, model.T.shape)
    matrix.eliminate_zeros()
    mdp = storm_model(matrix, n_actions, ends.tolist(), -model.R)
    return fastest(storm_jobs(mdp, 'Rmin=? [F "end"]', -truth))


def storm_model(
    matrix: sparse.csr_array, n_actions: int, ends: list[int], costs: np.ndarray | None = None
) -> models.SparseMdp:
    """With the label "end" on some states."""
    builder = datastructures.SparseMatrixBuilder(
        force_dimensions=False, has_custom_row_grouping=True
    )
    groups, n = list(range(0, matrix.shape[0], n_actions)), matrix.shape[1]
    builder.add_next_values(*(a.tolist() for a in (*matrix.nonzero(), matrix.data)), groups)
    labels, paid = models.StateLabeling(n), {}
    for label, states in (("init", [0]), ("end", ends)):
        labels.add_label(label)
        labels.set_states(label, datastructures.BitVector(n, states))
    if costs is not None:
        paid["cost"] = models.SparseRewardModel(
            optional_state_action_reward_vector=costs.ravel().tolist()
        )
    return models.SparseMdp(models.SparseModelComponents(builder.build(), labels, paid))


def storm_jobs(
    mdp: models.SparseMdp, question: str, truth: np.ndarray
) -> dict[str, Callable[[], object]]:
    """Each method at the loosest precision that is right to the tolerance."""
    formula, jobs = stormpy.parse_property(question), {}
    for method in METHODS:
        digits = 4
        while digits < 16:
            settings = stormpy.Environment()
            settings.solver().min_max().method = getattr(environments.MinMaxMethod, method)
            settings.solver().min_max().relative_termination_criterion = False
            settings.solver().min_max().precision = stormpy.Rational(f"1/{10**digits}")
            job = partial(stormpy.model_checking, mdp, formula, environment=settings)
            error = np.abs(np.array(job().get_finite_value_vector()) - truth).max() / TOLERANCE
            if error <= 1:
                jobs[f"{method.lower()} at 1e-{digits}"] = job
                break
            digits += max(1, int(np.log10(error)))  # the error falls in step with the precision
    return jobs


def time_ours(model: Arrays, gamma: float) -> tuple[float, np.ndarray]:
    """The time of `solve`, which keeps nothing between calls, and its values."""
    mdp = rlzoo.MDP.from_arrays(*model, gamma=gamma)
    best = agents.solve(mdp)
    backed_up = (model.R + gamma * (model.T @ best.values).reshape(model.R.shape)).max(axis=1)
    assert np.abs(backed_up - best.values).max() <= best.error_bound <= TOLERANCE
    return seconds(lambda: agents.solve(mdp), 5), best.values


def compare(name: str, model: Arrays, gamma: float, targets: dict[str, float]) -> None:
    """Report against each peer that has a target, and on building and shuffling."""
    name = f"{name}, {len(model.R):,} states, gamma {gamma:g}"
    ours, _ = time_ours(model, gamma)
    truth = agents.solve(rlzoo.MDP.from_arrays(*model, gamma=gamma), 1e-9).values
    for peer, target in targets.items():
        theirs, how = {"Storm": time_storm, "quantecon": time_quantecon}[peer](model, gamma, truth)
        report(f"{name}: {peer}", theirs / ours, target, f"{ours:.3f} s; {theirs:.3f} s, {how}")
    if "Storm" in targets:
        building = seconds(lambda: rlzoo.MDP.from_arrays(*model, gamma=gamma))
        report("  from_arrays / solve", building / ours, 1, at_most=True)
        report(
            "  shuffled / in order", time_ours(shuffled(model), gamma)[0] / ours, 2, at_most=True
        )


def compare_on_two_threads(model: Arrays, gamma: float) -> None:
    """By the wall clock, so the machine must be quiet. quantecon has no threads."""
    mdp = rlzoo.MDP.from_arrays(*model, gamma=gamma)
    theirs, how = time_quantecon(model, gamma, agents.solve(mdp, 1e-9).values)
    with mock.patch.object(numba.config, "NUMBA_NUM_THREADS", 2):
        ours = seconds(lambda: agents.solve(mdp), 20, time.perf_counter)
    report("  on two threads: quantecon", theirs / ours, 2, f"{ours:.3f} s; {theirs:.3f} s, {how}")


if __name__ == "__main__":
    compare("Grid", slippery_grid(300), 0.99, {"Storm": 2, "quantecon": 4})
    track = racetrack(track="barto-big", scale=2, max_speed=4)
    compare("Racetrack", track, 0.999, {"Storm": 3, "quantecon": 3})
    compare("Racetrack", track, 1, {"Storm": 3})
    mixing = random_model(20_000, 10, 10)
    compare("Random", mixing, 0.99, {"quantecon": 1.5})
    compare_on_two_threads(mixing, 0.99)
