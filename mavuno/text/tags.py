"""The codes of languages and word tags. Arrays hold a code as its place in these tuples."""

KENYAN = ("sw", "en", "ki", "luo", "kam", "kln", "luy", "dav", "so")
LANGUAGES = (*KENYAN, "id", "other", "und")
TAGS = (*KENYAN, "id", "other", "sheng", "mixed", "neutral")
# The groups that splits are balanced on and the audit compares, by a text's language or flag.
LANGUAGE_GROUPS = {
    "en": "English", "sw": "Swahili", "code_switched": "code-switched", "sheng": "Sheng",
    "other": "other",
}  # fmt: skip

SWAHILI, ENGLISH = TAGS.index("sw"), TAGS.index("en")
OTHER, UNDETERMINED = LANGUAGES.index("other"), LANGUAGES.index("und")
SHENG, MIXED, NEUTRAL = TAGS.index("sheng"), TAGS.index("mixed"), TAGS.index("neutral")
