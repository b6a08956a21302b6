"""A folder belongs to one experiment, which its `settings.json` describes."""

import json
import re
import shutil
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rlzoo.core.files import FORMAT, read_json, to_json
from rlzoo.core.types import PathLike

from .fingerprint import own_code
from .problem import INPUTS, Problem

SETTINGS = "settings.json"
_NOTES = ("title", "code")  # they do not make one experiment differ from another


@contextmanager
def claim(
    out: PathLike | None,
    name: str,
    description: Mapping[str, Any],
    problems: Iterable[Problem],
    outputs: Collection[str],
) -> Iterator[Path]:
    """The experiment's folder: `out`, or the first of runs/NAME, runs/NAME-2, … that will do.

    An experiment that fails before it has saved anything gives the folder up again.

    Args:
        outputs: The names that the experiment writes. A folder that has one of them but no
            settings is someone else's.
    """
    description = json.loads(to_json({**description, "code": own_code()}))
    folder = _default(slug(name), description) if out is None else Path(out)
    made = out is None or not folder.exists()
    new = _take(folder, description, [INPUTS, *outputs])
    try:
        for problem in problems:
            problem.store(folder)
        yield folder
    except BaseException:
        if new and not any((folder / output).exists() for output in outputs):
            shutil.rmtree(folder / INPUTS, ignore_errors=True)
            (folder / SETTINGS).unlink()
            if made and not any(folder.iterdir()):
                folder.rmdir()
        raise


def read_settings(folder: PathLike, kind: str) -> dict[str, Any]:
    """The description of the "run" or "comparison" that a folder holds."""
    path = Path(folder, SETTINGS)
    if not path.is_file():
        raise ValueError(f"{folder} is not the folder of a {kind}: it has no {SETTINGS}")
    settings = read_json(path)
    if settings.get("kind") != kind:
        raise ValueError(f"{folder} holds a {settings.get('kind')}, not a {kind}")
    return settings


def slug(text: str) -> str:
    """Text as a name that every file system takes."""
    return re.sub(r"[^a-z0-9.]+", "-", text.lower())[:80].strip("-.") or "run"


def _default(name: str, description: dict[str, Any]) -> Path:
    for folder in sorted(Path("runs").glob(f"{name}*")):
        if _holds(folder, description):
            return folder
    Path("runs").mkdir(exist_ok=True)
    folder, number = Path("runs", name), 1
    while True:
        try:
            folder.mkdir()
        except FileExistsError:
            number += 1
            folder = Path("runs", f"{name}-{number}")
        else:
            return folder


def _take(folder: Path, description: dict[str, Any], outputs: Collection[str]) -> bool:
    """Write the settings, or check those that are there. Says whether they are new."""
    if folder.is_file():
        raise ValueError(f"out must be a folder, but {folder} is a file")
    path = folder / SETTINGS
    in_the_way = [name for name in outputs if (folder / name).exists()]
    if in_the_way and not path.exists():
        raise ValueError(f"{folder} has a {in_the_way[0]} but no {SETTINGS}; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    text = to_json({"format": FORMAT, **description}) + "\n"
    try:
        with path.open("x", encoding="utf-8") as file:  # of two rivals, only one can create it
            file.write(text)
    except FileExistsError:
        found = read_json(path)
        if difference := _difference(_essence(found), _essence(description), ""):
            raise ValueError(
                f"{folder} holds a different experiment ({difference}); choose another folder"
            ) from None
        if found.get("code") != description["code"]:
            warnings.warn(
                f"rlzoo's code has changed since {folder} was begun, and the results already "
                "there stand; choose another folder to train afresh",
                stacklevel=2,
            )
        return False
    return True


def _holds(folder: Path, description: dict[str, Any]) -> bool:
    if not (folder / SETTINGS).is_file():
        return False
    try:
        found = read_json(folder / SETTINGS)
    except ValueError as error:
        warnings.warn(f"passing over {folder}: {error}", stacklevel=2)
        return False
    return _essence(found) == _essence(description) and found.get("code") == description["code"]


def _essence(part: Any) -> Any:
    if isinstance(part, dict):
        return {
            key: value if key in ("options", "settings") else _essence(value)
            for key, value in part.items()
            if key not in _NOTES
        }
    return [_essence(item) for item in part] if isinstance(part, list) else part


def _difference(old: Any, new: Any, where: str) -> str | None:
    """The first place where two descriptions part, in words."""
    if old == new:
        return None
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old)), dict(enumerate(new))
    if isinstance(old, dict) and isinstance(new, dict):
        for key in {**old, **new}:
            there, here = old.get(key, "unset"), new.get(key, "unset")
            if found := _difference(there, here, f"{where}.{key}".lstrip(".")):
                return found
    return f"{where} is {old!r:.60} there and {new!r:.60} here"
