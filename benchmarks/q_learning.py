"""Q-learning against a JAX `lax.scan` over the same table, and against a hand-written loop."""

from timing import report, seconds  # isort: skip

import os

os.environ["XLA_FLAGS"] = "--xla_cpu_multi_thread_eigen=false intra_op_parallelism_threads=1"

import gymnasium as gym
import jax
import jax.numpy as jnp
import numpy as np

import rlzoo
from rlzoo import agents

ALPHA, EPSILON, GAMMA, LIMIT = 0.1, 0.1, 0.99, 200
STEPS, STEPS_IN_PYTHON = 3_000_000, 50_000


def ours(env, steps):
    agent = agents.QLearning(env, alpha=ALPHA, tau=None, epsilon=EPSILON, gamma=GAMMA, seed=0)
    rlzoo.train(agent, env, steps=steps)
    return agent.q_values


def jax_learner(mdp):
    """One jitted scan over padded float32 tables, with its random numbers drawn beforehand."""
    rows = [mdp.transitions(s, a) for s in range(mdp.n_states) for a in range(mdp.n_actions)]
    width = max(map(len, rows))
    padded = np.array([row + [(0, *row[-1][1:])] * (width - len(row)) for row in rows], np.float32)
    padded = padded.reshape(mdp.n_states, mdp.n_actions, width, 4)
    cumulative, rewards = jnp.cumsum(padded[..., 0], axis=-1), jnp.asarray(padded[..., 2])
    successors, ends = jnp.asarray(padded[..., 1], jnp.int32), jnp.asarray(padded[..., 3] > 0)
    starts = jnp.asarray(np.flatnonzero(mdp.start), jnp.int32)  # both starts are uniform

    def step(carry, u):
        q, state, length = carry
        best = q[state] == q[state].max()
        greedy = jnp.argmax(jnp.cumsum(best) > u[1] * best.sum())  # ties broken at random
        action = jnp.where(u[0] < EPSILON, (u[1] * mdp.n_actions).astype(jnp.int32), greedy)
        k = jnp.minimum((cumulative[state, action] <= u[2]).sum(), width - 1)
        following, ended = successors[state, action, k], ends[state, action, k]
        target = rewards[state, action, k] + GAMMA * jnp.where(ended, 0.0, q[following].max())
        q = q.at[state, action].add(ALPHA * (target - q[state, action]))
        over = ended | (length + 1 >= LIMIT)
        start = starts[(u[3] * len(starts)).astype(jnp.int32)]
        return (q, jnp.where(over, start, following), jnp.where(over, 0, length + 1)), None

    @jax.jit
    def learn(key):
        first = (jnp.zeros((mdp.n_states, mdp.n_actions)), starts[0], 0)
        return jax.lax.scan(step, first, jax.random.uniform(key, (STEPS, 4)))[0][0]

    return lambda: np.asarray(learn(jax.random.key(0)))


def by_hand(env, steps):
    """The loop of the tutorials."""
    rng = np.random.default_rng(0)
    q = np.zeros((env.observation_space.n, env.action_space.n))
    state, _ = env.reset(seed=0)
    for _ in range(steps):
        action = rng.integers(q.shape[1]) if rng.random() < EPSILON else np.argmax(q[state])
        following, reward, terminated, truncated, _ = env.step(action)
        target = reward + GAMMA * (0.0 if terminated else np.max(q[following]))
        q[state, action] += ALPHA * (target - q[state, action])
        state = env.reset()[0] if terminated or truncated else following
    return q


def against_jax(name):
    mdp = rlzoo.model(gym.make(name), GAMMA)
    env, peer = gym.wrappers.TimeLimit(rlzoo.MDPEnv(mdp), LIMIT), jax_learner(mdp)
    mine, theirs = seconds(lambda: ours(env, STEPS)), seconds(peer, repeats=2)
    values = [rlzoo.evaluate(mdp, q.argmax(axis=1)).value for q in (ours(env, STEPS), peer())]
    detail = (
        f"{STEPS / mine / 1e6:.1f}M against {STEPS / theirs / 1e6:.1f}M steps/s; "
        f"policies worth {values[0]:.3f} and {values[1]:.3f}"
    )
    report(f"Q-learning on {name}'s model / JAX lax.scan", theirs / mine, 3, detail)


def against_hand(name):
    env, steps = gym.make(name), STEPS_IN_PYTHON
    mine, theirs = seconds(lambda: ours(env, steps)), seconds(lambda: by_hand(env, steps))
    detail = f"{steps / mine / 1e3:.0f}k against {steps / theirs / 1e3:.0f}k steps/s"
    report(f"Q-learning through {name}'s step / NumPy loop", theirs / mine, 1, detail)


if __name__ == "__main__":
    against_jax("FrozenLake8x8-v1")
    against_jax("Taxi-v4")
    against_hand("Taxi-v4")
