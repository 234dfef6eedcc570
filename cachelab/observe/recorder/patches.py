"""Wrap methods of other libraries for a while, without importing those libraries."""

import sys
from collections.abc import Callable, Sequence
from functools import update_wrapper
from importlib.machinery import ModuleSpec
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, TypeGuard
from weakref import WeakKeyDictionary

Method = Callable[..., Any]

_originals: WeakKeyDictionary[Method, Method] = WeakKeyDictionary()  # By our wrappers.


class Patch(NamedTuple):
    module: str
    owner: str  # A class of that module.
    method: str
    wrap: Callable[[Method, ModuleType], Method]
    is_needed: bool = False  # Without it, calls go unrecorded.


class Patches:
    """Wraps each method at once, or when its module is imported. For that it stands among the import finders."""

    def __init__(self, patches: Sequence[Patch], miss: Callable[[str], None]) -> None:
        self._patches, self._miss = patches, miss
        self._modules = {patch.module for patch in patches}
        self._owners: dict[Patch, type] = {}

    def apply(self) -> None:
        if self not in sys.meta_path:
            sys.meta_path.insert(0, self)
        for name in self._modules & sys.modules.keys():
            self.apply_to(name, sys.modules[name])

    def apply_to(self, name: str, module: ModuleType | None) -> None:
        for patch in self._patches:
            if patch.module != name or module is None or self not in sys.meta_path:
                continue
            owner: Any = getattr(module, patch.owner, None)
            found = vars(owner).get(patch.method) if isinstance(owner, type) else None
            if found is None:
                self._lack(patch, "this version of it is not supported")
                continue
            if not _is_ours(found):
                wrapper = update_wrapper(patch.wrap(_as_function(found), module), found)
                _originals[wrapper] = found
                setattr(owner, patch.method, wrapper)
            self._owners[patch] = owner

    def check(self) -> None:
        """A library that patched a method before us can have put back the original, and so have removed our wrapper."""
        for patch, owner in list(self._owners.items()):
            found = vars(owner).get(patch.method)
            if type(found) is FunctionType and found.__globals__.get("__name__") == owner.__module__:
                self._lack(patch, "another library removed our hook")

    def undo(self) -> None:
        """A wrapper that another library has wrapped in turn must stay. With no recording, it only passes calls on."""
        if self in sys.meta_path:
            sys.meta_path.remove(self)
        while self._owners:
            patch, owner = self._owners.popitem()
            if _is_ours(found := vars(owner).get(patch.method)):
                setattr(owner, patch.method, _originals[found])

    def _lack(self, patch: Patch, reason: str) -> None:
        if patch.is_needed:
            self._miss(f"Calls through {patch.module.partition('.')[0]} may not have been recorded: {reason}.")

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        finders = list(sys.meta_path) if name in self._modules else []
        if self not in finders:
            return None
        for finder in finders[finders.index(self) + 1 :]:
            if hasattr(finder, "find_spec") and (spec := finder.find_spec(name, path, target)):
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = _Loader(spec, self)  # type: ignore[assignment]
                return spec
        return None


def _is_ours(method: Any) -> TypeGuard[Method]:
    return type(method) is FunctionType and method in _originals  # A proxy of ours would pass `isinstance`.


def _as_function(method: Any) -> Method:
    """Return what calls a class's attribute as Python would. Another library may have put a proxy or a mock there."""
    if type(method) is FunctionType:
        return method

    def call(instance: Any, /, *arguments: Any, **options: Any) -> Any:
        bound = method.__get__(instance, type(instance)) if hasattr(type(method), "__get__") else method
        return bound(*arguments, **options)

    return call


class _Loader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, spec: ModuleSpec, patches: Patches) -> None:
        self._spec, self._patches = spec, patches
        self._loader: Any = spec.loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        if self._spec.loader is self:  # type: ignore[comparison-overlap]
            self._spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        self._patches.apply_to(self._spec.name, module)
