"""The outside world: file formats, platforms, X, LLMs and the Hub."""
