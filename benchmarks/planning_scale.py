"""Solve a slippery grid of 5 million states: the time, and the peak memory against the model's."""

import time
import tracemalloc

from timing import report  # isort: skip

from planning_models import slippery_grid

import rlzoo
from rlzoo import agents

if __name__ == "__main__":
    agents.solve(rlzoo.MDP.from_arrays(*slippery_grid(100), gamma=0.99))  # compiles
    mdp = rlzoo.MDP.from_arrays(*slippery_grid(2360), gamma=0.99)
    tracemalloc.start()  # it sees all of NumPy's arrays, and the kernels allocate none
    began = time.process_time()
    best = agents.solve(mdp)
    taken, peak = time.process_time() - began, mdp.nbytes + tracemalloc.get_traced_memory()[1]
    assert best.converged
    detail = f"{taken:.1f} s, {peak / 2**30:.2f} GiB, error bound {best.error_bound:.1g}"
    report(
        f"{mdp.n_states:,} states: peak memory / model", peak / mdp.nbytes, 3, detail, at_most=True
    )
