"""Files that rlzoo writes: `.npz`, JSON and CSV, all replaced atomically and never pickled."""

import csv
import json
import math
import os
import uuid
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .types import PathLike

FORMAT = 1


class Archive(NamedTuple):
    """What an `.npz` file holds: the name of a class, facts that fit in JSON, and arrays."""

    kind: str
    facts: dict[str, Any]
    arrays: dict[str, np.ndarray]


@contextmanager
def atomic(path: PathLike) -> Iterator[Path]:
    """Yield a draft with the same suffix, which replaces `path` only once it is whole."""
    target = Path(path)
    if target.is_dir():
        raise ValueError(f"{target} is a folder; name a file to write")
    target.parent.mkdir(parents=True, exist_ok=True)
    draft = target.with_name(f".draft-{uuid.uuid4().hex[:12]}{target.suffix}")
    try:
        yield draft
        os.replace(draft, target)
    finally:
        draft.unlink(missing_ok=True)


def write_archive(path: PathLike, archive: Archive) -> None:
    """Write an archive to exactly `path`, with its header as JSON in the array `rlzoo`."""
    header = to_json({"format": FORMAT, "kind": archive.kind, "facts": archive.facts}, indent=None)
    arrays: dict[str, Any] = {"rlzoo": np.frombuffer(header.encode(), np.uint8), **archive.arrays}
    with atomic(path) as draft, draft.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_archive(path: PathLike) -> Archive:
    """Read what `write_archive` wrote."""
    with open(path, "rb") as file:
        try:
            with np.lib.npyio.NpzFile(file) as content:
                arrays = dict(content)
            header = json.loads(arrays.pop("rlzoo").tobytes())
        except KeyError:
            raise ValueError(f"{path} is an .npz file that rlzoo did not save") from None
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, ValueError):
            raise ValueError(f"{path} is truncated, damaged or not an .npz file") from None
    _check_format(path, header)
    return Archive(header["kind"], header["facts"], arrays)


def write_json(path: PathLike, content: Mapping[str, Any]) -> None:
    """Write a JSON object, stamped with the format version."""
    write_text(path, to_json({"format": FORMAT, **content}) + "\n")


def read_json(path: PathLike) -> dict[str, Any]:
    """Read what `write_json` wrote, without the stamp."""
    try:
        content = json.loads(Path(path).read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is truncated or is not JSON: {error}") from None
    _check_format(path, content)
    return {key: value for key, value in content.items() if key != "format"}


def to_json(content: Any, indent: int | None = 2) -> str:
    """Strict JSON. Arrays become lists, and infinities the texts "inf" and "-inf"."""
    return json.dumps(_plain(content), indent=indent, allow_nan=False)


def write_text(path: PathLike, text: str) -> None:
    """Write UTF-8 text."""
    with atomic(path) as draft:
        draft.write_text(text, encoding="utf-8")


def write_csv(path: PathLike, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a table. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    with atomic(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(map(_inert, header))
        writer.writerows(map(_inert, row) for row in rows)


def _inert(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(tuple("=+-@\t\r")) else cell


def _plain(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _check_format(path: PathLike, header: Any) -> None:
    version = header.get("format") if isinstance(header, dict) else None
    if not isinstance(version, int):
        raise ValueError(f"{path} was not saved by rlzoo: it has no format version")
    if version > FORMAT:
        raise ValueError(
            f"{path} has format {version}, newer than the {FORMAT} that this rlzoo reads; "
            "upgrade rlzoo"
        )
