"""`@kernel`: compile a function with Numba, and cache it on disk so that edits are never missed.

Numba's own cache looks only at the file that defines a function, so it serves stale code after
an edit to a callee elsewhere. Ours is keyed by a hash of every rlzoo source that the function
can reach. Kernels may also be passed to other kernels, alone or in a `NamedTuple`: such calls
are inlined, and cached like any other. Whatever involves a user's code is compiled afresh in
each process, since there is no telling all that it depends on.
"""

import functools
import hashlib
import inspect
import pickle
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
import numpy as np
from numba import extending
from numba.core import caching, errors, serialize, types
from numba.core.runtime import rtsys
from numba.cpython.unsafe.tuple import tuple_setitem

from .files import atomic
from .linking import Linkable

Function = TypeVar("Function", bound=Callable[..., Any])

_ALLOCATING = {"_nrt": True, "forceinline": False}  # as `.max()` and `rng.poisson` need
_LIBRARY = re.compile(r"(site-packages|rlzoo[/\\]core)[/\\]")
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
    passing a tuple of arrays free. One of ours that creates or returns arrays needs
    `allocates=True`, or Numba says "NRT required but not enabled"; a user's may always do so.
    Give `inline=False` to a long kernel that is called from several places. One that Python calls
    must return numbers or plain tuples of them: Numba crashes if Ctrl-C arrives before it builds
    a `NamedTuple`.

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
        if numba.config.DISABLE_JIT:  # compiled arithmetic wraps round and overflows in silence
            return np.errstate(all="ignore")(function)
        return _Kernel(function, options)

    return decorate(function) if function else decorate


def replaced(items: Any, index: int, value: Any) -> Any:
    """A tuple with one item changed. Kernels may call this too."""
    return (*items[:index], value, *items[index + 1 :])


@extending.overload(replaced, jit_options={"_nrt": False, "forceinline": True})
def _compiled_replaced(items: Any, index: Any, value: Any) -> Any:
    def change(items: Any, index: Any, value: Any) -> Any:
        return tuple_setitem(items, index, value)

    return change


def interpreted(function: Function) -> Function:
    """The Python function behind a kernel: on scalars, a few lines of it beat a compiled call."""
    return cast(Function, getattr(function, "py_func", function))


def specialised(function: Function, *examples: Any) -> Function:
    """A kernel for exactly these argument types. It skips the microsecond of checking them."""
    if not isinstance(function, _Kernel):
        return function
    _refuse_plain_functions(examples)
    try:
        return cast(Function, function.compile(tuple(map(numba.typeof, examples))))
    except (errors.NumbaError, RuntimeError) as error:
        raise TypeError(_cause(str(error))) from None


def awaits_caching(function: Callable[..., Any]) -> bool:
    """Whether a kernel has a cache on disk, with nothing in it yet."""
    cache = function.open_cache() if isinstance(function, _Kernel) else None
    return cache is not None and cache.is_empty()


def _refuse_plain_functions(parts: tuple[Any, ...]) -> None:
    for part in parts:
        if isinstance(part, tuple):
            _refuse_plain_functions(part)
        elif inspect.isfunction(part):
            raise TypeError(f"{part.__name__} runs in compiled code, so decorate it with @kernel")


def _cause(report: str) -> str:
    """One line from Numba's many: the first place in a user's code, and what is wrong there."""
    report = re.sub(r"\x1b\[[\d;]*m", "", report)
    places = re.findall(r'File "(.*?)", line (\d+)|\bat (\S+) \((\d+)\)', report)
    files = [(a or c, b or d) for a, b, c, d in places]
    own = (f" ({file}, line {n})" for file, n in files if not _LIBRARY.search(file))
    if found := re.search(r"Untyped global name '(\w+)'.*<class 'function'>", report):
        why = f"it calls {found[1]}, which must be decorated with @kernel too"
    else:
        lines = (line.strip() for line in report.splitlines())
        why = next(
            (line for line in lines if line and not line.startswith(("Failed in", "- Resol"))),
            report,
        )
    return f"a kernel cannot be compiled{next(own, '')}: {why}"


class _Kernel(Linkable):
    """A dispatcher known by its name, which unlike its address is the same in every process."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        ours = _is_ours(function.__module__)
        super().__init__(function, options if ours else options | _ALLOCATING, linked=ours)
        self._unopened = ours
        if ours:
            _source(function.__module__)  # now: the file may be edited before the first call

    def compile(self, signature: Any) -> Any:
        self.open_cache()  # only now, since most kernels are never called
        return super().compile(signature)

    def open_cache(self) -> "_Cache | None":
        if self._unopened:
            with suppress(RuntimeError, OSError):  # there is nowhere to write
                self._cache = _Cache(self.py_func)
            self._unopened = False
        return self._cache if isinstance(self._cache, _Cache) else None

    def __repr__(self) -> str:
        return f"{self.py_func.__module__}.{self.py_func.__qualname__}"

    def __reduce__(self) -> str:
        return str(self.py_func.__qualname__)


class _Cache(caching.FunctionCache):
    """One file for each signature and no shared index, so that processes cannot mix them up."""

    def __init__(self, function: Any) -> None:
        super().__init__(function)
        self._cache_file = self

    def is_empty(self) -> bool:
        return not any(Path(self.cache_path).glob(f"{self._impl.filename_base}.*.nbc"))

    def _index_key(self, signature: Any, codegen: Any) -> tuple[Path, bytes] | None:
        roots = [self._py_func.__module__, *_modules_in(signature)]
        if not all(map(_is_ours, roots)):
            return None
        name = _hash(signature, roots, codegen.magic_tuple()).hex()[:16]
        sources = [_source(module)[0] for module in _reachable(roots)]
        path = Path(self.cache_path, f"{self._impl.filename_base}.{name}.nbc")
        return path, _hash(numba.__version__, sources)

    def load(self, key: tuple[Path, bytes] | None) -> Any:
        if key is not None:
            path, stamp = key
            with suppress(OSError):
                content = path.read_bytes()
                if content[:32] == hashlib.sha256(stamp + content[32:]).digest():
                    return pickle.loads(content[32:])
        return None

    def save(self, key: tuple[Path, bytes] | None, data: Any) -> None:
        if key is not None:
            (path, stamp), content = key, serialize.dumps(data)
            with atomic(path) as draft:
                draft.write_bytes(hashlib.sha256(stamp + content).digest() + content)

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)  # all that machine code needs of Numba's slow `refresh`
        return self._load_overload(signature, context)

    def save_overload(self, signature: Any, data: Any) -> None:
        with suppress(OSError, ValueError):  # a full disk costs only the next run's time
            super().save_overload(signature, data)


def _is_ours(module: str) -> bool:
    return module.startswith("rlzoo.")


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
