"""What a column's header, or the question behind it, says that the column holds."""

import re
from functools import lru_cache
from typing import Literal

PrivateKind = Literal["name", "contact", "place", "time", "note", "profile"]

_MOST_WORDS_IN_A_NAME = 5  # a longer header is a question, in which one word proves little

_PERSON = (
    r"(?:resp\w*|participant|interviewee|enum\w*|interviewer|supervisor|head|hhh?|household|child"
    r"|spouse|wife|husband|partner|father|mother|parent|guardian|caregiver|member|kin|neighbou?r"
    r"|farmer|patient|client|customer|student|teacher|beneficiary|owner|person|contact|recipient"
    r"|sender|author|user|reviewer|commenter|profile|account|channel)"
)
_FIELD_STAFF = r"(?:enum\w*|interviewer|supervisor|surveyor|field ?(?:officer|worker)|fo|mhojaji)"
_REMARK = r"(?:comments?|notes?|remarks?|obs\w*|maoni)"

# These settle a header of any length.
_PHRASES: dict[PrivateKind, str] = {
    "note": rf"{_FIELD_STAFF}(?: \w+){{0,2}} {_REMARK}|{_REMARK}(?: \w+){{0,2}} {_FIELD_STAFF}"
    r"|(?:field|interview|call|internal|office|admin) (?:notes?|remarks?|obs\w*)"
    r"|unsuccessful call|do not read",
    "place": r"directions? to|landmarks?|(?:home|postal|physical|street|your) address"
    r"|where (?:do|does|did) (?:you|\w+ \w+) (?:\w+ )?(?:live|stay|reside)|place of residence"
    r"|(?:find|reach|locate|get to) (?:your|the|this) (?:home\w*|house\w*|compound|dwelling)"
    r"|name of (?:\w+ )?(?:village|estate|street)|(?:which|what) (?:village|estate|street)"
    r"|unaishi wapi|unakoishi|maelekezo ya",
    "name": rf"(?:your|full|first|last|middle|given|family|other|nick) names?|jina (?:la\w*|kamili)"
    rf"|{_PERSON} (?:s )?names?|names? (?:of )?(?:\w+ ){{0,2}}{_PERSON}s?|next of kin"
    r"|who (?:else )?(?:lives?|stays?)|who do you live with|emergency contact",
    "contact": r"(?:tele)?phone (?:number|num|no)|mobile (?:number|no)|e ?mail address"
    r"|your (?:e ?mail|contacts?|whatsapp)|contact (?:details|number|information)"
    r"|nambari ya simu|namba ya simu|national id|id (?:no|number)|ip address",
    "profile": rf"{_PERSON} (?:description|desc|bio|signature)|date of birth"
    r"|your (?:occupation|job title|employer|organi[sz]ation|institution|affiliation)",
}
# These settle a short header, unless it also asks for an opinion.
_WORDS: dict[PrivateKind, str] = {
    "note": r"^(?:\w+ )?(?:notes?|remarks?|observations?)$",
    "contact": r"\w*phone\w*|msisdn|simu|tel|mobile|e ?mail|contacts?|imei|device ?id|sim ?id"
    r"|subscriber ?id|ip|gps|geo ?point|geolocation",
    "place": r"address|village|estate|street|homestead|residence|sub ?location|ward|kijiji|mtaa"
    r"|plot|neighbou?rhood|anwani|directions?",
    "name": r"^names?$|(?:sur|user|nick|screen|display|full|first|last) ?name|[fl]name|majina|jina"
    rf"|mhojiwa|handle|(?:submitted|collected|created) by|author full|household head|^{_PERSON}$",
    "time": r"time ?stamp|(?:start|end|submission|date) ?time|^(?:start|end|utc)$"
    r"|(?:start|end|recorded|submission) date|(?:created|posted|published) at",
    "profile": r"bio|biography|signature|dob|birth ?date|occupation|employer|affiliation",
}
_OPEN = re.compile(
    r"\b(?:why|explain|describe|elaborate|reasons?|suggest\w*|recommend\w*|improve\w*|opinions?"
    r"|thoughts?|feedback|concerns?|challenges?|problems?|complaints?|comments?|own words"
    r"|tell us|eleza|fafanua|kwa ?nini|sababu|maoni|changamoto|shida|tatizo|pendekez\w+)\b"
)


@lru_cache(maxsize=1 << 14)
def header_words(header: str) -> str:
    """`RespName_2` as `resp name 2`."""
    plain = re.sub(r"<[^<>]*>", " ", header)
    spaced = re.sub(r"([a-z])([A-Z0-9])|([A-Z])([A-Z][a-z])", r"\1\3 \2\4", plain)
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def without_numbering(header: str) -> str:
    """A header's words after any question number or group: `D2-Gender`, `profile/age`."""
    own = header if " " in header else header.rpartition("/")[2]
    return re.sub(r"^(?:[a-z]{0,4} ?[0-9]+[a-z]? )+", "", header_words(own))


def asks_openly(*headers: str) -> bool:
    """Whether the words ask for a reason, an account or an opinion."""
    return any(_OPEN.search(header_words(header)) for header in headers)


def private_kind(*headers: str) -> PrivateKind | None:
    """The kind of personal detail that a header or its question's wording names, if any."""
    for header in filter(None, headers):
        # What follows the question is instruction, such as "Do not give your name".
        asked = header_words(re.split(r"\?|(?<=\w{4})\. ", header, maxsplit=1)[0])
        for kind, phrase in _PHRASES.items():
            is_about_it = kind in ("name", "contact", "profile") and asks_openly(asked)
            if not is_about_it and re.search(rf"\b(?:{phrase})\b", asked):
                return kind
        short = without_numbering(header)
        if len(short.split()) <= _MOST_WORDS_IN_A_NAME and "?" not in header:
            for kind, words in _WORDS.items():
                if re.search(rf"\b(?:{words})\b", short) and not asks_openly(*headers):
                    return kind
    return None
