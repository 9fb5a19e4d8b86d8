"""Training and prediction beside a stock Trainer and pipeline, each side in a process of its own.

Both train on the same AfriSenti rows with the same batch size, schedule and fused AdamW. The stock
side pads dynamically, and uses bf16 on a GPU or with --stock-bf16. Our training time includes
loading the model, and the stock side's does not. On a GPU, run it with `--rows 1810 --epochs 10`.
"""

import argparse
import json
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.labelled_sets import afrisenti
from benchmarks.measure import measure, print_table
from mavuno.recipe.train import model_settings
from mavuno.train.examples import Examples
from mavuno.train.learner import Learner, load
from mavuno.train.model import Setup

_ROOT = Path(__file__).parents[1]


class Side:
    def __init__(self, options: argparse.Namespace) -> None:
        data = afrisenti()
        (parts,), (self.task,) = data.splits, data.tasks
        self.train = parts.train.take(
            np.random.default_rng(0).permutation(len(parts.train))[: options.rows]
        )
        self.validation, self.options, self.folder = parts.validation, options, Path(options.folder)
        self.settings = model_settings(
            {"model": options.model, "epochs": options.epochs, "patience": None, "balance": "none"}
            | {"batch_size": options.batch_size, "pretrain": False, "pooling": options.pooling}
        )
        self.setup = Setup([self.task], 42, self.folder / "checkpoints")

    def train_ours(self) -> dict:
        import torch

        import mavuno.train.neural.encoder  # noqa: F401 (imports are timed on neither side)

        learner, started = Learner(self.settings, self.setup), time.perf_counter()
        learner.fit(self.train, Examples.of([]))
        rate = self._rate(len(self.train) * self.options.epochs, started)
        learner.save(self.folder / "ours")
        if torch.cuda.is_available():  # the next seed finds the weights and graphs on the GPU
            started = time.perf_counter()
            Learner(
                self.settings, replace(self.setup, seed=1, checkpoints=self.folder / "next")
            ).fit(self.train, Examples.of([]))
            rate["again"] = self._rate(len(self.train) * self.options.epochs, started)["rate"]
        return rate

    def train_stock(self) -> dict:
        import torch
        import transformers as hf

        hf.set_seed(42)
        torch.backends.cuda.enable_cudnn_sdp(False)  # as on our side: with it on, both are slower
        settings = self.settings
        tokeniser = hf.AutoTokenizer.from_pretrained(settings.checkpoint)
        model = hf.AutoModelForSequenceClassification.from_pretrained(
            settings.checkpoint, num_labels=3
        )
        labels = self.train.targets[self.task.name].argmax(axis=1).tolist()
        rows = [
            {**tokeniser(text, truncation=True, max_length=settings.max_length), "label": label}
            for text, label in zip(self.train.texts, labels, strict=True)
        ]
        arguments = hf.TrainingArguments(
            self.folder / "trainer",
            per_device_train_batch_size=settings.batch_size,
            learning_rate=settings.learning_rate,
            num_train_epochs=settings.epochs,
            warmup_steps=0.1,
            bf16=torch.cuda.is_available() or self.options.stock_bf16,
            use_cpu=not torch.cuda.is_available(),
            save_strategy="no",
            report_to="none",
        )
        trainer = hf.Trainer(model, arguments, train_dataset=rows, processing_class=tokeniser)
        started = time.perf_counter()
        trainer.train()
        rate = self._rate(len(rows) * self.options.epochs, started)
        trainer.save_model(self.folder / "stock")
        return rate

    def predict_ours(self) -> dict:
        model = load(self.folder / "ours", self.setup)
        started = time.perf_counter()
        scores = model.predict(self.validation)[self.task.name]
        return self._rate(len(scores), started) | self._quality(scores)

    def predict_stock(self) -> dict:
        import transformers

        classify = transformers.pipeline("text-classification", str(self.folder / "stock"))
        started = time.perf_counter()
        answers = classify(self.validation.texts.to_list(), top_k=None)
        rate = self._rate(len(answers), started)
        scores = [
            [one["score"] for one in sorted(row, key=lambda c: c["label"])] for row in answers
        ]
        return rate | self._quality(np.array(scores))

    def _rate(self, examples: int, started: float) -> dict:
        return {"rate": examples / (time.perf_counter() - started)}

    def _quality(self, scores: np.ndarray) -> dict:
        truth = self.validation.targets[self.task.name] == 1
        accuracy = (scores.argmax(axis=1) == truth.argmax(axis=1)).mean()
        return {"quality": f"{-np.log(scores[truth]).mean():.3f}, {accuracy:.1%}"}


def compare():
    with tempfile.TemporaryDirectory() as folder:
        for work in ("train", "predict"):
            for side in ("stock", "ours"):
                own = ["--run", f"{work}_{side}", "--folder", folder]
                cost = measure([sys.executable, "-m", __spec__.name, *sys.argv[1:], *own], _ROOT)
                found = json.loads(Path(folder, "result.json").read_text())
                if side == "stock":
                    stock_rate = found["rate"]
                rates = f"{found['rate']:.1f}", f"{found['rate'] / stock_rate:.1f}x"
                yield [work, side, *rates, f"{cost.gigabytes:.1f}", found.get("quality", "")]
                if again := found.get("again"):
                    yield [
                        work,
                        "ours, next seed",
                        f"{again:.1f}",
                        f"{again / stock_rate:.1f}x",
                        "",
                        "",
                    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="xlm-r")
    parser.add_argument("--rows", type=int, default=384, help="of 1,810")
    parser.add_argument("--epochs", type=int, default=1)
    parser.add_argument("--batch-size", type=int, default=16)
    parser.add_argument("--pooling", choices=["mean", "first"], default="mean")
    parser.add_argument("--stock-bf16", action="store_true")
    parser.add_argument("--run", help=argparse.SUPPRESS)
    parser.add_argument("--folder", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.run:
        Path(options.folder, "result.json").write_text(
            json.dumps(getattr(Side(options), options.run)())
        )
        return
    columns = ["Work", "Side", "Examples a second", "Ratio", "Peak GB", "Validation loss, accuracy"]
    print_table(columns, compare())


if __name__ == "__main__":
    main()
