"""Tribe write-ins, their language families, and refusals to answer a demographic question."""

import re
import unicodedata
from difflib import get_close_matches
from functools import lru_cache

OTHER = "Other"

# Sub-groups count under the group that the census lists them in. Prefixed forms (Mkamba,
# Abaluhya, Kimeru) are derived, so only irregular ones are written out.
_SPELLINGS: dict[str | None, dict[str, str]] = {
    "Bantu": {
        "Kikuyu": "gikuyu kyuk okuyu",
        "Luhya": "luyia luyha luhyia luya baluhya bukusu maragoli logoli wanga banyore nyore "
        "marachi samia kabras kabarasi tiriki isukha idakho kisa marama tachoni nyala khayo tsotso",
        "Kamba": "kao",
        "Kisii": "gusii",
        "Meru": "miiru imenti tigania igembe chuka mwimbi muthambi igoji",
        "Tharaka": "",
        "Embu": "",
        "Mbeere": "mbere",
        "Mijikenda": "giriama giryama digo duruma chonyi rabai ribe kauma jibana kambe",
        "Taita": "dawida dabida sagalla",
        "Taveta": "tuweta",
        "Kuria": "",
        "Pokomo": "",
        "Suba": "",
        "Swahili": "",
        "Bajuni": "bajun",
        "Segeju": "",
        "Makonde": "",
    },
    "Nilotic": {
        "Luo": "jaluo joluo dholuo nyarluo",
        "Kalenjin": "kale kipsigis nandi keiyo elgeyo marakwet tugen sabaot pokot terik sengwer "
        "cherangany ogiek endorois lembus",
        "Maasai": "masai masaai maa",
        "Turkana": "",
        "Samburu": "",
        "Teso": "iteso ateso",
        "Ilchamus": "njemps chamus",
        "Nubi": "nubian",
    },
    "Cushitic": {
        "Somali": "ogaden degodia ajuran garre murule",
        "Borana": "boran oromo",
        "Gabra": "gabbra",
        "Rendille": "rendile",
        "Orma": "",
        "Burji": "",
        "Sakuye": "",
        "Aweer": "boni",
        "Waata": "watha",
        "Daasanach": "dasenach merille",
        "El Molo": "",
    },
    None: {
        "Arab": "arabu arabic",
        "Asian": "indian hindi",
        "European": "zungu white",
    },
}
_FAMILY = {tribe: family for family, tribes in _SPELLINGS.items() for tribe in tribes}
_PREFIXES = ("", "m", "mu", "mw", "wa", "ki", "a", "aba", "ba", "omu", "omo", "eke", "lu")
_TRIBE = {
    prefix + spelling: tribe
    for prefix in reversed(_PREFIXES)  # a bare spelling wins over a derived one
    for tribes in _SPELLINGS.values()
    for tribe, spellings in tribes.items()
    for spelling in (tribe.lower().replace(" ", ""), *spellings.split())
}

_REFUSAL = re.compile(
    r"\b(?:(?:prefer\w*|choose|chose|rather|wish) not|(?:do not|don ?t|not|can ?not|can t|won ?t) "
    r"(?:want|wish|know|sure|say|tell|answer\w*|disclos\w+|stated|specified|applicable|willing"
    r"|comfortable)|refus\w+|declin\w+|no (?:answer|response|comment)|none of your|undisclosed"
    r"|sitaki|sipendi|sipendelei|singependa|nisingependa|sijui|siwezi|sisemi|sitasema|sitajibu"
    r"|sina (?:uhakika|jibu)|(?:na|nime|ame)kataa|kuto(?:ku)?(?:jibu|sema|taja)|nisi(?:jibu|seme)"
    r"|hakuna jibu|haihusiki)\b"
    r"|^(?:|n ?a|dk|idk|nan|null|unknown|unsure|missing|skip|skipped|private|confidential"
    r"|(?:ni )?siri(?: yangu)?)$"
)
# These answer other questions, so they are no refusals, but they name no tribe either.
_NO_TRIBE = re.compile(
    r"yes|no|none|nil|ok|okay|nd?i[yv]?y?o|hapana|la|sawa|hakuna|sina(?: kabila)?|[\d ]+"
    r"|kenyan?|mkenya|african|mwafrika|human|binadamu"
)


def is_refusal(value: str | None) -> bool:
    """Whether an answer to any demographic question is blank, a refusal or "don't know"."""
    return value is None or _REFUSAL.search(_fold(value)) is not None


@lru_cache(maxsize=4096)
def canonical_tribe(value: str | None) -> str | None:
    """The tribe that an answer names.

    A refusal or non-answer gives None. An unknown name, or several tribes, gives "Other".
    """
    if value is None or is_refusal(value) or _NO_TRIBE.fullmatch(answer := _fold(value)):
        return None
    words = [answer.replace(" ", ""), *answer.split()]
    tribes = {_TRIBE[word] for word in _with_singulars(words) if word in _TRIBE}
    if not tribes and len(words[0]) > 4:
        tribes = {_TRIBE[typo] for typo in get_close_matches(words[0], _TRIBE, n=1, cutoff=0.86)}
    return tribes.pop() if len(tribes) == 1 else OTHER


def language_family(tribe: str | None) -> str | None:
    """Bantu, Nilotic or Cushitic, for a tribe in any spelling. None for any other answer."""
    return _FAMILY.get(canonical_tribe(tribe) or OTHER)


def _with_singulars(words: list[str]) -> list[str]:
    return [*words, *(word.removesuffix("s") for word in words)]


def _fold(value: str) -> str:
    plain = "".join(c for c in unicodedata.normalize("NFKD", value) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W_]+", plain.casefold()))
