"""Tables, the vault, the cache, the stage runner and the executor."""
