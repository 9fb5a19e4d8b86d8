"""Models that need the `neural` extra."""

import os

# On a CPU, torch keeps a compiled kernel for each of 1,024 batch shapes. Ours seldom recur, and
# the kernels scattered through the heap hold on to about a gigabyte.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "16")
