"""Twelve tunes that are out of copyright, with chords.

A score is a small part of ABC notation. `C` is middle C, `c` an octave up and `C,` an octave down; `^`
sharpens one note and `z` is a rest. A number is a length in half beats. A chord stands in quotes.
"""

import re
from dataclasses import dataclass

_TOKEN = re.compile(
    r'"(?P<root>[A-G])(?P<minor>m?)"|(?P<sharp>\^?)(?P<note>[A-Ga-gz])(?P<low>,?)(?P<n>[\d.]*)'
)
_STEPS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}


@dataclass(frozen=True)
class Tune:
    """A melody with its chords, and how the demo plays it."""

    title: str
    composer: str
    beats_per_bar: int
    beats_per_minute: float
    transpose: int
    """Semitones from the score to the recording."""
    score: str


@dataclass(frozen=True)
class Score:
    """A tune in beats and semitones, in the key of its recording."""

    notes: list[tuple[float, float, int]]
    """The start, length and pitch of each note."""
    chords: list[tuple[int, int, int]]
    """The triad that sounds on each beat, root first, in the octave below middle C."""


def read_score(tune: Tune) -> Score:
    """Parse the tune's notation."""
    notes: list[tuple[float, float, int]] = []
    changes: dict[int, tuple[int, int, int]] = {}
    beat = 0.0
    for token in _TOKEN.finditer(tune.score):
        if token["root"]:
            root = 45 + (_STEPS[token["root"]] + tune.transpose - 45) % 12
            changes[round(beat)] = (root, root + (3 if token["minor"] else 4), root + 7)
            continue
        name, beats = token["note"], float(token["n"] or 1) / 2
        if name != "z":
            octave = 5 + name.islower() - len(token["low"])
            notes.append(
                (beat, beats, 12 * octave + _STEPS[name.upper()] + len(token["sharp"]) + tune.transpose)
            )
        beat += beats
    return Score(notes, [changes[max(at for at in changes if at <= b)] for b in range(round(beat))])


# fmt: off
TUNES = {
    "ode-to-joy": Tune(
        "Ode to Joy", "Ludwig van Beethoven", 4, 116, 7,
        '''"C"E2E2F2G2|"G"G2F2E2D2|"C"C2C2D2E2|"G"E3DD4|"C"E2E2F2G2|"G"G2F2E2D2|"C"C2C2D2E2|"G"D3C"C"C4|
        "G"D2D2"C"E2C2|"G"D2EF"C"E2C2|"G"D2EF"E"E2D2|"Am"C2D2"G"G,4|
        "C"E2E2F2G2|"G"G2F2E2D2|"C"C2C2D2E2|"G"D3C"C"C4'''),
    "amazing-grace": Tune(
        "Amazing Grace", "Traditional", 3, 92, 8,
        '''"C"z4G,2|C4EC|E4D2|"F"C4A,2|"C"G,4G,2|C4EC|"Am"E4D2|"G"G6|z4E2|
        "C"G3EGE|C4G,2|"F"A,3CCA,|"C"G,4G,2|"Am"C4EC|"G"E4D2|"C"C6'''),
    "greensleeves": Tune(
        "Greensleeves", "Traditional", 3, 143, -2,
        '''"Am"z4A2|c4d2|e3fe2|"G"d4B2|G3AB2|"F"c4A2|A3^GA2|"E"B4^G2|E4A2|
        "Am"c4d2|e3fe2|"G"d4B2|G3AB2|"Am"c3BA2|"E"^G3^F^G2|"Am"A6|A6|
        "C"g6|g3^fe2|"G"d4B2|G3AB2|"F"c4A2|A3^GA2|"E"B4^G2|E6|
        "C"g6|g3^fe2|"G"d4B2|G3AB2|"Am"c3BA2|"E"^G3^F^G2|"Am"A6|A6'''),
    "lullaby": Tune(
        "Lullaby", "Johannes Brahms", 3, 88, 3,
        '''"C"z4EE|G3EE2|G4EG|c2B3A|"G"A2G2DE|F2D2DE|F4DF|BAG2B2|"C"c4CC|
        "F"c4AF|"C"G4EC|"G"F2G2A2|"C"G4CC|"F"c4AF|"C"G4EC|"G"F2E2D2|"C"C6'''),
    "silent-night": Tune(
        "Silent Night", "Franz Xaver Gruber", 3, 108, 0,
        '''"C"G3AG2|E6|G3AG2|E6|"G"d4d2|B6|"C"c4c2|G6|"F"A4A2|c3BA2|"C"G3AG2|E6|
        "F"A4A2|c3BA2|"C"G3AG2|E6|"G"d4d2|f3dB2|"C"c6|e6|c2G2E2|"G"G3FD2|"C"C6'''),
    "auld-lang-syne": Tune(
        "Auld Lang Syne", "Traditional", 4, 101, 5,
        '''"C"z6G,2|C3CC2E2|"G"D3CD2E2|"C"C3CE2G2|"F"A6A2|"C"G3EE2C2|"G"D3CD2E2|"F"C3A,A,2G,2|"C"C6A2|
        G3EE2C2|"G"D3CD2A2|"C"G3EE2G2|"F"A6c2|"C"G3EE2C2|"G"D3CD2ED|"F"C3A,A,2G,2|"C"C8'''),
    "saints": Tune(
        "When the Saints Go Marching In", "Traditional", 4, 168, 6,
        '''"C"z2C2E2F2|G8|z2C2E2F2|G8|z2C2E2F2|G4E4|C4E4|"G"D8|
        z4E2D2|"C"C6C2|E4G2G2|"F"G2F6|z4E2F2|"C"G4E4|"G"C4D4|"C"C8'''),
    "oh-susanna": Tune(
        "Oh! Susanna", "Stephen Foster", 4, 151, 2,
        '''"C"z6CD|E2G2G3A|G2E2C3D|E2E2D2C2|"G"D6CD|"C"E2G2G3A|G2E2C3D|E2E2"G"D2D2|"C"C8|
        "F"F4F4|A2A4A2|"C"G2G2E2C2|"G"D6CD|"C"E2G2G3A|G2E2C3D|E2E2"G"D2D2|"C"C8'''),
    "jingle-bells": Tune(
        "Jingle Bells", "James Lord Pierpont", 4, 159, 4,
        '''"C"E2E2E4|E2E2E4|E2G2C3D|E8|"F"F2F2F3F|"C"F2E2E2EE|"D"E2D2D2E2|"G"D4G4|
        "C"E2E2E4|E2E2E4|E2G2C3D|E8|"F"F2F2F3F|"C"F2E2E2EE|"G"G2G2F2D2|"C"C8'''),
    "twinkle": Tune(
        "Twinkle, Twinkle, Little Star", "Traditional", 4, 112, 1,
        '''"C"C2C2G2G2|"F"A2A2"C"G4|"F"F2F2"C"E2E2|"G"D2D2"C"C4|G2G2"F"F2F2|"C"E2E2"G"D4|
        "C"G2G2"F"F2F2|"C"E2E2"G"D4|"C"C2C2G2G2|"F"A2A2"C"G4|"F"F2F2"C"E2E2|"G"D2D2"C"C4'''),
    "frere-jacques": Tune(
        "Frère Jacques", "Traditional", 4, 104, 9,
        '''"C"C2D2E2C2|C2D2E2C2|E2F2G4|E2F2G4|GAGFE2C2|GAGFE2C2|C2"G"G,2"C"C4|C2"G"G,2"C"C4'''),
    "happy-birthday": Tune(
        "Happy Birthday", "Mildred J. Hill", 3, 96, 10,
        '''"C"z4G,1.5G,.5|A,2G,2C2|"G"B,4G,1.5G,.5|A,2G,2D2|"C"C4G,1.5G,.5|
        G2E2C2|"F"B,2A,2F1.5F.5|"C"E2C2"G"D2|"C"C6'''),
}
# fmt: on
