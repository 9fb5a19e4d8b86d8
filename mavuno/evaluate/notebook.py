"""The evaluation's tables and figures, as a notebook gets them."""

from base64 import b64encode
from dataclasses import dataclass
from html import escape
from pathlib import Path

import pandas as pd

from mavuno.evaluate.summary import EvaluateSummary
from mavuno.runtime.tables import read_shard
from mavuno.runtime.workspace import Workspace


def tidy(workspace: Workspace, name: str) -> pd.DataFrame:
    return read_shard(workspace.folder("evaluate") / f"{name}.parquet").to_pandas()


@dataclass(frozen=True)
class FigureFiles:
    """One figure in its three formats. It displays itself in a notebook."""

    caption: str
    png: Path
    pdf: Path
    svg: Path

    def _repr_html_(self) -> str:
        image, caption = b64encode(self.png.read_bytes()).decode(), escape(self.caption)
        return f'<img src="data:image/png;base64,{image}" alt="" width="480"><p>{caption}</p>'


class Gallery(dict[str, FigureFiles]):
    """The figures by name. In a notebook it displays them all."""

    def _repr_html_(self) -> str:
        return "".join(f"<h4>{name}</h4>{own._repr_html_()}" for name, own in self.items())


def gallery(workspace: Workspace) -> Gallery:
    folder = workspace.folder("evaluate") / "figures"
    return Gallery(
        (
            own.name,
            FigureFiles(own.caption, *(folder / f"{own.name}.{x}" for x in ("png", "pdf", "svg"))),
        )
        for own in workspace.summary("evaluate", EvaluateSummary).figures
    )
