"""One optimiser step, the same on every device. On a GPU it is recorded once and replayed.

With 16 short texts a GPU finishes each kernel before Python can launch the next. A CUDA graph
launches a whole step at once, but only for the shapes and the memory that it was recorded with.
"""

import copy
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch

from mavuno.runtime.progress import say
from mavuno.train.neural.devices import autocast, rank_and_count

Arrays = Sequence[np.ndarray]  # token ids, their mask, targets and weights
Tensors = Sequence[torch.Tensor]
Losses = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]  # outputs, targets -> one a weight

_FIRST_SCALE = 2.0**12  # low, since each halving costs a short fit one of its few steps


@dataclass(frozen=True)
class StepSettings:
    """All that a recorded step has built in, besides the network."""

    losses: Losses
    dtype: torch.dtype
    weight_decay: float
    max_grad_norm: float | None


class CudaGraphs:
    """Records steps into one pool of memory, which they can share as they never run together."""

    def __init__(self) -> None:
        self._pool, self._stream = torch.cuda.graph_pool_handle(), torch.cuda.Stream()
        # Every warm-up is such a step, and torch's advice would switch recording off.
        warnings.filterwarnings("ignore", "This instance was constructed with capturable=True")

    def warm_up(self, step: Callable[[], None]) -> None:
        """Take the step for real, so that libraries set themselves up on the recording stream."""
        self._stream.wait_stream(torch.cuda.current_stream())
        try:
            with torch.cuda.stream(self._stream):
                step()
        finally:
            torch.cuda.current_stream().wait_stream(self._stream)

    def record(self, step: Callable[[], None]) -> Callable[[], None]:
        """A function that replays the step. Recording it changes no weight."""
        graph = torch.cuda.CUDAGraph()
        generator = torch.cuda.default_generators[torch.cuda.current_device()]
        spare = generator.clone_state()
        try:
            # A failed recording leaves its stream current, which the outer block undoes.
            with (
                torch.cuda.stream(torch.cuda.current_stream()),
                torch.cuda.graph(graph, self._pool, self._stream),
            ):
                step()
        except RuntimeError:
            generator.graphsafe_set_state(spare)  # its own state still expects the recording to end
            raise
        return graph.replay


def recorder_for(module: torch.nn.Module, device: torch.device) -> CudaGraphs | None:
    alone = rank_and_count()[1] == 1
    return CudaGraphs() if device.type == "cuda" and module.replayable and alone else None


class Stepper:
    """A network with its optimiser. Nothing that a recorded step reads is ever reallocated."""

    def __init__(
        self, module: torch.nn.Module, settings: StepSettings, recorder: CudaGraphs | None
    ) -> None:
        self.module, self.settings, self.recorder = module, settings, recorder
        self._weights = [weight for weight in module.parameters() if weight.requires_grad]
        self.device = self._weights[0].device
        self._rate = torch.zeros((), device=self.device) if recorder else None
        self._optimiser = torch.optim.AdamW(
            self._weights,
            lr=0.0 if self._rate is None else self._rate,
            weight_decay=settings.weight_decay,
            fused=True,
            capturable=bool(recorder) and self.device.type == "cuda",
        )
        for weight in self._weights:  # made now, so that a step that fails cannot leave half of it
            self._optimiser.state[weight] = {
                "step": torch.zeros((), device=self.device),
                "exp_avg": torch.zeros_like(weight),
                "exp_avg_sq": torch.zeros_like(weight),
            }
        self.forget_graphs()

    @property
    def moments(self) -> list[torch.Tensor]:
        """The optimiser's state, to be saved or to be changed in place."""
        return [part for w in self._weights for part in self._optimiser.state[w].values()]

    def forget_graphs(self) -> None:
        """Drop the recorded steps, and whatever a step that failed has left behind."""
        self._graphs: dict[tuple[int, ...], tuple[Callable[[], None], Tensors]] = {}
        self._optimiser.zero_grad()
        scaled = self.settings.dtype == torch.float16  # small gradients would vanish in it
        self._scaler = torch.amp.GradScaler(self.device.type, _FIRST_SCALE, enabled=scaled)
        self._first_scale = self._scaler.state_dict()

    def restart(self, weights: dict[str, torch.Tensor]) -> None:
        """Inherit nothing from the last fit. All is changed in place, so the graphs stay valid."""
        self.module.load_state_dict(weights)
        self._scaler.load_state_dict(self._first_scale)
        for moment in self.moments:
            moment.zero_()

    def has_diverged(self) -> bool:
        """In fp16 a step that overflows is skipped, and only the falling scale shows it."""
        finite = torch.stack([weight.isfinite().all() for weight in self._weights]).all()
        return not finite or self._scaler.get_scale() < 1

    def stop_recording(self) -> None:
        self.recorder = None
        self.forget_graphs()

    def take(self, passes: Sequence[Arrays], rate: float) -> None:
        """One step on the summed gradient of the passes."""
        if self._rate is None:
            self._optimiser.param_groups[0]["lr"] = rate
        else:
            self._rate.fill_(rate)
        given = [[torch.from_numpy(part) for part in arrays] for arrays in passes]
        if self.recorder and len(given) == 1:
            self._replay(self.recorder, given[0])
        else:
            self._step([[part.to(self.device) for part in tensors] for tensors in given])

    def _replay(self, recorder: CudaGraphs, given: Tensors) -> None:
        shape = tuple(given[0].shape)
        if shape in self._graphs:
            replay, inputs = self._graphs[shape]
            for fixed, new in zip(inputs, given, strict=True):
                fixed.copy_(new, non_blocking=True)
            replay()
            return
        inputs = [part.to(self.device, copy=True) for part in given]
        step = partial(self._step, [inputs])
        recorder.warm_up(step)
        try:
            self._graphs[shape] = recorder.record(step), inputs
        except RuntimeError as error:
            reason = str(error).partition("\n")[0]
            say(f"Steps cannot be replayed as CUDA graphs, so training is slower. ({reason})")
            self.stop_recording()

    def _step(self, passes: Sequence[Tensors]) -> None:
        """It never reads a value back from the device, which would break a recording."""
        settings, scaler = self.settings, self._scaler
        for ids, mask, targets, weights in passes:
            with autocast(settings.dtype, self.device, cache=False):
                outputs = self.module(ids, mask)
            scaler.scale((settings.losses(outputs.float(), targets) * weights).sum()).backward()
        if rank_and_count()[1] > 1:
            for gradient in (weight.grad for weight in self._weights if weight.grad is not None):
                torch.distributed.all_reduce(gradient)
        if settings.max_grad_norm:
            scaler.unscale_(self._optimiser)
            torch.nn.utils.clip_grad_norm_(self._weights, settings.max_grad_norm)
        scaler.step(self._optimiser)
        scaler.update()
        self._optimiser.zero_grad()


_kept: dict[object, Stepper] = {}  # the last one that records


def stepper_for(module: torch.nn.Module, settings: StepSettings, device: torch.device) -> Stepper:
    """A stepper that starts from the module's weights.

    One that records works on a copy, which serves every later epoch, fold and seed of that shape.
    """
    module.to(device)
    if not (recorder := recorder_for(module, device)):
        return Stepper(module, settings, None)
    weights = module.state_dict()
    key = settings, module.architecture, tuple((name, w.shape) for name, w in weights.items())
    if key not in _kept:
        _kept.clear()
        _kept[key] = Stepper(copy.deepcopy(module), settings, recorder)
    _kept[key].restart(weights)
    return _kept[key]
