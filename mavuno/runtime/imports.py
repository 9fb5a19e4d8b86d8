"""Imports large libraries quickly."""

import gc
import sys
from importlib import import_module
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
