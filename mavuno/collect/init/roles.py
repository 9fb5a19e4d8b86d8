"""Gives every column of a file a role, from all of its rows."""

from collections.abc import Sequence
from pathlib import Path

from mavuno.collect.consent import asks_consent
from mavuno.collect.exports import KNOWN_HEADERS, USUAL_ROLES, usual_column
from mavuno.collect.init.post_roles import propose_posts
from mavuno.collect.init.proposal import Proposal
from mavuno.collect.init.survey_roles import demographics, propose_survey
from mavuno.errors import InputError
from mavuno.io.files.headers import first_column
from mavuno.io.files.judge import Judgement, ReadOptions, judge
from mavuno.io.files.posts import data_files
from mavuno.io.files.streams import format_of
from mavuno.io.files.tables import stream_rows

# Columns that only a survey tool writes.
_SURVEY_HEADERS = (
    *("respondent_id", "respondent", "response_id", "participant_id", "resp_no", "recorded_date"),
    *("_submission_time", "submission_date", "instance_id", "meta_instance_id", "X_uuid"),
)


def _is_survey(judgement: Judgement) -> bool:
    if judgement.declared:
        return False
    rows = next(stream_rows(judgement.path, None, KNOWN_HEADERS, judgement.reading.encoding))
    headers, has_text = rows.cells.columns, "text" in judgement.fields
    if first_column(headers, _SURVEY_HEADERS) or {"_uuid", "KEY"} & set(headers):
        return True
    if judgement.platform:
        return False
    if any(asks_consent(header, rows.wording.get(header, "")) for header in headers):
        return True
    questions = sum("?" in header or header.count(" ") >= 5 for header in headers)
    signs = (
        format_of(judgement.path) in ("spss", "stata"),
        usual_column(headers, USUAL_ROLES["duration"]),
        demographics(headers, rows.wording),
        questions,
    )
    return questions > 1 or (not has_text and any(signs))


def propose(pattern: Path, text_column: str | None = None, encoding: str | None = None) -> Proposal:
    """The roles of the columns of a file, or of all the files of a folder or glob."""
    files: Sequence[Path] = data_files(pattern)
    if _is_survey(judge(files[0], ReadOptions(encoding=encoding))):
        proposal = propose_survey(files, text_column, encoding)
    else:
        proposal = propose_posts(files, text_column, encoding)
    if not proposal.rows:
        raise InputError(
            f"{pattern} has no rows that can be read. Check that it is the right file."
        )
    proposal.source |= {"encoding": encoding} if encoding else {}
    return proposal
