"""Obscenities and slurs in English, Swahili and Sheng: enough to warn by, and not to label by."""

ABUSIVE = (
    r"(?i-u)\b(?:\w*fuck\w*|(?:bull)?shit\w*|bitch\w*|asshole\w*|bastards?|cunts?|whores?|sluts?"
    r"|pussy|dickheads?|nigg[ae]\w*|fagg?ots?|retard\w*|idiots?|stupid|morons?|imbeciles?|scum"
    r"|malaya|(?:m|wa|u|ma|ki)(?:jinga|shenzi|pumbavu|senge)|pumbavu|shenzi|(?:ma)?fala|umbwa"
    r"|kuma|kumamako|kumamake|matako|mkundu|mboro|(?:ku)?tomb(?:a|wa|ana)|shoga|mashoga"
    r"|madoadoa|kwekwe|kihii|ihii|kafiri|makafiri)\b"
)
