"""Imports large libraries quickly."""

import gc
import sys
from importlib import import_module
from importlib.util import LazyLoader, find_spec, module_from_spec
from types import ModuleType


def load(module: str) -> ModuleType:
    """Import a module, and hide what it made from the garbage collector.

    Those objects live until exit, and searching them for cycles takes a third of an import.
    """
    if module in sys.modules:  # freezing again would also keep the garbage of the run so far
        return sys.modules[module]
    gc.collect()
    gc.disable()
    try:
        return import_module(module)
    finally:
        gc.freeze()
        gc.enable()


def defer(module: str) -> None:
    """Let `from PACKAGE import NAME` pass at once. The module loads when it is first used."""
    package, _, name = module.rpartition(".")
    if module not in sys.modules and (spec := find_spec(module)) and spec.loader:
        spec.loader = LazyLoader(spec.loader)
        sys.modules[module] = module_from_spec(spec)
        spec.loader.exec_module(sys.modules[module])
        setattr(sys.modules[package], name, sys.modules[module])
