"""Where and in what precision a network runs."""

import copy
import multiprocessing
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch

from mavuno.runtime.progress import say

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_FIRST_WITH_BF16 = (8, 0)  # Ampere. The T4 of free Colab is older, and only emulates it.


def best_device() -> torch.device:
    if torch.cuda.is_available():
        # cuDNN plans its attention again for every shape, which halves a short fit's speed.
        torch.backends.cuda.enable_cudnn_sdp(False)
        return torch.device("cuda", torch.cuda.current_device())
    return torch.device("mps" if torch.backends.mps.is_available() else "cpu")


def dtype_of(precision: str, device: torch.device) -> torch.dtype:
    if precision != "auto":
        return _DTYPES[precision]
    if device.type == "cuda":
        modern = torch.cuda.get_device_capability(device) >= _FIRST_WITH_BF16
        return torch.bfloat16 if modern else torch.float16
    native = device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()  # public only lately
    return torch.bfloat16 if native else torch.float32


def autocast(dtype: torch.dtype, device: torch.device, cache: bool = True) -> torch.autocast:
    mixed = dtype != torch.float32
    return torch.autocast(device.type, dtype if mixed else None, mixed, cache)


def seed_dropout(seed: int, device: torch.device) -> None:
    """Quick enough for every step, which `torch.manual_seed` is not: it visits every backend."""
    if device.type == "cpu":
        torch.default_generator.manual_seed(seed)
    else:
        torch.get_device_module(device).manual_seed(seed)


def usable_processes(wanted: int | None) -> int:
    """Any number gives the same gradient, so fewer is only slower."""
    count = min(wanted or 1, torch.cuda.device_count() or wanted or 1)
    if count > 1 and multiprocessing.current_process().daemon:
        say("A cluster's worker cannot start processes, so this network trains in one.")
        return 1
    return count


def in_processes(work: Callable[[Any], Any], job: Any, count: int, folder: Path) -> None:
    """Do the work in several processes, which find each other through a file in `folder`."""
    meeting = folder / "rendezvous"
    folder.mkdir(parents=True, exist_ok=True)
    meeting.unlink(missing_ok=True)
    torch.multiprocessing.spawn(partial(_as_rank, work, job, count, meeting), nprocs=count)


def _as_rank(work: Callable[[Any], Any], job: Any, count: int, meeting: Path, rank: int) -> None:
    if on_gpus := torch.cuda.is_available():
        torch.cuda.set_device(rank)
    torch.distributed.init_process_group(
        "nccl" if on_gpus else "gloo",
        init_method=meeting.resolve().as_uri(),
        rank=rank,
        world_size=count,
    )
    work(copy.deepcopy(job))  # its tensors arrive in memory that all the processes share
    torch.distributed.barrier()
    torch.distributed.destroy_process_group()
    os._exit(0)  # gloo's threads can abort an interpreter that shuts down under them


def rank_and_count() -> tuple[int, int]:
    """This process's place among those that train together."""
    if torch.distributed.is_available() and torch.distributed.is_initialized():
        return torch.distributed.get_rank(), torch.distributed.get_world_size()
    return 0, 1
