"""The models that were fitted, their grid searches and their pseudo-labelling."""

from collections.abc import Iterator

from mavuno.runtime.blocks import Block, Heading, Paragraph, Section, Table
from mavuno.train.summary import TrainedModel, TrainSummary


def sections(summary: TrainSummary, *, public: bool) -> list[Section]:
    models = [model for model in summary.models if not model.phase_of]
    blocks: list[Block] = []
    if models and not public:  # the card shows test scores instead
        blocks += _overview(summary, models)
    for model in models:
        blocks += _grid(model)
        blocks += _pseudo_labelling(model, public)
    return [Section("Training", blocks)] if blocks else []


def _overview(summary: TrainSummary, models: list[TrainedModel]) -> Iterator[Block]:
    folds = f", and where the recipe asks on each of {summary.folds} folds" if summary.folds else ""
    yield Paragraph(
        f"Models were fitted on the train split{folds}. "
        f"Seeds: {', '.join(map(str, summary.seeds))}. "
        "The validation score is macro F1, or AUC for a continuous task. It chooses between "
        "models, so it flatters the winner: quote the scores under evaluation instead. "
        "A task with no validation split is scored on a fifth of the training authors, by a "
        "further fit that leaves them out."
    )
    rows = [
        [
            task,
            model.name,
            "all of a person's answers" if model.reads_respondent else "one text",
            model.validation.get(task),
            serving == model.name,
        ]
        for task, serving in summary.serving.items()
        for model in models
        if task in model.tasks
    ]
    yield Table(["Task", "Model", "Reads", "Validation score", "Used by predict"], rows)


def _grid(model: TrainedModel) -> Iterator[Block]:
    if model.trials:
        best = max(model.trials, key=lambda trial: trial.score)
        yield Heading(f"Grid search for {model.name}")
        yield Table(
            [*best.values, "Validation score", "Kept"],
            [[*trial.values.values(), trial.score, trial is best] for trial in model.trials],
        )


def _pseudo_labelling(model: TrainedModel, public: bool) -> Iterator[Block]:
    if not model.pseudo:
        return
    first, wins = model.pseudo[0], sum(run.chosen for run in model.pseudo)
    yield Heading(f"Pseudo-labelling for {model.name}")
    yield Paragraph(
        f"With the {first.rule} rule it beat its supervised control on validation in {wins} of "
        f"{len(model.pseudo)} runs. In any other run the control was kept. "
        "Pseudo-labels are never released."
    )
    yield Table(
        ["Seed", "Pool", "Control", "Pseudo-labelled", "Kept"],
        [
            [
                str(run.seed),
                run.pool,
                run.control_score,
                run.pseudo_score,
                "pseudo-labelled" if run.chosen else "control",
            ]
            for run in model.pseudo
        ],
    )
    if not public:
        yield Table(
            ["Epoch", "Task", "Class", "Threshold", "Predicted", "Accepted"],
            [
                [c.epoch, c.task, c.label, c.threshold, c.predicted, c.accepted]
                for c in first.counts
            ],
            caption=f"Pool rows by epoch and class, for seed {first.seed}",
        )
