"""The curate stage's report: the funnel, a section for each step, then what the rows hold."""

from mavuno.curate import blocks
from mavuno.curate.steps import STEPS
from mavuno.curate.summary import CurateSummary
from mavuno.runtime.blocks import Section


def sections(summary: CurateSummary, *, public: bool) -> list[Section]:
    if public:
        parts = {"Funnel": blocks.funnel_blocks(summary)}
    else:
        parts = {"Removed and flagged rows": blocks.rows_blocks(summary)}
        parts |= {step.title: step.report(summary) for step in STEPS if step.report}
        parts["Votes"] = blocks.votes_blocks(summary)
        parts["Demographics"] = blocks.demographics_blocks(summary)
    parts |= {
        "Languages": blocks.languages_blocks(summary, public),
        "Taxonomy": blocks.taxonomy_blocks(summary, public),
        "Personal data": blocks.personal_data_blocks(summary, public),
        "Whose text was removed": blocks.effects_blocks(summary, public),
    }
    listed = ((title, list(part)) for title, part in parts.items())
    return [Section(title, part) for title, part in listed if part]
