"""Recorded steps. On a CPU a stand-in records them, which tests all but CUDA's own calls."""

import numpy as np
import pytest

torch = pytest.importorskip("torch")
pytest.importorskip("transformers")

from mavuno.errors import InputError  # noqa: E402
from mavuno.train.neural import encoder as encoder_module  # noqa: E402
from mavuno.train.neural import step  # noqa: E402
from mavuno.train.neural.pretrained import Checkpoint, Transformer  # noqa: E402
from mavuno.train.scoring import task_scores  # noqa: E402

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA GPU")


class Recorder:
    """Replays a step on the very tensors that it was recorded with, as a CUDA graph does."""

    def __init__(self):
        self.shapes, self.fails = [], False

    def warm_up(self, take):
        take()

    def record(self, take):
        if self.fails:
            raise RuntimeError("operation not permitted when stream is capturing")
        self.shapes.append(tuple(take.args[0][0][0].shape))
        return take


@pytest.fixture(autouse=True)
def nothing_kept():
    yield
    step._kept.clear()
    encoder_module._untrained.clear()


@pytest.fixture
def scores(rides, encoder):
    """A short fit's answers. 70 rows leave a last batch that is not full."""

    def fitted(rows=70, seed=0, **changes):
        settings = encoder | {"epochs": 2, "dropout": 0, "balance": "weights"} | changes
        train = rides.examples(rows, seed)
        return np.hstack(list(rides.fitted(settings, train).predict(train).values()))

    return fitted


def record_with(monkeypatch, recorder):
    monkeypatch.setattr(step, "recorder_for", lambda *_: recorder)
    return recorder


def test_padding_to_fixed_shapes_changes_no_gradient(scores, monkeypatch):
    gradients, clip = [], torch.nn.utils.clip_grad_norm_

    def spy(weights, most):
        # The tables of tokens come first and differ in size, so their lengths are compared.
        rest = [weight.grad.flatten() for weight in weights[1:]]
        gradients.append(torch.cat([weights[0].grad.norm()[None], *rest]).cpu())
        clip(weights, most)

    monkeypatch.setattr(torch.nn.utils, "clip_grad_norm_", spy)
    record_with(monkeypatch, None)
    plain = scores()
    recorder = record_with(monkeypatch, Recorder())
    assert np.allclose(scores(), plain, atol=1e-3)
    assert recorder.shapes == [(16, 16)] and len(gradients) == 20
    assert torch.allclose(torch.stack(gradients[:10]), torch.stack(gradients[10:]), atol=1e-4)


def test_later_folds_reuse_the_weights_and_graphs_and_inherit_nothing(scores, monkeypatch):
    recorder, loads, weights = record_with(monkeypatch, Recorder()), [], Checkpoint.weights
    monkeypatch.setattr(Checkpoint, "weights", lambda *a: loads.append(1) or weights(*a))
    first = scores()
    scores(rows=5, seed=3)
    assert np.allclose(scores(), first, atol=1e-4)
    assert (len(loads), len(recorder.shapes)) == (1, 1)


def test_a_step_that_cannot_be_recorded_is_taken_plainly(scores, monkeypatch, capsys):
    plain = scores()
    record_with(monkeypatch, Recorder()).fails = True
    assert np.allclose(scores(), plain, atol=1e-3)
    assert capsys.readouterr().err.count("training is slower") == 1


@pytest.mark.parametrize("recording", [False, True])
def test_a_full_memory_gives_smaller_passes_and_the_same_model(scores, monkeypatch, recording):
    plain, forward, room = scores(), Transformer.forward, 60

    def cramped(module, ids, mask):
        if ids.numel() > room:
            raise torch.OutOfMemoryError
        return forward(module, ids, mask)

    monkeypatch.setattr(Transformer, "forward", cramped)
    record_with(monkeypatch, Recorder() if recording else None)
    assert np.allclose(scores(), plain, atol=1e-3)
    room = 3
    with pytest.raises(InputError, match="Lower `max_length`"):
        scores()


def test_fp16_scales_its_gradients_and_follows_fp32(scores):
    assert np.abs(scores(precision="fp16") - scores()).mean() < 0.02


def test_a_fit_that_overflows_fp16_stops_and_spoils_no_later_one(scores, monkeypatch):
    record_with(monkeypatch, Recorder())
    first, forward = scores(precision="fp16", epochs=3), Transformer.forward
    with monkeypatch.context() as patch, pytest.raises(InputError, match="diverged"):
        patch.setattr(Transformer, "forward", lambda *given: forward(*given) * torch.inf)
        scores(precision="fp16", epochs=3)
    assert np.allclose(scores(precision="fp16", epochs=3), first, atol=1e-3)


@needs_gpu
@pytest.mark.parametrize("precision", ["fp32", "bf16", "fp16"])
def test_cuda_graphs_are_replayed_and_follow_plain_steps(scores, monkeypatch, precision):
    replayed = scores(precision=precision)
    (stepper,) = step._kept.values()
    assert stepper.recorder and stepper._graphs
    assert np.abs(scores(precision=precision) - replayed).mean() < 0.02
    record_with(monkeypatch, None)
    assert np.abs(scores(precision=precision) - replayed).mean() < 0.02


@needs_gpu
def test_cuda_recovers_from_a_failed_recording(rides, encoder, monkeypatch):
    forward = Transformer.forward

    def reads_back(module, ids, mask):
        ids.sum().item()
        return forward(module, ids, mask)

    monkeypatch.setattr(Transformer, "forward", reads_back)
    test = rides.examples(60, seed=1)
    learner = rides.fitted(encoder | {"pretrain": True, "pretrain_epochs": 1}, rides.examples(320))
    assert task_scores(rides.tasks, test, learner.predict(test))["mood"] > 0.75
