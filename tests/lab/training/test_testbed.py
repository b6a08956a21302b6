"""The testbed and its command, against closed forms."""

import csv
import json

import numpy as np
import pytest
from scipy import stats

import rlzoo
from rlzoo.agents.bandits.thompson import student
from rlzoo.cli.main import main
from rlzoo.core.stream import new_stream
from rlzoo.lab.training import testbed as bandits


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main(["testbed", *arguments])
    return stop.value.code, capsys.readouterr()


def test_random_play_under_the_three_conditions():
    """Half of the pulls are best. The others forgo 2, so regret has mean 1 and spread 1."""
    result = rlzoo.testbed(epsilon=1, means=[1, 3], cost=0.5, problems=4000, pulls=50, gamma=0.9)
    weights = {"limited": np.ones(50), "unlimited": np.full(5, 0.2), "weighted": 0.9 ** np.r_[:50]}
    for condition, weight in weights.items():
        payoff, regret, error, best = getattr(result, condition)
        assert error == pytest.approx(np.sqrt(weight @ weight / 4000), rel=0.05)
        assert regret == pytest.approx(weight.sum(), abs=4 * error)
        assert payoff == pytest.approx(1.5 * weight.sum(), abs=6 * error)
        assert best == pytest.approx(100 * (1 - regret / weight.sum() / 2))


def test_an_optimist_tries_each_noiseless_arm_once():
    result = rlzoo.testbed(exploration="greedy", initial_value=9, means=[0, 1, 5], stds=0, pulls=20)
    assert result.limited == pytest.approx((1 + 18 * 5, 5 + 4, 0, 90))
    assert result.unlimited == pytest.approx((5, 0, 0, 100))


def test_regret_is_against_the_arm_that_is_best_at_the_time():
    """Two walks of t steps differ by √(4t/π) on average, and random play forgoes half of that."""
    result = rlzoo.testbed(epsilon=1, means=[0, 0], drift=1, problems=20_000, pulls=26)
    assert result.regret[[0, 25]] == pytest.approx([0, np.sqrt(25 / np.pi)], rel=0.05)


def test_a_seed_fixes_the_result_whatever_the_batches(monkeypatch):
    options = {"problems": 30, "pulls": 40, "stds": None, "drift": 0.1}
    whole = rlzoo.testbed(**options)
    monkeypatch.setattr(bandits, "_WORK_PER_CALL", 3000)
    assert rlzoo.testbed(**options).limited == whole.limited
    assert rlzoo.testbed(**options, seed=1).limited != whole.limited


def test_the_command_prints_and_writes_what_python_returns(capsys, tmp_path):
    size = ["--problems", "20", "--pulls", "30", "--env", "arms=3"]
    strategy = "action-values:epsilon=0.2,alpha=0.5"
    result = rlzoo.testbed(epsilon=0.2, alpha=0.5, problems=20, pulls=30, arms=3)
    status, printed = command(capsys, strategy, *size, "--json", "--out", str(tmp_path))
    assert status == 0
    assert json.loads(printed.out)["results"][0]["weighted"] == result.weighted._asdict()
    with (tmp_path / "curves.csv").open() as file:
        assert [float(row["regret"]) for row in csv.DictReader(file)] == result.regret.tolist()
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert f"{result.limited.payoff:.5g}" in command(capsys, strategy, *size)[1].out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["sarsa"], "strategy"),
        (["ucb:epsilon=0.1"], "a setting of ucb"),
        (["ucb:c"], "KEY=VALUE"),
        (["--env", "slip=0"], "slip"),
        (["--pulls", "0"], "pulls"),
        (["--gamma", "2"], "gamma"),
        (["--problems", "1000000000000"], "fewer problems"),
    ],
)
def test_bad_input_gets_one_line(capsys, arguments, message):
    status, printed = command(capsys, *arguments)
    assert status == 2
    assert message in printed.err
    assert len(printed.err.splitlines()) == 1


@pytest.mark.parametrize("degrees", [1, 2, 3, 4, 40])
def test_thompson_skips_only_draws_that_could_not_lead(degrees):
    """Against the same stream with no floor, and that against SciPy's distribution."""
    stream, floors = new_stream(degrees), np.random.default_rng(0).normal(0, 3, 4000)
    pairs = [
        (student(stream.copy(), degrees, f), student(stream, degrees, -np.inf)) for f in floors
    ]
    kept, draws = np.transpose(pairs)
    assert ((kept == draws) | ((kept == -np.inf) & (draws < floors))).all()
    assert stats.kstest(draws, stats.t(degrees).cdf).pvalue > 0.001
