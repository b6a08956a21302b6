"""Train Stable-Baselines3's PPO and DQN, and score them exactly. Needs `stable-baselines3`."""

import time

import gymnasium as gym
import torch
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.env_util import make_vec_env

import rlzoo
from rlzoo.envs import StateFeatures

STEPS = {"Navigation-v0": 100_000, "Racetrack-v0": 1_000_000}
SETTINGS = {
    PPO: {"n_steps": 128, "batch_size": 512, "learning_rate": 2e-3, "ent_coef": 0.01},
    DQN: {
        "batch_size": 256,
        "learning_rate": 1e-3,
        "train_freq": 1,
        "target_update_interval": 4000,
    },
}


def make(name):
    return StateFeatures(gym.make(name), rescale=True)


def train_and_score(algorithm, name):
    envs = make_vec_env(lambda: make(name), n_envs=32, seed=0)
    learner = algorithm("MlpPolicy", envs, seed=0, **SETTINGS[algorithm]).learn(STEPS[name])
    return rlzoo.evaluate(make(name), lambda seen: learner.predict(seen, deterministic=True)[0])


if __name__ == "__main__":
    torch.set_num_threads(1)
    for name in STEPS:
        for algorithm in SETTINGS:
            began = time.process_time()
            score = train_and_score(algorithm, name)
            print(
                name, algorithm.__name__, score, f"{time.process_time() - began:.0f} s", flush=True
            )
