"""A real Dask scheduler and two workers, all on the loopback interface."""

import json
import subprocess
import sys
import time
from pathlib import Path

import pytest
from distributed import Client

import rlzoo

DASK = [sys.executable, "-m", "dask"]
LOCAL = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]

FATAL = """
import psutil

class Fatal(Mine):
    def observe(self, *step):
        if self.q.any() and os.path.exists("doomed"):  # only in one worker's own folder
            psutil.Process().kill()
        super().observe(*step)
"""


@pytest.fixture
def cluster():
    started = []

    def start(name, *arguments):
        Path(name).mkdir()
        with open(f"{name}.log", "w") as log:
            command = [*DASK, *arguments, *LOCAL]
            started.append(subprocess.Popen(command, cwd=name, stdout=log, stderr=log))

    try:
        start("scheduler", "scheduler", "--port", "0", "--scheduler-file", "address.json")
        file, deadline = Path("scheduler/address.json"), time.monotonic() + 120
        while not (file.exists() and file.read_text().endswith("}")):
            assert time.monotonic() < deadline, Path("scheduler.log").read_text()
            time.sleep(0.05)
        address = json.loads(file.read_text())["address"]
        for name in ("one", "two"):
            start(
                name, "worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", "."
            )
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


@pytest.mark.usefixtures("no_pictures")
def test_a_worker_killed_in_mid_trial_changes_nothing(cluster, notebook, timeless):
    address, workers = cluster
    Path("one/doomed").touch()
    agents = [notebook(FATAL)["Fatal"], "q-learning"]
    Path("map.txt").write_text("#####\n#S.F#\n#####\n")  # which the workers cannot see
    options = {"env_options": {"track": "map.txt"}, "seeds": 6, "steps": 300, "points": 3}
    here = rlzoo.compare("Racetrack-v0", agents, jobs=1, out="here", **options)
    there = rlzoo.compare("Racetrack-v0", agents, scheduler=address, out="there", **options)
    assert workers[0].wait(10) != 0
    assert workers[1].poll() is None
    assert timeless(there.curves) == timeless(here.curves)
