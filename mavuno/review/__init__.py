"""The maintainers' HTML report."""
