"""A folder belongs to one experiment, which its `settings.json` describes."""

import itertools
import json
import re
import warnings
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from rlzoo.core.files import FORMAT, read_json, to_json
from rlzoo.core.types import PathLike

from .fingerprint import own_code

SETTINGS = "settings.json"
_NOTES = ("title", "code")  # they do not make one experiment differ from another


def claim(
    out: PathLike | None, name: str, description: Mapping[str, Any], outputs: Collection[str]
) -> Path:
    """The experiment's folder: `out`, or the first of runs/NAME, runs/NAME-2, … that will do.

    Args:
        outputs: The names that the experiment writes. A folder that has one of them but no
            settings is someone else's.
    """
    description = json.loads(to_json({**description, "code": own_code()}))
    if out is not None:
        return _claim(Path(out), description, outputs)
    name = slug(name)
    for folder in sorted(Path("runs").glob(f"{name}*")):  # an earlier number may have come free
        if _holds(folder, description):
            return folder
    for number in itertools.count(1):
        folder = Path("runs", name if number == 1 else f"{name}-{number}")
        try:
            folder.mkdir(parents=True)
        except FileExistsError:
            continue
        return _claim(folder, description, outputs)
    raise AssertionError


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


def _claim(folder: Path, description: dict[str, Any], outputs: Collection[str]) -> Path:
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
    return folder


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
