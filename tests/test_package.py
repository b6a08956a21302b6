import os
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import rlzoo
from rlzoo import agents, envs
from rlzoo.lab import catalogue

ROOT = Path(__file__).parent.parent


def test_importing_loads_nothing_heavy():
    code = "import sys, rlzoo; print(*{'numba', 'scipy', 'pygame', 'matplotlib'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_a_run_starts_without_sparse_algebra_or_charts():
    code = "import sys, rlzoo; rlzoo.run; print(*{'scipy.sparse', 'matplotlib'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.parametrize("package", [rlzoo, agents, envs], ids=lambda package: package.__name__)
def test_every_public_name_loads(package):
    for name in package.__all__:
        assert getattr(package, name).__doc__, name


@pytest.mark.parametrize("name", catalogue.AGENTS)
def test_every_agent_has_a_budget_and_takes_its_preset(name):
    settings, steps, episodes = catalogue.preset(name, "AnyOther-v0")
    assert (steps is None) != (episodes is None)
    assert settings.keys() <= catalogue.agent_class(name).defaults().keys()


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    found = {
        ".".join(("rlzoo", *Path(folder).relative_to(ROOT).parts)).replace("rlzoo.rlzoo", "rlzoo")
        for top in ("rlzoo", "agents", "envs")
        for folder, _, files in os.walk(ROOT / top)
        if any(file.endswith(".py") for file in files)
    }
    assert found == set(listed["packages"])
