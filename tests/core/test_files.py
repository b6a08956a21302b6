import csv
import json

import numpy as np
import pytest

import rlzoo
from rlzoo.core import files


def test_a_failed_write_leaves_the_old_file(tmp_path):
    def rows():
        yield [1]
        raise KeyboardInterrupt

    path = tmp_path / "table.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt):
        files.write_csv(path, ["a"], rows())
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("table.csv", "old")]


def test_text_in_a_csv_is_never_a_formula(tmp_path):
    files.write_csv(tmp_path / "t.csv", ["=name"], [["=1+1", "@x", "a,b", -1.5]])
    with open(tmp_path / "t.csv", newline="") as file:
        assert list(csv.reader(file)) == [["'=name"], ["'=1+1", "'@x", "a,b", "-1.5"]]


def test_json_is_strict():
    content = {"v": np.array([1.0, -np.inf]), "n": np.int64(3)}
    assert json.loads(files.to_json(content)) == {"v": [1.0, "-inf"], "n": 3}


@pytest.mark.parametrize("kept", [0, 0.01, 0.5, 0.99])
def test_a_truncated_archive_says_so(tmp_path, kept):
    path = tmp_path / "model.npz"
    files.write_archive(path, files.Archive("MDP", {}, {"x": np.arange(1000)}))
    path.write_bytes(path.read_bytes()[: int(kept * path.stat().st_size)])
    with pytest.raises(ValueError, match=r"model\.npz is truncated"):
        rlzoo.load(path)


def test_a_newer_format_says_to_upgrade(tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(files, "FORMAT", files.FORMAT + 1)
        files.write_archive(tmp_path / "a.npz", files.Archive("MDP", {}, {}))
    with pytest.raises(ValueError, match="upgrade rlzoo"):
        rlzoo.load(tmp_path / "a.npz")


def test_load_takes_only_its_own_files_and_classes(tmp_path):
    np.savez(tmp_path / "plain.npz", x=[1])
    with pytest.raises(ValueError, match="rlzoo did not save"):
        rlzoo.load(tmp_path / "plain.npz")
    files.write_archive(tmp_path / "odd.npz", files.Archive("solve", {}, {}))
    with pytest.raises(ValueError, match="not an agent or a model"):
        rlzoo.load(tmp_path / "odd.npz")
