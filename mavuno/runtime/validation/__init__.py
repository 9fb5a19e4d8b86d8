"""Runs Great Expectations suites over sharded tables. Only `engine` imports the library."""
