"""From a user's arrays to a proven 1e-6, against quantecon, Storm and relative value iteration.

    python benchmarks/solver.py [--prism FOLDER] [--more] [--memory] [words in the rows' names]

Building is timed, except against Storm. Each peer gets its fastest settings that are right to 1e-6.
`--prism` names a folder with coin2.nm, coin4.nm and csma3_2.nm from the PRISM benchmark suite, and
`--more` adds other sizes and other models. `--memory` gives the peak that Python allocates against
the model's bytes, also at ten times the size. It cannot see SciPy's sparse factors.
"""

import argparse
import statistics
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from timing import report  # isort: skip

import numpy as np
import quantecon
import solver_models as zoo
import stormpy
from planning import storm_jobs, storm_model
from planning_models import Arrays
from scipy import sparse

from rlzoo import MDP, agents

TOLERANCE = 1e-6
PROTOCOLS = [
    ("coin2", "K=16", 'Rmax=? [F "finished"]'),
    ("coin2", "K=16", 'Pmin=? [F "finished" & "all_coins_equal_1"]'),
    ("coin4", "K=4", 'Rmax=? [F "finished"]'),
    ("coin4", "K=4", 'Rmin=? [F "finished"]'),
    ("coin4", "K=4", 'Pmax=? [F "finished" & !"agree"]'),
    ("csma3_2", "", 'Rmax=? [F "all_delivered"]'),
    ("csma3_2", "", 'Rmin=? [F "all_delivered"]'),
]
MORE_PROTOCOLS = [
    ("coin2", "K=40", 'Pmax=? [F "finished" & !"agree"]'),
    ("coin4", "K=2", 'Pmin=? [F "finished" & "all_coins_equal_1"]'),
    ("coin4", "K=6", 'Pmin=? [F "finished" & "all_coins_equal_1"]'),
    ("csma3_2", "", 'Pmax=? [F "collision_max_backoff"]'),
]
Jobs = dict[str, Callable[[], object]]


class Race(NamedTuple):
    """How we build a model and solve it, the peers' ways, and the ratio that we aim for."""

    build: Callable[[], MDP]
    solve: Callable[[MDP], agents.Solution]
    peers: Jobs
    target: float = 1


def against_quantecon(
    build: Callable[..., MDP], model: tuple, gamma: float, target: float = 1
) -> Race:
    """quantecon gets the same arrays, or dense ones in the place of afterstates."""
    theirs = model.dense() if isinstance(model, zoo.Afterstates) else model
    if isinstance(model, Arrays):
        theirs = (*np.indices(model.R.shape).reshape(2, -1), model.T, model.R.ravel())
    problem = partial(quantecon.markov.DiscreteDP, theirs[-1], theirs[-2], gamma, *theirs[:-2])
    truth = agents.solve(build(*model, gamma=gamma)).values

    def modified(k: int) -> np.ndarray:
        return problem().modified_policy_iteration(epsilon=2 * TOLERANCE, max_iter=10**4, k=k).v

    assert np.abs(modified(20) - truth).max() <= 2 * TOLERANCE  # which also compiles it
    peers: Jobs = {f"quantecon, k={k}": partial(modified, k) for k in (5, 20, 80)}
    if len(truth) < 5000:  # beyond that, its factors can take minutes
        peers["quantecon, policy iteration"] = lambda: problem().policy_iteration()
    return Race(partial(build, *model, gamma=gamma), agents.solve, peers, target)


def over_a_horizon(T: np.ndarray, R: np.ndarray, horizon: int) -> Race:
    def theirs() -> np.ndarray:
        problem = quantecon.markov.DiscreteDP(R, T, 0.9)
        return quantecon.markov.backward_induction(problem, horizon)[0][0]

    build = partial(MDP.from_arrays, T, R, gamma=0.9)
    ours = partial(agents.backward_induction, horizon=horizon)
    assert np.abs(ours(build()).values - theirs()).max() <= TOLERANCE
    return Race(build, ours, {"quantecon": theirs})


def per_step(model: Arrays) -> Race:
    def relative_value_iteration() -> float:
        values, change = np.zeros(len(model.R)), np.array([0, np.inf])
        while np.ptp(change) > 2 * TOLERANCE:
            new = (model.R + (model.T @ values).reshape(model.R.shape)).max(axis=1)
            values, change = new - new[0], new - values
        assert abs((change.min() + change.max()) / 2 - gain) <= 2 * TOLERANCE
        return gain

    build = partial(MDP.from_arrays, *model, gamma=1)
    gain = agents.average_reward(build()).gain
    return Race(
        build, agents.average_reward, {"relative value iteration": relative_value_iteration}, 2
    )


def on_a_lake(size: int, ice: float = 0.9, seed: int = 0) -> Race:
    T, R = zoo.lake(size, ice, seed)
    mdp = MDP.from_arrays(T, R, gamma=1)
    theirs = storm_model(T, 4, [size**2 - 1])
    truth = agents.solve(mdp, 1e-8).values + (np.arange(size**2) == size**2 - 1)
    return Race(lambda: mdp, agents.solve, storm_jobs(theirs, 'Pmax=? [F "end"]', truth))


def from_prism(path: Path, constants: str, question: str) -> Race:
    """A question such as `Rmax=? [F "done"]`, or `Pmin=? [F "done" & !"agree"]`."""
    program = stormpy.parse_prism_program(str(path))
    theirs = stormpy.build_model(
        stormpy.instantiate_constants(program, constants)[0] if constants else program
    )
    n, matrix, goal = theirs.nr_states, theirs.transition_matrix, np.ones(theirs.nr_states, bool)
    for label in question[question.index("[F") + 2 : -1].split("&"):
        holds = np.isin(np.arange(n), list(theirs.labeling.get_states(label.strip(' !"'))))
        goal &= holds != ("!" in label)
    entries = [
        (e.value, row, e.column) for row in range(matrix.nr_rows) for e in matrix.get_row(row)
    ]
    p, rows, columns = zip(*entries, strict=True)
    T = sparse.csr_array((p, (rows, columns)), (matrix.nr_rows, n))
    first = np.array([matrix.get_row_group_start(state) for state in range(n)])
    states, sign = (
        np.repeat(np.arange(n), np.diff(first, append=T.shape[0])),
        1 - 2 * ("min" in question),
    )
    R = T @ goal
    if question[0] == "R":
        (paid,) = theirs.reward_models.values()
        R = (
            np.array(paid.state_rewards)[states]
            if paid.has_state_rewards
            else np.array(paid.state_action_rewards)
        )
    mdp = MDP.from_pairs(
        states, np.arange(len(R)) - first[states], T, sign * R, gamma=1, terminal=goal
    )
    truth = sign * agents.solve(mdp, 1e-8).values + goal * (question[0] == "P")
    return Race(lambda: mdp, agents.solve, storm_jobs(theirs, question, truth))


def longer_backoff(path: Path, limit: int, question: str) -> Race:
    """csma3_2.nm with a higher limit on its exponential backoff, as the suite's others have."""
    text = path.read_text().replace("int K = 2", f"int K = {limit}")
    for k in range(3, limit + 1):
        waits = " + ".join(f"1/{2**k} : (s1'=3) & (bc1'={wait})" for wait in range(2**k))
        text = text.replace("[] s1=2 & cd1=1", f"[] s1=2 & cd1={k} -> {waits};\n[] s1=2 & cd1=1")
    with tempfile.TemporaryDirectory() as folder:
        (longer := Path(folder, path.name)).write_text(text)
        return from_prism(longer, "", question)


def races(prism: Path | None, more: bool) -> Iterator[tuple[str, Callable[[], Race]]]:
    def dense(make: Callable[..., zoo.Afterstates], gamma: float, *size: int) -> Race:
        return against_quantecon(MDP.from_arrays, make(*size).dense(), gamma)

    def given(
        build: Callable[..., MDP], make: Callable, gamma: float, *size: int, target: int = 1
    ) -> Race:
        return against_quantecon(build, make(*size), gamma, target)

    shared, listed, flat = (
        partial(given, f) for f in (MDP.from_afterstates, MDP.from_pairs, MDP.from_arrays)
    )
    yield "Car rental, dense", partial(dense, zoo.car_rental, 0.9)
    yield "Car rental of 30, dense", partial(dense, zoo.car_rental, 0.9, 30, 7)
    yield "Car rental, afterstates", partial(shared, zoo.car_rental, 0.9, target=4)
    yield "Car rental, 50 days", lambda: over_a_horizon(*zoo.car_rental().dense(), 50)
    yield "Growth, 3,000", partial(listed, zoo.growth, 0.95, target=2)
    yield "Household, 1,000 x 2", partial(listed, zoo.household, 0.96)
    for n in (200, 2000):
        yield f"Job search, {n:,}, dense", partial(dense, zoo.job_search, 0.99, n)
    yield "Bus engine, 100", partial(flat, zoo.bus_engine, 0.9999)
    yield "Forest, 100,000", partial(flat, zoo.forest, 0.96)
    yield "One wide state", partial(listed, zoo.one_wide_state, 0.95)
    yield "Average: forest, 100,000", lambda: per_step(zoo.forest())
    for n in (100, 200):
        yield f"Average: queues of {n}", lambda n=n: per_step(zoo.queues(n))
    for n in (50, 100, 150):
        yield f"Lake, {n}", partial(on_a_lake, n)
    if prism:
        for file, constants, question in PROTOCOLS + MORE_PROTOCOLS * more:
            name = f"{file} {constants} {question[:4]}".replace("  ", " ")
            yield name, partial(from_prism, prism / f"{file}.nm", constants, question)
        for goal in ("Rmax", "Rmin"):
            question = f'{goal}=? [F "all_delivered"]'
            yield f"csma3_3 {goal}", partial(longer_backoff, prism / "csma3_2.nm", 3, question)
    if more:
        yield "More: inventory, 300, dense", partial(dense, zoo.inventory, 0.98, 300)
        yield "More: inventory, 500", partial(shared, zoo.inventory, 0.95, 500, 20)
        yield "More: car rental of 12", partial(shared, zoo.car_rental, 0.99, 12, 3)
        yield "More: bus engine, 2,000", partial(flat, zoo.bus_engine, 0.9999, 2000)
        yield "More: growth, 500", partial(listed, zoo.growth, 0.99, 500)
        yield "More: household, 200 x 2", partial(listed, zoo.household, 0.98, 200)
        yield "More: forest, 1,000", partial(flat, zoo.forest, 0.99, 1000)
        yield "More: queues of 60, discounted", partial(flat, zoo.queues, 0.999, 60)
        yield "More: average bus engine, 1,000", lambda: per_step(zoo.bus_engine(1000))
        yield (
            "More: average light queues of 60",
            lambda: per_step(zoo.queues(60, (0.3, 0.35, 0.35))),
        )
        for size, ice, seed in ((30, 0.9, 7), (70, 0.8, 3), (60, 0.95, 2), (120, 0.88, 11)):
            yield f"More: lake, {size}, {ice:.0%} ice", partial(on_a_lake, size, ice, seed)


def peak(job: Callable[[], agents.Solution]) -> tuple[float, int]:
    """The most that a job allocates, in units of its model's bytes; and those."""
    job()
    tracemalloc.start()
    size = job().mdp.nbytes
    most = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return most / size, size


def compare_sizes() -> None:
    """Memory is linear if the peak is the same multiple of the model at ten times the size."""
    for name, make, size, build, gamma in (
        ("Job search", zoo.job_search, 100_000, MDP.from_afterstates, 0.99),
        ("Car rental", zoo.car_rental, 20, MDP.from_afterstates, 0.9),
        ("Growth", zoo.growth, 1000, MDP.from_pairs, 0.95),
        ("Forest", zoo.forest, 100_000, MDP.from_arrays, 0.96),
        ("One wide state", zoo.one_wide_state, 20_000, MDP.from_pairs, 0.95),
        ("Lake", zoo.lake, 100, MDP.from_arrays, 1),
        ("Average: forest", zoo.forest, 100_000, MDP.from_arrays, 1),
        ("Average: queues", zoo.queues, 100, MDP.from_arrays, 1),
    ):
        solve = agents.average_reward if "Average" in name else agents.solve
        power = {zoo.car_rental: 4, zoo.growth: 2, zoo.lake: 2, zoo.queues: 2}.get(make, 1)
        for n in (size, round(size * 10 ** (1 / power))):
            arrays = make(n)
            ratio, n_bytes = peak(lambda: solve(build(*arrays, gamma=gamma)))  # noqa: B023
            report(f"{name}, {n:,}", ratio, 3, f"{n_bytes:,} bytes", at_most=True)


def least_time(job: Callable[[], object], within: float = 0.2) -> float:
    """The least CPU time of as many runs as fit."""
    times: list[float] = []
    while sum(times) < within and len(times) < 20:
        began = time.process_time()
        job()
        times.append(time.process_time() - began)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--prism", type=Path)
    parser.add_argument("--more", action="store_true")
    parser.add_argument("--memory", action="store_true")
    options, ratios = parser.parse_args(), []
    for name, prepare in races(options.prism, options.more):
        if options.words and not any(word in name for word in options.words):
            continue
        build, solve, peers, target = prepare()

        def ours() -> agents.Solution:
            return solve(build())  # noqa: B023

        if options.memory:
            ratio, size = peak(ours)
            report(name, ratio, 3, f"{size:,} bytes", at_most=True)
            continue
        assert ours().error_bound <= TOLERANCE
        theirs, how = min((least_time(job), how) for how, job in peers.items())
        mine = least_time(ours)
        for _ in range(4 if theirs < 0.5 else 0):  # by turns, so that a busy spell slows both
            theirs, mine = min(theirs, least_time(peers[how])), min(mine, least_time(ours))
        ratios.append(theirs / mine)
        report(name, theirs / mine, target, f"{1000 * mine:.2f} ms; {1000 * theirs:.2f} ms, {how}")
    if options.memory and not options.words:
        compare_sizes()
    if ratios:
        report("Geometric mean", statistics.geometric_mean(ratios), 2)


if __name__ == "__main__":
    main()
