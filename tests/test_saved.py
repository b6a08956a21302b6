"""Files that earlier releases saved must open whole. Never rewrite those in tests/saved/."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import rlzoo
from rlzoo.core.files import read_archive
from rlzoo.lab.names import AGENTS

SAVED = Path(__file__).parent / "saved" / "format-1"


@pytest.mark.parametrize("name", [*AGENTS, "sarsa-lambda-tiles", "model"])
def test_every_array_comes_back(name):
    stored = read_archive(SAVED / f"{name}.npz")
    loaded = rlzoo.load(SAVED / f"{name}.npz").to_archive()
    assert loaded.kind == stored.kind
    for key, array in stored.arrays.items():
        np.testing.assert_array_equal(loaded.arrays[key], array, err_msg=key)


def test_a_run_folder_scores_as_it_did(tmp_path):
    run = rlzoo.open_run(shutil.copytree(SAVED / "run", tmp_path / "moved"))
    then = json.loads((run.folder / "score.json").read_text())
    assert rlzoo.evaluate(run.env, run.agent).value == pytest.approx(then["value"])
    assert run.curve["steps"][-1] == then["steps"]
