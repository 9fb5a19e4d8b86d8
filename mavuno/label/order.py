"""What the maintainer asks of the next batch."""

from collections.abc import Sequence
from dataclasses import dataclass

from mavuno.errors import InputError, did_you_mean

SEARCHES = ("uncertain", "llm-disagreements", "rare", "words", "errors")
PICKS = ("random", "disagreements", "uncoded", *SEARCHES)
_USUAL_CONTROL = 0.1


@dataclass(frozen=True)
class Order:
    annotators: Sequence[str] = ()
    pick: str = "random"
    size: int = 200
    overlap: float = 0.2
    tasks: Sequence[str] = ()
    label_studio: bool = False
    labels: Sequence[str] = ()  # the classes that `rare` seeks
    words: Sequence[str] = ()
    per_author: int = 5
    control: float | None = None

    def __post_init__(self) -> None:
        for name in ("annotators", "tasks", "labels", "words"):
            if isinstance(given := getattr(self, name), str):
                raise InputError(f"`{name}` takes a list, such as [{given!r}].")
        if self.pick not in PICKS:
            raise InputError(f"There is no pick {self.pick!r}. {did_you_mean(self.pick, PICKS)}")
        if bool(self.words) != (self.pick == "words"):
            raise InputError("`--pick words` and `--words FILE`, with a word or more, go together.")
        if self.labels and self.pick != "rare":
            raise InputError("`--label` names the classes that `--pick rare` seeks.")

    @property
    def control_share(self) -> float:
        """Uncertain rows are for training, not for finding anything, so they need no control."""
        usual = 0 if self.pick == "uncertain" else _USUAL_CONTROL
        return usual if self.control is None else self.control
