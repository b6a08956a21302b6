"""A continuous-time recurrent neural network, and the genome that describes it.

    τᵢ dyᵢ/dt = −yᵢ + σ(bᵢ + Σⱼ wᵢⱼ yⱼ + Σₖ uᵢₖ σ(xₖ)),    σ(z) = z / √(1 + z²)

Time is counted in steps of the game. The σ term is held for a step and the rest is integrated
exactly, which is stable for any τ. Output m is Σᵢ vᵢₘ yᵢ.

A genome has a row, a gene, for each neuron: τᵢ, bᵢ, then uᵢ, vᵢ and wᵢ. Rows of zeros at its end
are room to grow.
"""

import math
from typing import NamedTuple

import numpy as np

from rlzoo.core.kernel import kernel
from rlzoo.core.types import Floats

TAU, BIAS, WEIGHTS = range(3)  # columns of a genome
_LEAST_TAU, _GREATEST_TAU = 0.1, 100.0


class Neurons(NamedTuple):
    """The state of a running network. Each thread needs its own."""

    activity: Floats
    drive: Floats
    leak: Floats  # the share of the way to its drive that a neuron goes in a step
    senses: Floats
    outputs: Floats

    @classmethod
    def of(cls, n_inputs: int, room: int, n_outputs: int) -> "Neurons":
        """For genomes of `room` rows."""
        return cls(*map(np.zeros, (room, room, room, n_inputs, n_outputs)))


@kernel
def wake(neurons: Neurons, genome: Floats) -> int:
    """Start a network at rest, and return its number of neurons."""
    n = 0
    while n < len(genome) and genome[n, TAU] > 0.0:
        neurons.activity[n], neurons.leak[n] = 0.0, -math.expm1(-1.0 / genome[n, TAU])
        n += 1
    return n


@kernel
def think(neurons: Neurons, genome: Floats, n: int, inputs: Floats) -> None:
    """Advance the network's n neurons by a step, and fill `neurons.outputs`."""
    activity, drive, leak, senses, outputs = neurons
    v = WEIGHTS + len(senses)
    w = v + len(outputs)
    for k in range(len(senses)):
        senses[k] = _squash(inputs[k])
    for i in range(n):
        gene = genome[i]
        drive[i] = gene[BIAS] + _dot(gene[WEIGHTS:v], senses) + _dot(gene[w : w + n], activity)
    for i in range(n):
        activity[i] += leak[i] * (_squash(drive[i]) - activity[i])
    for m in range(len(outputs)):
        outputs[m] = _dot(genome[:n, v + m], activity)


@kernel
def _squash(z: float) -> float:
    return z / math.sqrt(1.0 + z * z)


@kernel
def _dot(weights: Floats, values: Floats) -> float:
    total = 0.0
    for k in range(len(weights)):
        total += weights[k] * values[k]
    return total


def count_neurons(genomes: Floats) -> np.ndarray:
    """The number of genes in use, in one genome or in each of several."""
    return np.asarray(np.count_nonzero(genomes[..., TAU], axis=-1))


def random_genomes(
    count: int, neurons: int, room: int, n_ports: int, rng: np.random.Generator
) -> Floats:
    """Genomes with standard normal weights. `n_ports` counts the inputs and the outputs."""
    genomes = np.zeros((count, room, WEIGHTS + n_ports + room))
    genomes[:, :neurons, TAU] = 0.5
    mutate(genomes, 1.0, 1.0, rng)
    return genomes


def mutate(genomes: Floats, rate: float, size: float, rng: np.random.Generator) -> None:
    """With probability `rate`, add normal noise to each number in use, or to the log of a τ."""
    used = genomes[:, :, TAU] > 0
    columns = np.ones((len(genomes), genomes.shape[2]), np.bool_)
    columns[:, -used.shape[1] :] = used
    chosen = used[:, :, None] & columns[:, None, :] & (rng.random(genomes.shape) < rate)
    noise = np.zeros_like(genomes)
    noise[chosen] = rng.normal(0.0, size, np.count_nonzero(chosen))
    genomes[:, :, BIAS:] += noise[:, :, BIAS:]
    taus = genomes[:, :, TAU] * np.exp(noise[:, :, TAU].clip(-10, 10))
    genomes[:, :, TAU] = used * taus.clip(_LEAST_TAU, _GREATEST_TAU)


def duplicate(genome: Floats, gene: int, n_outputs: int) -> None:
    """Copy a gene into the first free row, which there must be.

    The twins split the weights that led from the original, so the network behaves as before
    until mutation parts them.
    """
    twin, w = int(count_neurons(genome)), genome.shape[1] - len(genome)
    genome[gene, w - n_outputs : w] /= 2
    genome[:, w + gene] /= 2
    genome[:, w + twin] = genome[:, w + gene]
    genome[twin] = genome[gene]
