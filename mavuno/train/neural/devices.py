"""Where and in what precision a network runs."""

import copy
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import torch


def best_device() -> torch.device:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def _computes_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    abilities = torch.cpu.get_capabilities()
    return device.type == "cpu" and any(abilities.get(a) for a in ("avx512_bf16", "amx_bf16"))


def autocast(precision: str, device: torch.device) -> torch.autocast:
    enabled = precision == "bf16" or (precision == "auto" and _computes_bf16(device))
    return torch.autocast(device.type, torch.bfloat16, enabled=enabled)


def run_on_devices(
    work: Callable[[Any], None], job: Any, processes: int | None, folder: Path
) -> None:
    """Do the work here, or in one process for each GPU, where accelerate finds the others."""
    count = processes or torch.cuda.device_count()
    if count < 2:
        work(job)
        return
    meeting = folder / "rendezvous"
    folder.mkdir(parents=True, exist_ok=True)
    meeting.unlink(missing_ok=True)
    torch.multiprocessing.spawn(partial(_as_rank, work, job, count, meeting), nprocs=count)


def _as_rank(work: Callable[[Any], None], job: Any, count: int, meeting: Path, rank: int) -> None:
    os.environ.update(
        RANK=str(rank),
        LOCAL_RANK=str(rank),
        WORLD_SIZE=str(count),
        LOCAL_WORLD_SIZE=str(count),
        MASTER_ADDR="127.0.0.1",
    )
    torch.distributed.init_process_group(
        "nccl" if best_device().type == "cuda" else "gloo",
        init_method=meeting.resolve().as_uri(),
        rank=rank,
        world_size=count,
    )
    work(copy.deepcopy(job))  # its tensors arrive in memory that all the processes share
    torch.distributed.destroy_process_group()
