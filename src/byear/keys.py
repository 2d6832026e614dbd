"""Musical keys by name ("F# minor") and on the Camelot wheel ("11A"). A tonic is a pitch class; C is 0."""

import re

_MAJOR = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
_MINOR = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B")
_ACCIDENTALS = {"": 0, "#": 1, "♯": 1, "sharp": 1, "b": -1, "♭": -1, "flat": -1}
_NAME = re.compile(r"([a-g])[ -]?(#|♯|sharp|b|♭|flat|)[ :-]?(major|maj|minor|min|m|)", re.IGNORECASE)
_WHEEL = re.compile(r"(0?[1-9]|1[0-2]) ?([abdm])", re.IGNORECASE)


def key_name(tonic: int, *, minor: bool) -> str:
    """The one spelling that byear gives a key."""
    return f"{_MINOR[tonic % 12]} minor" if minor else f"{_MAJOR[tonic % 12]} major"


def parse_key(text: str) -> str:
    """The `key_name` of a name ("Gbm", "f sharp minor"), Camelot code ("11A") or Open Key ("4m"); else ""."""
    if found := _NAME.fullmatch(text.strip()):
        letter, accidental, mode = found.groups()
        tonic = _MAJOR.index(letter.upper()) + _ACCIDENTALS[accidental.lower()]
        return key_name(tonic, minor=mode == "m" or mode.lower().startswith("min"))
    if found := _WHEEL.fullmatch(text.strip()):
        letter = found[2].lower()
        fifths = int(found[1]) - (8 if letter in "ab" else 1)  # above C major or A minor
        return key_name(7 * fifths + (9 if letter in "am" else 0), minor=letter in "am")
    return ""


def camelot(name: str) -> tuple[int, str]:
    """The hour, from 1 to 12, and the letter of a `key_name`: "A" is minor and "B" major."""
    note, mode = name.split()
    relative_major = _MINOR.index(note) + 3 if mode == "minor" else _MAJOR.index(note)
    return (7 * relative_major + 7) % 12 + 1, "A" if mode == "minor" else "B"


def camelot_code(name: str) -> str:
    """The same as it is written: "11A"."""
    return "{}{}".format(*camelot(name))
