import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rlzoo.agents.evolution import ctrnn


def squash(z):
    return z / np.sqrt(1 + z * z)


def outputs(genome, inputs, n_outputs):
    neurons = ctrnn.Neurons.of(inputs.shape[1], len(genome), n_outputs)
    n, rows = ctrnn.wake(neurons, genome), []
    for row in inputs:
        ctrnn.think(neurons, genome, n, row)
        rows.append(neurons.outputs.copy())
    return np.array(rows)


@given(st.floats(0.1, 100), st.floats(-3, 3), st.floats(-3, 3))
def test_a_step_response_is_the_closed_form(tau, bias, weight):
    genome = np.array([[tau, bias, weight, 1.5, 0.0]])
    time = np.arange(1, 31)
    expected = 1.5 * squash(bias + weight * squash(2.0)) * (1 - np.exp(-time / tau))
    assert outputs(genome, np.full((30, 1), 2.0), 1)[:, 0] == pytest.approx(expected, abs=1e-12)


def test_a_network_follows_its_equation_in_matrix_form():
    rng = np.random.default_rng(0)
    genome, inputs = ctrnn.random_genomes(1, 5, 8, 3 + 2, rng)[0], rng.normal(size=(20, 3))
    tau, bias, u, v, w, _ = np.split(genome[:5], [1, 2, 5, 7, 12], axis=1)
    y, expected = np.zeros(5), []
    for x in inputs:
        drive = squash(bias[:, 0] + w @ y + u @ squash(x))
        y = drive + (y - drive) * np.exp(-1 / tau[:, 0])
        expected.append(y @ v)
    assert outputs(genome, inputs, 2) == pytest.approx(np.array(expected))


@given(st.integers(1, 5), st.integers(0, 1000))
def test_a_duplicated_gene_changes_nothing_until_it_mutates(neurons, seed):
    rng = np.random.default_rng(seed)
    genome, inputs = ctrnn.random_genomes(1, neurons, 6, 3 + 2, rng)[0], rng.normal(size=(15, 3))
    before, gene = outputs(genome, inputs, 2), seed % neurons
    ctrnn.duplicate(genome, gene, 2)
    assert ctrnn.count_neurons(genome) == neurons + 1
    assert (genome[neurons] == genome[gene]).all()
    assert outputs(genome, inputs, 2) == pytest.approx(before, abs=1e-9)
    genome[neurons, ctrnn.BIAS] += 1
    assert outputs(genome, inputs, 2) != pytest.approx(before, abs=1e-9)


def test_mutation_keeps_its_rate_and_leaves_the_free_room_empty():
    rng = np.random.default_rng(0)
    before = ctrnn.random_genomes(200, 3, 5, 4, rng)
    after = before.copy()
    ctrnn.mutate(after, 0.25, 1000.0, rng)
    assert not after[:, 3:].any()
    assert not after[:, :, -2:].any()
    assert (after != before)[:, :3, 1:-2].mean() == pytest.approx(0.25, abs=0.02)
    assert (after[:, :3, 0].min(), after[:, :3, 0].max()) == (0.1, 100)
