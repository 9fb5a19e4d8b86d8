"""Starts a project, from a sample or from the maintainer's own file."""
