"""The dataset card, which is short, and REPORT.md, which has everything else."""

import json
import re
import shutil
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from mavuno.recipe import Recipe
from mavuno.release import card_sections
from mavuno.release.card_facts import CardFacts
from mavuno.release.manifest import Manifest
from mavuno.release.prose import Prose
from mavuno.release.report import sections as release_sections
from mavuno.release.summary import ReleaseSummary
from mavuno.review.latex import write_tables
from mavuno.review.markdown import escape, render
from mavuno.runtime.blocks import Block, Bullets, Notice, Section, read_report, stand_in_notice
from mavuno.runtime.handover import CARD_FOLDER, Labelled
from mavuno.runtime.workspace import Workspace

REPORT_FILE = "REPORT.md"
MOST_WORDS = 2_000

_UPSTREAM = ("collect", "curate", "label", "train", "evaluate")
_LABEL_WORDS = 400  # of questions, guidelines and meanings
_ABUSIVE_SHARE = 0.01
_LABEL_LIMITS = {
    "llm": "come from an LLM, so scores measure agreement with it and not accuracy",
    "unstated": "are of unstated origin, so scores measure agreement with them and not accuracy",
    "survey": "are scores from closed questions, not judgements of the text",
}


@dataclass(frozen=True)
class Card:
    recipe: Recipe
    manifest: Manifest
    prose: Prose
    summary: ReleaseSummary
    labelled: Labelled
    facts: CardFacts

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
    def content_warning(self) -> str:
        if (given := self.recipe.release.content_warning) is not None:
            return given
        counts = self.summary.classes
        signs = [
            f"{rows:,} rows are labelled “{label}” in {task.name}"
            for task in self.labelled.tasks
            for label in task.harmful_labels
            if (rows := sum(counts.get(task.name, {}).get(label, {}).values()))
        ]
        if self.facts.abusive_share >= _ABUSIVE_SHARE:
            signs.append(f"{self.facts.abusive_share:.0%} of the texts hold an insult or obscenity")
        return f"Some of the content is abusive or upsetting: {'; '.join(signs)}." * bool(signs)

    @property
    def limits(self) -> list[str]:
        """Those that follow from the run."""
        limits = []
        for truth, consequence in _LABEL_LIMITS.items():
            if names := [task.name for task in self.labelled.tasks if task.truth == truth]:
                tasks = f"the task{'s' * (len(names) > 1)} {', '.join(names)}"
                limits.append(f"The labels of {tasks} {consequence}.")
        if self.labelled.tasks and self._shares("ids"):
            limits.append(
                "Baselines were measured on every post's text. Posts get deleted, so a hydrated "
                "copy will be smaller, and its scores may differ."
            )
        if self.labelled.tasks and self.facts.people is None:
            limits.append(
                "Not every row has a known author. Such a text counts as one person, and its "
                "writer may also be in another split."
            )
        weighted = any(source.survey and source.survey.weight for source in self.recipe.sources)
        limits.append(
            "Only the shares use the survey's weights. Counts and scores are unweighted."
            if weighted
            else "The rows are not weighted to represent any population."
        )
        return limits

    @property
    def bibtex(self) -> str:
        manifest, settings = self.manifest, self.recipe.release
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

    def markdown(self, workspace: Workspace) -> str:
        """Everything under the YAML, in the order of a stranger's questions."""
        recipe, summary, facts, prose = self.recipe, self.summary, self.facts, self.prose
        labels = card_sections.label_blocks(recipe, self.labelled, summary, _LABEL_WORDS)
        columns = list(card_sections.column_blocks(summary))
        findings = read_report(workspace.folder("evaluate") / CARD_FOLDER, public=True)
        citation = f"To cite this version:\n\n```bibtex\n{self.bibtex}\n```"
        notices = filter(None, [*self.warnings, self.content_warning])
        return _joined(
            f"# {prose.title or escape(self.manifest.name)}",
            render([Notice("warn", text) for text in notices]),
            prose.lead,
            f"{escape(card_sections.size_sentence(summary, facts))} The full tables, figures and "
            f"checks are in {self._link(REPORT_FILE)}.",
            _part("Examples", card_sections.example_blocks(facts)),
            f"## Loading\n\n{self._loading()}",
            _part(
                "Labels", self._with_notice(Section("Labels", list(labels), rests_on_votes=True))
            ),
            *(_part(section.title, self._with_notice(section)) for section in findings),
            prose.sections,
            _part("The sample", card_sections.sample_blocks(facts)),
            _part("Columns", self._with_notice(Section("", columns, rests_on_votes=True))),
            _part("Sources and terms", card_sections.source_blocks(summary, facts)),
            _part("Privacy", card_sections.privacy_blocks(recipe, summary)),
            _joined("## Limits", f"{prose.limits}\n{render([Bullets(self.limits)])}".strip()),
            _joined("## Citation", prose.citation, citation),
        )

    def report(self, workspace: Workspace, folder: Path) -> str:
        """Every stage's public report. Its figures and tables are written into `folder` too."""
        contents, credit, *last = release_sections(self.summary, public=True)
        guidelines = list(card_sections.label_blocks(self.recipe, self.labelled, self.summary))
        sample = Section("The sample", list(card_sections.sample_blocks(self.facts)))
        first = [contents, sample, Section("Questions and guidelines", guidelines), credit]
        parts = [
            *(("release", section) for section in first),
            *(
                (s, part)
                for s in _UPSTREAM
                for part in read_report(workspace.folder(s), public=True)
            ),
            *(("release", section) for section in last),
        ]
        parts = [(stage, section) for stage, section in parts if section.blocks]
        write_tables([section for _, section in parts], folder / "tables")
        for table in (workspace.folder("evaluate") / CARD_FOLDER).glob("*.csv"):
            shutil.copyfile(table, folder / "tables" / table.name)
        return _joined(
            f"# {self.prose.title or escape(self.manifest.name)}: the full report",
            render([Notice("warn", text) for text in self.warnings]),
            f"This goes with {self._link('README.md')}. Each figure is also a PDF and an SVG in "
            "figures/, and each table is LaTeX in tables/.",
            " · ".join(f"[{escape(part.title)}](#{_anchor(part.title)})" for _, part in parts),
            *(
                f"## {escape(section.title)}\n\n{render(self._with_notice(section), place)}"
                for stage, section in parts
                for place in [partial(_copy_figure, workspace.folder(stage), folder)]
            ),
        )

    def _with_notice(self, section: Section) -> list[Block]:
        """A reader who jumps to one section must not take made-up votes for people's."""
        synthetic = self.labelled.synthetic if section.rests_on_votes else []
        return [*([stand_in_notice(synthetic)] if synthetic else []), *section.blocks]

    def _shares(self, form: str) -> bool:
        return any(source.share == form and source.released for source in self.summary.sources)

    def _link(self, file: str) -> str:
        """The Hub does not resolve a relative link on a dataset's front page."""
        repo, version = self.recipe.release.repo, self.manifest.version
        folder = f"https://huggingface.co/datasets/{repo}/blob/{version}/" if repo else ""
        return f"[{file}]({folder}{file})"

    def _loading(self) -> str:
        manifest, settings = self.manifest, self.recipe.release
        place = json.dumps(settings.repo or "path/to/this/folder")
        revision = f', revision="{manifest.version}"' if settings.repo else ""
        code = ["import datasets", "", f"dataset = datasets.load_dataset({place}{revision})"]
        if manifest.votes:
            code.append(f'votes = datasets.load_dataset({place}, "votes"{revision})  # each vote')
        licence = manifest.license
        if licence == "other":
            licence = f"{escape(settings.license_name or licence)} (see {self._link('LICENSE')})"
        lines = [
            "```python\n" + "\n".join(code) + "\n```",
            f"This is version {manifest.version} of {manifest.date}. Its licence is {licence}.",
        ]
        if self._shares("ids"):
            lines += [
                "Posts that are shared as ids have no text here. Fetch it with Mavuno, from a dump "
                "of your own or, with `--budget` in place of `--dump`, from X's paid API:",
                "```sh\nmavuno hydrate path/to/this/folder --dump posts.jsonl --output hydrated"
                "\n```",
            ]
        return _joined(*lines)


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))


def _part(title: str, blocks: Iterable[Block]) -> str:
    body = render(list(blocks))
    return body and f"## {escape(title)}\n\n{body}"


def _anchor(title: str) -> str:
    return re.sub(r"[^\w-]", "", title.lower().replace(" ", "-"))


def _latex(text: str) -> str:
    plain = " ".join(re.sub(r"[\\{}`]", " ", text).split())
    return re.sub(r"[&%$#_]", r"\\\g<0>", plain)


def _copy_figure(stage: Path, release: Path, figure: str) -> str:
    (release / "figures").mkdir(exist_ok=True)
    for file in (stage / figure).parent.glob(f"{Path(figure).stem}.*"):
        shutil.copyfile(file, release / "figures" / file.name)
    return f"figures/{Path(figure).name}"
