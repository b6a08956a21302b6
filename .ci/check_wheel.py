"""Check what the main job left behind, and that the installed wheel is whole."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path

import gymnasium as gym

import rlzoo
from rlzoo.envs.registry import ENTRIES
from rlzoo.lab import catalogue

result, run = json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2])
assert abs(result["optimal"] + 13.266056) < 1e-6, result
assert result["gap"] < 0.01 * 13.266056, result
assert {".npz", ".json", ".csv", ".png", ".gif"} <= {file.suffix for file in run.iterdir()}

assert "site-packages" in rlzoo.__file__
assert not find_spec("agents")
assert not find_spec("envs")
for name in catalogue.AGENTS:
    catalogue.preset(name, "Racetrack-v0")
for name in ENTRIES:
    gym.make(name).reset(seed=0)
assert rlzoo.agents.TDGammon.pretrained().episodes > 0
print(f"The wheel works: {-result['value']:.3f} moves, against {-result['optimal']:.3f}.")
