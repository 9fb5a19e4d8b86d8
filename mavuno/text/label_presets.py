"""Ready-made tasks. The nine emotions are RideKE's (Etori and Gini, 2024)."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Preset:
    guidelines: str
    labels: dict[str, tuple[str, str]]  # each label's meaning, and its aliases between commas

    @property
    def aliases(self) -> dict[str, str]:
        return {
            alias: label
            for label, (_, aliases) in self.labels.items()
            for alias in aliases.split(", ")
        }


_READING = (
    " Posts may mix English, Swahili and Sheng, and no language is ruder or kinder than another."
    " Read emoji and hashtags as part of the post. Label sarcasm by what the writer means."
    " Placeholders such as @user and <phone> hide personal details and carry no feeling."
)

PRESETS = {
    "sentiment": Preset(
        "Choose the writer's overall attitude, not your own view of the subject. Where a post "
        "both praises and complains, choose the side that it stresses or ends on." + _READING,
        {
            "negative": ("complains, blames, mocks or is disappointed", "neg, hasi"),
            "neutral": ("states or asks something without taking a side", "neu, wastani"),
            "positive": ("praises, thanks, recommends or is pleased", "pos, chanya"),
        },
    ),
    "emotion": Preset(
        "Choose the emotion that the writer shows most strongly, not the one that you feel on "
        "reading. Choose neutral only when no other emotion shows." + _READING,
        {
            "anger": ("attacks or blames someone; outrage or insult", "angry, hasira"),
            "empathy": ("feels for someone else's trouble", "empathetic, sympathy, huruma"),
            "fear": (
                "feels unsafe, or worries about what may happen",
                "afraid, scared, hofu, woga",
            ),
            "frustration": ("is worn down by delay or failure, without attacking", "frustrated"),
            "happy": ("is pleased, amused or satisfied", "happiness, joy, furaha"),
            "love": ("shows affection, loyalty or admiration", "loving, upendo, mapenzi"),
            "neutral": ("shows no clear emotion", "no emotion, wastani"),
            "sadness": ("feels loss, hurt or regret", "sad, huzuni"),
            "surprise": ("did not expect something, good or bad", "surprised, suprise, mshangao"),
        },
    ),
}
