"""The cases that other libraries got wrong, and each planner's own options."""

import gymnasium as gym
import numpy as np
import pytest

import rlzoo
from rlzoo import MDP, agents

ITERATIVE = [
    agents.value_iteration,
    agents.gauss_seidel,
    agents.asynchronous_dp,
    agents.modified_policy_iteration,
]
PLANNERS = [agents.solve, *ITERATIVE, agents.policy_iteration, agents.linear_program]
each_planner = pytest.mark.parametrize("planner", PLANNERS)

# From a separate solver. FrozenLake's is 14/17 at γ = 1.
GYMNASIUM = {
    "CliffWalking-v1": {1: -13, 0.99: -12.247898},
    "Taxi-v4": {1: 7.93, 0.99: 6.327464},
    "FrozenLake-v1": {1: 14 / 17, 0.99: 0.542026},
}


def model(name, gamma=None, **options):
    return rlzoo.model(gym.make(name, **options), gamma)


def assert_earns(solution, tolerance=1e-6):
    earned = agents.evaluate_policy(solution.mdp, solution).values
    np.testing.assert_allclose(earned, solution.values, rtol=0, atol=tolerance)


@pytest.mark.parametrize("name", GYMNASIUM)
def test_gymnasium_values(name):
    mdp = model(name)
    for gamma, value in GYMNASIUM[name].items():
        for planner in PLANNERS:
            best = planner(mdp.with_gamma(gamma))
            assert best.start_value == pytest.approx(value, abs=1e-6), planner
            assert_earns(best)


@pytest.mark.parametrize("name", ["Taxi-v4", "FrozenLake8x8-v1"])
def test_policy_iteration_stops_among_ties(name):
    best = agents.policy_iteration(model(name, 0.99))
    assert best.converged
    assert best.iterations < 30
    assert best.error_bound < 1e-9


@each_planner
@pytest.mark.parametrize(
    ("table", "gamma", "values"),
    [
        ([[[(1, 0, 1, False)]]], 0.999, [1000]),
        ([[[(1, 1, 0, False)]], [[(1, 0, 0, False)]]], 0.9, [0, 0]),
        ([[[(1, 1, 0, False)]], [[(1, 0, 0, False)]]], 1, [0, 0]),
        ([[[(0.9, 0, -10, False), (0.1, 0, -10, True)]]], 1, [-100]),
        ([[[(1, 0, 0, False)], [(1, 0, 1, True)]]], 1, [1]),
        ([{1: [(1, 0, -1, True)]}], 1, [-1]),
        # A free loop, beside a prize that must be paid back twice over.
        ([[[(1, 0, 0, False)], [(1, 1, 1, False)]], [[(1, 1, -2, True)]]], 1, [0, -2]),
        # A dead end, a gamble on it, and a safe way out.
        (
            [[[(1, 0, -1, False)]], [[(0.5, 0, 0, False), (0.5, 1, 9, True)], [(1, 1, -3, True)]]],
            1,
            [-np.inf, -3],
        ),
        # A loop so cheap that no sweep notices its cost.
        ([[[(1, 1, -1e-12, False)], [(1, 0, -1, True)]], [[(1, 0, 0, False)]]], 1, [-1, -1]),
        # A huge penalty on an action that nobody takes.
        ([[[(1, 0, -1e18, False)], [(0.5, 0, -1, False), (0.5, 0, -1, True)]]], 1, [-2]),
    ],
)
def test_small_cases_with_closed_forms(planner, table, gamma, values):
    best = planner(MDP.from_table(table, gamma=gamma))
    np.testing.assert_allclose(best.values, values, rtol=0, atol=2e-6)
    assert best.converged
    assert_earns(best, 2e-6)


@each_planner
def test_free_loops_do_not_trap_the_policy(planner):
    maze = model("Maze-v0", 1, size=7, rewards="exit", slip=0.2)
    best = planner(maze)
    assert best.start_value == pytest.approx(1)
    assert agents.evaluate_policy(maze, best, horizon=200).start_value == pytest.approx(1)
    assert_earns(planner(model("Gambler-v0", goal=20)))


@each_planner
def test_endless_gain_and_wrong_models_are_refused(planner):
    with pytest.raises(ValueError, match=r"without end.*discount.*average_reward"):
        planner(model("Walker-v0", 1))
    with pytest.raises(TypeError, match=r"rlzoo\.model"):
        planner(gym.make("Walker-v0"))


@pytest.mark.parametrize("planner", [*ITERATIVE, agents.policy_iteration])
def test_a_run_that_hits_its_cap_says_so(planner):
    mdp, sweeps = model("Navigation-v0", 0.99), []
    with pytest.warns(RuntimeWarning, match="max_iterations=2") as caught:
        rough = planner(mdp, max_iterations=2, report=sweeps.append)
    assert caught[0].filename == __file__
    assert not rough.converged
    assert [sweep.number for sweep in sweeps] == [0, 1, 2]
    assert np.array_equal(sweeps[-1].values, rough.values)
    assert np.abs(rough.values - agents.solve(mdp).values).max() <= rough.error_bound


def test_gauss_seidel_uses_the_newest_values():
    chain = MDP.from_table([[[(1, min(s + 1, 9), -1, s == 9)]] for s in range(10)], gamma=1)
    assert agents.gauss_seidel(chain).iterations == agents.value_iteration(chain).iterations == 11
    for order in ("backward", "nearest", range(9, -1, -1)):
        assert agents.gauss_seidel(chain, order=order).iterations == 2
    for order in ([0, 1], [0] * 10, range(1, 11), "sideways"):
        with pytest.raises(ValueError, match="order"):
            agents.gauss_seidel(chain, order=order)


def test_methods_reduce_to_each_other():
    mdp = model("Navigation-v0")
    whole = agents.asynchronous_dp(mdp, subset_size=mdp.n_states)
    with pytest.warns(RuntimeWarning):
        swept = agents.gauss_seidel(mdp, 0, max_iterations=whole.iterations)
    assert np.array_equal(whole.values, swept.values)
    plain = agents.modified_policy_iteration(mdp, k=0)
    assert np.array_equal(plain.values, agents.value_iteration(mdp).values)


def test_asynchronous_dp_repeats_for_a_seed():
    mdp = model("Navigation-v0")
    first, again, other = (agents.asynchronous_dp(mdp, subset_size=3, seed=s) for s in (1, 1, 2))
    assert np.array_equal(first.values, again.values)
    assert not np.array_equal(first.values, other.values)
    with pytest.raises(ValueError, match="subset_size"):
        agents.asynchronous_dp(mdp, subset_size=12)


def test_ties_are_all_listed():
    mdp = model("Gambler-v0")
    for values in (agents.solve(mdp), agents.value_iteration(mdp), agents.solve(mdp).values):
        best = agents.best_actions(mdp, values)
        assert np.flatnonzero(best[51]).tolist() == [1, 49]
        assert np.flatnonzero(best[64]).tolist() == [11, 14, 36]
        assert not best[:, 0].any()
        assert not best[[0, 100]].any()


def test_the_random_policy_on_the_corner_grid():
    mdp = model("CornerGrid-v0")
    for method in ("linear", "iterative"):
        values = agents.evaluate_policy(mdp, np.full((16, 4), 0.25), method=method).values
        assert values[:4] == pytest.approx([0, -2.4940, -3.0801, -3.1970], abs=5e-5)
    # Sutton and Barto's figure 4.1.
    undiscounted = agents.evaluate_policy(mdp.with_gamma(1), np.full((16, 4), 0.25))
    assert undiscounted.values[:4] == pytest.approx([0, -14, -20, -22])


def test_a_policy_that_takes_ages_is_still_evaluated_to_rounding():
    n, back = 60, 0.9  # a walk that drifts away from its exit
    table = [
        [[(back, max(s - 1, 0), -1, False), (1 - back, min(s + 1, n - 1), -1, s == n - 1)]]
        for s in range(n)
    ]
    crossing = [1 / (1 - back)]  # the expected steps from each state to the next
    for _ in range(n - 1):
        crossing.append((1 + back * crossing[-1]) / (1 - back))
    values = agents.evaluate_policy(MDP.from_table(table, gamma=1), np.zeros(n)).values
    assert values[0] == pytest.approx(-sum(crossing), rel=1e-12)
    assert values[0] < -1e50


def test_bad_policies_are_named():
    mdp = MDP.from_table([{0: [(1, 1, 1, False)]}, {1: [(1, 0, 1, False)]}], gamma=0.5)
    for policy, message in [
        ([0, 0], "masked action: state 1, action 0"),
        ([0, 2], "action 2 in state 1"),
        ([0, 0.5], "action 0.5"),
        ([0], "shape"),
        ([[1, 0], [0.5, 0.6]], "probabilities in state 1"),
    ]:
        with pytest.raises(ValueError, match=message):
            agents.evaluate_policy(mdp, policy)
    gambler = model("Gambler-v0", goal=4)  # its masked stakes are clipped
    assert agents.evaluate_policy(gambler, [2] * 5).values[1] == pytest.approx(0.4**2)


def test_backward_induction_watches_the_clock():
    # Cash 1 now and stay, or spend a step moving to a state that pays 3 a step.
    mdp = MDP.from_table([[[(1, 0, 1, False)], [(1, 1, 0, False)]], [[(1, 1, 3, False)]]], gamma=1)
    plan = agents.backward_induction(mdp, 3)
    assert plan.values.tolist() == [6, 9]
    assert plan.policy[:, 0].tolist() == [1, 1, 0]
    assert plan.q_values[0].tolist() == [4, 6]
    assert agents.evaluate_policy(mdp, plan).values.tolist() == [6, 9]
    assert agents.backward_induction(mdp, 3, [10, 0]).values.tolist() == [13, 9]
    assert agents.backward_induction(mdp, 1, [-np.inf, 0]).action(0) == 1
    with pytest.raises(ValueError, match="horizon"):
        agents.evaluate_policy(mdp, plan, horizon=4)
    with pytest.raises(ValueError, match="shorten horizon"):
        agents.backward_induction(mdp, 10**14)


@pytest.mark.parametrize(("stride", "fall"), [(2, 0.3), (5, 0.3), (1, 0.1), (3, 1)])
def test_the_walker_takes_the_better_gait(stride, fall):
    best = agents.average_reward(model("Walker-v0", stride=stride, fall=fall))
    assert best.gain == pytest.approx(max(stride / (stride + 2), (1 - fall) / (1 + 3 * fall)))
    assert best.q_values.max(axis=1) == pytest.approx(best.values)


def test_average_reward_on_a_periodic_chain():
    cycle = MDP.from_table([[[(1, 1, 2, False)]], [[(1, 0, 0, False)]]], gamma=0.5)
    best = agents.average_reward(cycle)
    assert (best.gain, best.values.tolist()) == (1, [0.5, -0.5])


def test_average_reward_stops_among_near_ties():
    room = model("Navigation-v0", layout=["." * 59 + "+", *["." * 60] * 58, "S" + "." * 59])
    best = agents.average_reward(room, max_iterations=50)
    assert best.values == pytest.approx(agents.solve(room).values, abs=1e-6)
