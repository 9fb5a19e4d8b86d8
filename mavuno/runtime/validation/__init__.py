"""Runs Great Expectations suites over sharded tables. Only `engine` imports the library."""

from threading import Thread

from mavuno.runtime.imports import defer, load


def import_library() -> None:
    """For a process that does nothing but validate. Naming it imports nothing heavy."""
    defer("scipy.stats")  # a quarter of the import, for tests that few recipes use
    for module in ("pandas", "mavuno.runtime.validation.suite"):  # all that both threads need
        load(module)
    # Checks that the cache answers need not wait for it.
    Thread(target=load("mavuno.runtime.validation.engine").batch_definition, daemon=True).start()
