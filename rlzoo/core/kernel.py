"""`@kernel`: compile a function with Numba, and cache it on disk so that edits are never missed.

Numba's own cache looks only at the file that defines a function, so it serves stale code after
an edit to a callee elsewhere. Ours is keyed by a hash of every rlzoo source that the function
can reach. Kernels may also be passed to other kernels, alone or in a `NamedTuple`: such calls
are inlined, and cached like any other.
"""

import functools
import hashlib
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core import caching, registry, serialize, types

from .files import atomic

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(rb"^from (\.[\w.]*|rlzoo[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@overload
def kernel(function: Function, /) -> Function: ...
@overload
def kernel(
    *, allocates: bool = False, inline: bool = True, fastmath: bool | set[str] = False
) -> Callable[[Function], Function]: ...
def kernel(
    function: Any = None,
    /,
    *,
    allocates: bool = False,
    inline: bool = True,
    fastmath: bool | set[str] = False,
) -> Any:
    """Compile a module-level function on its first call. It runs without the GIL.

    Python allocates and kernels compute: a plain kernel counts no references, which makes
    passing a tuple of arrays free. One that creates or returns arrays needs `allocates=True`,
    or Numba says "NRT required but not enabled". Give `inline=False` to a long kernel that is
    called from several places. One that Python calls must return numbers or plain tuples of them:
    Numba crashes if Ctrl-C arrives before it builds a `NamedTuple`.

    With `NUMBA_DISABLE_JIT=1`, kernels stay Python, for debugging.
    """
    options = {
        "nopython": True,
        "nogil": True,
        "error_model": "numpy",
        "no_cfunc_wrapper": True,
        "_nrt": allocates,
        "forceinline": inline and not allocates,
        "fastmath": fastmath,
    }

    def decorate(function: Any) -> Any:
        return function if numba.config.DISABLE_JIT else _Kernel(function, options)

    return decorate(function) if function else decorate


def interpreted(function: Function) -> Function:
    """The Python function behind a kernel: on scalars, a few lines of it beat a compiled call."""
    return cast(Function, getattr(function, "py_func", function))


def specialised(function: Function, *examples: Any) -> Function:
    """A kernel for exactly these argument types. It skips the microsecond of checking them."""
    if not isinstance(function, _Kernel):
        return function
    return cast(Function, function.compile(tuple(map(numba.typeof, examples))))


class _Kernel(registry.CPUDispatcher):
    """A dispatcher known by its name, which unlike its address is the same in every process."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        super().__init__(function, targetoptions=options)
        if function.__module__ != "__main__":
            self._cache = _Cache(function)

    def __repr__(self) -> str:
        return f"{self.py_func.__module__}.{self.py_func.__qualname__}"

    def __reduce__(self) -> str:
        return str(self.py_func.__qualname__)


class _Cache(caching.FunctionCache):
    """One file for each signature and no shared index, so that processes cannot mix them up."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = self
        _source(function.__module__)  # read it now: the file may be edited before the first call

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Path, bytes] | None:
        roots = [self._py_func.__module__, *_modules_in(signature)]
        if "__main__" in roots:  # a script's or notebook's classes have no name to come back by
            return None
        name = _hash(signature, roots, codegen.magic_tuple()).hex()[:16]
        sources = [_source(module)[0] for module in _reachable(roots)]
        path = Path(self.cache_path, f"{self._impl.filename_base}.{name}.nbc")
        return path, _hash(numba.__version__, sources)

    def load(self, key: tuple[Path, bytes] | None) -> Any:
        if key is None:
            return None
        path, stamp = key
        content = path.read_bytes() if path.exists() else b""
        return pickle.loads(content[len(stamp) :]) if content.startswith(stamp) else None

    def save(self, key: tuple[Path, bytes] | None, data: Any) -> None:
        if key is not None:
            path, stamp = key
            with atomic(path) as draft:
                draft.write_bytes(stamp + serialize.dumps(data))


def _hash(*parts: object) -> bytes:
    return hashlib.sha256(repr(parts).encode()).digest()


def _modules_in(signature: Any) -> Iterator[str]:
    """The modules that define the kernels and named tuples among some argument types."""
    for argument in signature:
        if isinstance(argument, types.Dispatcher):
            yield argument.dispatcher.py_func.__module__
        if isinstance(argument, types.BaseNamedTuple):
            yield argument.instance_class.__module__
        if isinstance(argument, types.BaseTuple):
            yield from _modules_in(argument)


def _reachable(roots: list[str]) -> list[str]:
    """Some modules, and the rlzoo modules that they import directly or through others."""
    found = list(dict.fromkeys(roots))
    for module in found:
        found.extend(name for name in _source(module)[1] if name not in found)
    return found


@functools.cache
def _source(name: str) -> tuple[bytes, list[str]]:
    """The hash of a module's text, and the rlzoo modules that it imports at its top level."""
    module = sys.modules.get(name)
    path = getattr(module, "__file__", None)
    if module is None or path is None:
        return b"", []
    text = Path(path).read_bytes()
    imported = []
    for origin, names in _IMPORT.findall(text):
        parent = resolve_name(origin.decode(), module.__package__)
        imported += [parent, *(f"{parent}.{word}" for word in re.findall(r"\w+", names.decode()))]
    return _hash(text), [name for name in dict.fromkeys(imported) if name in sys.modules]
