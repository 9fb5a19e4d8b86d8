"""The platforms that posts come from."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Platform:
    name: str  # as the `platform` column and recipe key have it
    title: str
    noun: str  # what it calls its texts
    terms: str  # for the card: what its terms mean for someone who reuses the data
    handle: str | None = None  # a whole mention of an account, as a regular expression
    share: Literal["text", "ids"] = "text"  # what is released unless the recipe says otherwise
    private: bool = False  # its writers did not write for the public, so they must consent


_PUBLIC = "The texts remain their writers', and {}'s terms of service apply to their use."
_CHAT = "These are private messages, which may be shared only with their writers' consent."
_DOTTED = r"@[\w.]*\w"
_TAGGED = "@(?:\u2068[^\u2069]*\u2069|[0-9]+)"  # a name between invisible marks, or a number

_TABLE = (
    Platform(
        "x", "X", "posts",
        "X's terms allow post ids to be shared, and restrict the sharing of their text.",
        handle=r"@\w+", share="ids",
    ),
    Platform("youtube", "YouTube", "comments", _PUBLIC.format("YouTube"), r"@[\w.·-]*\w"),
    Platform("tiktok", "TikTok", "posts and comments", _PUBLIC.format("TikTok"), _DOTTED),
    Platform("instagram", "Instagram", "posts and comments", _PUBLIC.format("Meta"), _DOTTED),
    Platform("facebook", "Facebook", "posts and comments", _PUBLIC.format("Meta"), _DOTTED),
    Platform("reddit", "Reddit", "posts and comments", _PUBLIC.format("Reddit"), r"/?\bu/[\w-]+"),
    Platform("bluesky", "Bluesky", "posts", _PUBLIC.format("Bluesky"), r"@[\w.-]*\w"),
    Platform("google_play", "Google Play", "reviews", _PUBLIC.format("Google")),
    Platform("app_store", "the App Store", "reviews", _PUBLIC.format("Apple")),
    Platform("whatsapp", "WhatsApp", "messages", _CHAT, _TAGGED, private=True),
    Platform("telegram", "Telegram", "messages", _CHAT, r"@\w+", private=True),
    Platform("sms", "SMS", "messages", _CHAT, private=True),
)  # fmt: skip
PLATFORMS = {platform.name: platform for platform in _TABLE}
