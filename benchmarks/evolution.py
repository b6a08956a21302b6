"""Recurrent-network steps against neat-python's CTRNN, and what threads add to evolution."""

from timing import report, seconds  # isort: skip

import time

import gymnasium as gym
import numpy as np
import psutil
from neat.activations import tanh_activation
from neat.ctrnn import CTRNN, CTRNNNodeEval

import rlzoo
from rlzoo import agents
from rlzoo.agents.evolution.ctrnn import Neurons, random_genomes, think, wake
from rlzoo.core.kernel import kernel

NEURONS, INPUTS = 8, 6  # both networks connect every input and every neuron to every neuron


@kernel
def run_network(neurons, genome, inputs, steps):
    n = wake(neurons, genome)
    for step in range(steps):
        think(neurons, genome, n, inputs[step % len(inputs)])


def recurrent_steps():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(64, INPUTS))
    genome = random_genomes(1, NEURONS, NEURONS, INPUTS + 1, rng)[0]
    neurons = Neurons.of(INPUTS, NEURONS, 1)
    ours = 2_000_000 / seconds(lambda: run_network(neurons, genome, inputs, 2_000_000))

    sources = range(-INPUTS, NEURONS)
    nodes = {
        i: CTRNNNodeEval(2.0, tanh_activation, sum, 0.1, 1.0, [(j, rng.normal()) for j in sources])
        for i in range(NEURONS)
    }
    peer, rows = CTRNN(list(sources[:INPUTS]), [0], nodes), inputs.tolist() * 300
    theirs = len(rows) / seconds(lambda: [peer.advance(row, 1.0, 1.0) for row in rows])
    detail = f"{ours:,.0f} against {theirs:,.0f} steps a second"
    report("CTRNN of 8 neurons against neat-python's", ours / theirs, 50, detail)


def threads(name, kind, env, steps):
    def wall(n):
        def train():
            rlzoo.train(kind(env, threads=n, seed=0), env, steps=steps)

        return seconds(train, repeats=2, clock=time.perf_counter)

    cores, one = psutil.cpu_count(), wall(1)
    detail = f"{steps / one:,.0f} steps a second on one thread"
    report(f"{name}: {cores} threads against 1", one / wall(cores), 1, detail)


if __name__ == "__main__":
    recurrent_steps()
    evasive = gym.make("EvasiveManeuversContinuous-v0")
    threads("Neuroevolution, evasive maneuvers", agents.Neuroevolution, evasive, 1_000_000)
    threads("Coevolution, Chase-v0", agents.Coevolution, rlzoo.make_game("Chase-v0"), 3_000_000)
