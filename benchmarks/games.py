"""Minimax-Q and the game solvers against SciPy's `linprog`."""

from timing import report, seconds  # isort: skip

import numpy as np
import pettingzoo
from scipy.optimize import linprog

import rlzoo
from rlzoo import agents

STEPS, STEPS_WITH_LINPROG = 5_000_000, 1500


def by_linprog(payoffs):
    """The row player's program: the value, and both strategies (the second's from the dual)."""
    m, n = payoffs.shape
    result = linprog(
        np.append(np.zeros(m), -1),
        A_ub=np.column_stack([-payoffs.T, np.ones(n)]),
        b_ub=np.zeros(n),
        A_eq=[np.append(np.ones(m), 0)],
        b_eq=[1],
        bounds=[(0, None)] * m + [(None, None)],
    )
    return result.x[-1], result.x[:m], -result.ineqlin.marginals


def learn_with_linprog(game, steps):
    """Minimax-Q in self-play, with our settings and one call of `linprog` a step."""
    rng, (first, second) = np.random.default_rng(0), game.possible_agents
    q, updates, values = np.zeros((760, 5, 5)), np.zeros((760, 5, 5)), np.zeros(760)
    policies = np.full((760, 2, 5), 0.2)
    s = game.reset(seed=0)[0][first]
    for _ in range(steps):
        a, o = (
            rng.integers(5) if rng.random() < 0.5 else np.argmax(policy.cumsum() > rng.random())
            for policy in policies[s]
        )
        seen, rewards, ended, _, _ = game.step({first: a, second: o})
        target = rewards[first] + (0 if ended[first] else 0.9 * values[seen[first]])
        q[s, a, o] += 5 / (5 + updates[s, a, o]) * (target - q[s, a, o])
        updates[s, a, o] += 1
        values[s], policies[s, 0], policies[s, 1] = by_linprog(q[s])
        s = seen[first] if game.agents else game.reset()[0][first]


def play(game, steps):
    game.reset(seed=0)
    for step in range(steps):
        if not game.agents:
            game.reset()
        game.step(dict.fromkeys(game.agents, step % 3))


def main():
    game = rlzoo.make_game("Soccer-v0")
    ours = STEPS / seconds(lambda: rlzoo.train(agents.MinimaxQ(game, seed=0), game, steps=STEPS))
    peer = STEPS_WITH_LINPROG / seconds(lambda: learn_with_linprog(game, STEPS_WITH_LINPROG), 2)
    detail = f"{ours / 1e6:.1f}M against {peer:,.0f} steps a second"
    report("Minimax-Q on soccer, against linprog at each step", ours / peer, 3000, detail)

    model = rlzoo.model(game)
    matrices = agents.solve(model).q_values[::4]
    call = seconds(lambda: [by_linprog(q) for q in matrices]) / len(matrices)
    solving = seconds(lambda: agents.solve(model))
    detail = f"{1e3 * solving:.1f} ms against {1e3 * call:.2f} ms a call"
    report("Solving soccer, in calls of linprog", solving / call, 50, detail, at_most=True)

    for size, count in ((5, 200), (30, 50), (200, 2)):
        games = np.random.default_rng(size).normal(size=(count, size, size))
        ours = seconds(lambda games=games: [agents.solve_matrix_game(g) for g in games]) / count
        peer = seconds(lambda games=games: [by_linprog(g) for g in games]) / count
        detail = f"{1e6 * ours:,.0f} against {1e6 * peer:,.0f} microseconds"
        report(f"solve_matrix_game, {size} by {size}, against linprog", peer / ours, 2, detail)

    games = rlzoo.make_game("MatrixGame-v0"), pettingzoo.make("parallel", "classic/rps-v2")
    ours, peer = (5000 / seconds(lambda game=game: play(game, 5000)) for game in games)
    detail = f"{ours:,.0f} against {peer:,.0f} steps a second"
    report("Rock-paper-scissors through step, against PettingZoo's", ours / peer, 2, detail)


if __name__ == "__main__":
    main()
