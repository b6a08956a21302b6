"""The multi-step learners in plain Python, and the testbed in vectorised NumPy.

They are the peers in learners.py, with the same rules and default settings as rlzoo's.
"""

from collections import Counter

import numpy as np
from model_based_plain import Plain


class Learner(Plain):
    """With the rate α₀τ/(τ + n) for each state and action."""

    tau = 30

    def __init__(self, env):
        super().__init__(env)
        self.updates, self.steps, self.traces, self.intended = Counter(), [], {}, None

    def rate(self, state, action):
        n = self.updates[state, action]
        self.updates[state, action] = n + 1
        return 0.5 * self.tau / (self.tau + n)

    def move(self, state, action, target):
        row = self.q[state]
        row[action] += self.rate(state, action) * (target - row[action])

    def move_along_traces(self, state, action, target, ended):
        error, live = target - self.q[state][action], {}
        self.traces[state, action] = (1.0, self.rate(state, action))
        for (s, a), (trace, alpha) in self.traces.items():
            self.q[s][a] += alpha * trace * error
            trace *= self.gamma * 0.7
            if trace > 0.001:
                live[s, a] = (trace, alpha)
        self.traces = {} if ended else live


class EpisodicQLearning(Learner):
    def learn(self, state, action, reward, after, terminated, truncated):
        self.steps.append((state, action, reward))
        if terminated or truncated:
            for (s, a, r), (s2, a2, _) in zip(self.steps, self.steps[1:], strict=False):
                self.move(s, a, r + self.gamma * self.q[s2][a2])
            self.move(
                state, action, reward + (0 if terminated else self.gamma * max(self.q[after]))
            )
            self.steps = []


class MonteCarlo(Learner):
    def learn(self, state, action, reward, after, terminated, truncated):
        self.steps.append((state, action, reward))
        if terminated or truncated:
            row, first = self.q[after], {}
            following = 0.0 if terminated else 0.9 * max(row) + 0.1 * sum(row) / len(row)
            for s, a, r in reversed(self.steps):
                first[s, a] = following = r + self.gamma * following
            for (s, a), following in first.items():
                self.move(s, a, following)
            self.steps = []


class QLambda(Learner):
    def learn(self, state, action, reward, after, terminated, truncated):
        if self.q[state][action] < max(self.q[state]):
            self.traces = {}
        future = 0.0 if terminated else max(self.q[after])
        self.move_along_traces(state, action, reward + self.gamma * future, terminated or truncated)


class SarsaLambda(Learner):
    tau = 300

    def act(self, state):
        return super().act(state) if self.intended is None else self.intended

    def learn(self, state, action, reward, after, terminated, truncated):
        following = super().act(after)
        future = 0.0 if terminated else self.q[after][following]
        self.intended = None if terminated or truncated else following
        self.move_along_traces(state, action, reward + self.gamma * future, terminated or truncated)


def numpy_testbed(strategy, problems=2000, pulls=1000, arms=10):
    """Every problem at once, pull by pull. Returns the curves of payoff, regret and best pulls."""
    rng, rows = np.random.default_rng(0), np.arange(problems)
    means = rng.standard_normal((problems, arms))
    top, curves = means.max(axis=1), np.zeros((pulls, 3))
    q, n, squares = np.zeros(means.shape), np.zeros(means.shape), np.ones(means.shape)
    for t in range(pulls):
        if strategy == "action-values":
            exploring = rng.random(problems) < 0.1
            arm = np.where(exploring, rng.integers(arms, size=problems), q.argmax(axis=1))
        elif t < arms:
            arm = np.full(problems, t)
        elif strategy == "ucb":
            arm = (q + 2 * np.sqrt(np.log(t) / n)).argmax(axis=1)
        else:
            arm = (q + np.sqrt(squares) / n * rng.standard_t(n)).argmax(axis=1)
        pair = rows * arms + arm
        mean, old, count = means.take(pair), q.take(pair), n.take(pair) + 1
        reward = mean + rng.standard_normal(problems)
        new = old + (reward - old) / count
        q.put(pair, new)
        n.put(pair, count)
        if strategy == "thompson-sampling":
            squares.put(pair, squares.take(pair) + (reward - old) * (reward - new))
        curves[t] = reward.mean(), (top - mean).mean(), (mean == top).mean()
    return curves.T
