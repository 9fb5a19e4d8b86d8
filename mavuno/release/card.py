"""The dataset card: the maintainer's prose around sections computed from the run."""

import json
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from pathlib import Path

from mavuno.recipe.release import ReleaseSettings
from mavuno.release.manifest import Manifest
from mavuno.release.prose import Prose
from mavuno.release.report import sections as release_sections
from mavuno.release.summary import ReleaseSummary
from mavuno.review.markdown import escape, fold, render
from mavuno.runtime.blocks import (
    Block,
    Bullets,
    Figure,
    Heading,
    Notice,
    Paragraph,
    Section,
    read_report,
    stand_in_notice,
)
from mavuno.runtime.handover import Labelled
from mavuno.runtime.workspace import Workspace
from mavuno.tasks import Task

_UPSTREAM = ("collect", "curate", "label", "train", "evaluate")
_LONG_SECTION = 4_000  # characters
_LABEL_LIMITS = {
    "llm": "come from an LLM, so scores measure agreement with it and not accuracy",
    "unstated": "are of unstated origin, so scores measure agreement with them and not accuracy",
    "survey": "are scores from closed questions, not judgements of the text",
}


@dataclass(frozen=True)
class Card:
    manifest: Manifest
    settings: ReleaseSettings
    prose: Prose
    summary: ReleaseSummary
    tasks: Sequence[Task]

    @property
    def title(self) -> str:
        return self.prose.title or self.manifest.name

    @property
    def warnings(self) -> list[str]:
        made_up = [source.name for source in self.summary.sources if source.synthetic]
        if len(made_up) == len(self.summary.sources):
            return ["This dataset is synthetic: its text is made up, so its scores mean nothing."]
        about = "is synthetic: its text is made up, so scores on it mean nothing."
        return [f"The source {name} {about}" for name in made_up]

    @property
    def limits(self) -> list[str]:
        """Those that follow from the run."""
        limits = []
        for truth, consequence in _LABEL_LIMITS.items():
            if names := [task.name for task in self.tasks if task.truth == truth]:
                limits.append(f"The labels of {', '.join(names)} {consequence}.")
        shares = {source.share for source in self.summary.sources if source.released}
        if "ids" in shares:
            limits.append(
                "Baselines were measured on every post's text. Posts get deleted, so a hydrated "
                "copy will be smaller, and its scores may differ."
            )
        if "text" in shares:
            limits.append("Language tags come from a model, and the Sheng tag from a word list.")
        limits.append("The rows are not weighted to represent any population.")
        return limits

    @property
    def bibtex(self) -> str:
        manifest, settings = self.manifest, self.settings
        fields = {
            "title": self.title,
            "author": " and ".join(settings.authors),
            "year": manifest.date[:4],
            "note": f"Version {manifest.version}",
        }
        lines = [f"  {key} = {{{_latex(value)}}}," for key, value in fields.items() if value]
        if settings.repo:
            lines.append(f"  url = {{https://huggingface.co/datasets/{settings.repo}}},")
        return "\n".join([f"@misc{{{manifest.name},", *lines, "}"])

    def markdown(self, workspace: Workspace, folder: Path) -> str:
        """Everything under the YAML. The figures that it shows are copied into `folder`."""
        contents, credit, privacy, checks = release_sections(self.summary, public=True)
        if contact := self.settings.contact:
            request = Paragraph(f"To have your data removed, write to {contact}")
            privacy = Section(privacy.title, [*privacy.blocks, request])
        synthetic = workspace.summary("label", Labelled).synthetic

        def part(section: Section, stage: str = "release") -> tuple[str, str]:
            # A reader who jumps to one section must not take made-up votes for people's.
            notice = [stand_in_notice(synthetic)] if synthetic and section.rests_on_votes else []
            place = partial(_copy_figure, workspace.folder(stage), folder)
            show = _findings_first if section.findings_first else render
            return section.title, show([*notice, *section.blocks], place)

        citation = f"To cite this version:\n\n```bibtex\n{self.bibtex}\n```"
        parts = [
            ("Loading", self._loading()),
            *map(part, (contents, credit)),
            *(
                part(section, stage)
                for stage in _UPSTREAM
                for section in read_report(workspace.folder(stage), public=True)
            ),
            *map(part, (privacy, checks)),
            ("Limits", _joined(self.prose.limits, render([Bullets(self.limits)]))),
            ("Citation", _joined(self.prose.citation, citation)),
        ]
        return _joined(
            f"# {self.prose.title or escape(self.manifest.name)}",
            render([Notice("warn", text) for text in self.warnings]),
            " · ".join(f"[{escape(title)}](#{_anchor(title)})" for title, _ in parts),
            self.prose.body,
            *(f"## {escape(title)}\n\n{body}" for title, body in parts),
        )

    def _loading(self) -> str:
        manifest, repo = self.manifest, self.settings.repo
        place = json.dumps(repo or "path/to/this/folder")
        revision = f', revision="{manifest.version}"' if repo else ""
        code = ["import datasets", "", f"dataset = datasets.load_dataset({place}{revision})"]
        if manifest.votes:
            code.append(f'votes = datasets.load_dataset({place}, "votes"{revision})')
        lines = [
            f"Version {manifest.version}, released on {manifest.date} under {manifest.license}. "
            "CHANGELOG.md lists the changes, results.json holds the scores, and manifest.json "
            "the checksums and the recipe.",
            "```python\n" + "\n".join(code) + "\n```",
        ]
        if any(source.share == "ids" and source.released for source in self.summary.sources):
            lines += [
                "X's terms allow sharing ids only. Fetch the text with Mavuno, from a dump of "
                "your own or, with `--budget` in place of `--dump`, from X's paid API:",
                "```sh\nmavuno hydrate path/to/this/folder --dump posts.jsonl --output text\n```",
            ]
        return _joined(*lines)


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))


def _findings_first(blocks: Sequence[Block], place: Callable[[str], str]) -> str:
    """Findings and one figure. The other figures are folded, and long tables by task."""
    further = [block for block in blocks if isinstance(block, Figure)][1:]
    blocks = [block for block in blocks if block not in further]
    headings = {n: block.text for n, block in enumerate(blocks) if isinstance(block, Heading)}
    parts = [render(blocks, place)]
    if headings and len(parts[0]) > _LONG_SECTION:
        notices = [block for block in blocks[min(headings) :] if isinstance(block, Notice)]
        parts = [render([*blocks[: min(headings)], *notices], place)]
        for start, end in pairwise([*headings, len(blocks)]):
            tables = [block for block in blocks[start + 1 : end] if block not in notices]
            parts.append(fold(f"Tables for {headings[start]}", render(tables, place)))
    return _joined(*parts, fold("More figures", render(further, place)) if further else "")


def _anchor(title: str) -> str:
    return re.sub(r"[^\w-]", "", title.lower().replace(" ", "-"))


def _latex(text: str) -> str:
    plain = " ".join(re.sub(r"[\\{}`]", " ", text).split())
    return re.sub(r"[&%$#_]", r"\\\g<0>", plain)


def _copy_figure(stage: Path, release: Path, figure: str) -> str:
    name = "figures/" + re.sub(r"[^A-Za-z0-9._-]", "-", Path(figure).name).replace("..", "-")
    (release / "figures").mkdir(exist_ok=True)
    shutil.copyfile(stage / figure, release / name)
    return name
