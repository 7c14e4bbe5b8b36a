"""Compiles kernels with numba, and keeps its cache honest.

numba checks only a function's own file before it reuses cached code, so a caller would keep
running a helper's old version. Each cache folder is therefore named after every source file that
a kernel can reach.
"""

import contextlib
import functools
import hashlib
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import filelock
import numba
import platformdirs

Function = TypeVar("Function", bound=Callable[..., Any])

_ROOT = Path(__file__).resolve().parent.parent
_SHARED_PACKAGES = (_ROOT / "ecs", _ROOT / "systems")
_OWN_PACKAGES = (*_SHARED_PACKAGES, _ROOT / "brains", _ROOT / "evoarena")


@functools.cache
def _digest(place: Path) -> bytes:
    files = sorted(place.glob("*.py")) if place.is_dir() else [place]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).digest()


@functools.cache
def _cache_home() -> Path | None:
    """The folder for compiled code, or None where nothing can be written."""
    home = Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path("evoarena"))
    with contextlib.suppress(OSError):
        home.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home).close()
        return home
    return None


@functools.cache
def _cache_folder(source_name: str, module: str) -> str | None:
    home, source = _cache_home(), Path(source_name).resolve()
    if home is None or not source.is_file():
        return None
    if any(source.is_relative_to(package) for package in _OWN_PACKAGES):
        reachable = [*_SHARED_PACKAGES, source.parent]
    else:  # a plugin, which may call any of our kernels; cached code imports its module by name
        reachable = [source, *sorted(file.parent for each in _OWN_PACKAGES for file in each.rglob("__init__.py"))]
    key = b"".join(map(_digest, reachable)) + f"{module} {os.environ.get('NUMBA_BOUNDSCHECK')}".encode()
    return str(home / hashlib.sha256(key).hexdigest()[:16])


def kernel(function: Function) -> Function:
    """Compile a function for use inside a tick.

    Kernels run without numba's allocator. They cannot create arrays, and in exchange they pass
    arrays to one another without counting references. Division by zero gives inf, as in NumPy.
    """
    folder = _cache_folder(function.__code__.co_filename, function.__module__)
    options = {"_nrt": False, "forceinline": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    config: Any = numba.config
    usual_folder, config.CACHE_DIR = config.CACHE_DIR, folder or ""
    try:
        dispatcher = numba.njit(cache=folder is not None, **options)(function)
    finally:
        config.CACHE_DIR = usual_folder
    if folder is not None:
        dispatcher._cache.save_overload = functools.partial(_save_in_turn, dispatcher._cache.save_overload, folder)
    return cast(Function, dispatcher)


def _save_in_turn(save: Callable[..., None], folder: str, *compiled: Any) -> None:
    """Two processes that save at once can file one's code under the other's signature."""
    with contextlib.suppress(OSError), filelock.FileLock(Path(folder) / "saving.lock"):
        save(*compiled)
