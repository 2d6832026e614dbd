"""Fit the weights of the hum search's features, and the score that says how far to believe a match.

    python training/calibration.py DATA WORK

Queries go through the real search, in a library of MIDI files and in one of recordings. They are the real
hums of MIR-QBSH's training part, and real or simulated singers lent to other tunes, some of whom go on for up
to a minute and skip about. No benchmark query is among them. The weights are fitted on half of the singers
and songs, and the figures of the other half are printed; then they are fitted on all. Run it last. Writes
hum_calibration.json, and keeps the searches in WORK/trials.npz.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from zlib import crc32

import descent
import numpy as np
import singers
from hums import Random, tracked
from queries import Material, contour_of, phrase_starts, read_material
from scipy.optimize import minimize
from scipy.special import expit, logsumexp
from songs import Song, produced, read_songs

from byear.arrays import Array, BoolArray, FloatArray
from byear.media.midi import read_notes
from byear.melody.analysis import INDEX, embed, pack
from byear.melody.hum import Hum, prepare
from byear.melody.parts import from_notes
from byear.melody.ranking import examine
from byear.melody.reranking.calibration import CONVINCING, Calibration
from byear.melody.reranking.features import Features
from byear.melody.retrieval.window_index import Segments, WindowIndex
from byear.melody.tune import Tune, from_salience

GROUPS = ("real hums, MIDI", "lent singers, MIDI", "lent singers, recordings")
SHARES = (0.25, 0.25, 0.5)
LISTED = 32
ABSENT_SHARE = 0.5
"""How often people hum a song that they don't have. At a third, too many wrong matches convinced."""
_PRESENT_TRIALS = 0.7
_MIXES = 900
"""New ones, since the reranker knows those that it learnt from."""
_RIDGE = 1.0
_TWINS = 0.05
"""The share of sure matches that count as wrong only because the corpora hold a tune twice."""
_LONG_NOTES = 600
"""An arrangement has more notes than this, and a folk tune fewer."""


@dataclass(frozen=True)
class Library:
    segments: Segments
    songs: list[Song | None]
    """None for a track that is never an answer."""
    pieces: Array
    """Tracks with the same number are mixes of one piece."""

    @classmethod
    def of(cls, tracks: Sequence[tuple[Tune | None, Song | None, int]]) -> Library:
        packed = [(pack(tune), song, piece) for tune, song, piece in tracks]
        melodies, songs, pieces = zip(*(track for track in packed if track[0]), strict=True)
        index = WindowIndex(INDEX.build(melodies, [embed(melody) for melody in melodies]))
        return cls(Segments([index]), list(songs), np.array(pieces))


def trials(data: Path, material: Material, count: int, rng: Random) -> Iterator[tuple]:
    """For each search: its group, its half, whether its answer is in the library, the hum's frames, and each
    listed track's truth and features."""
    written = [material.songs.written[i] for i in rng.permutation(len(material.songs.written))]
    folk, pop = (
        [song for song in written if (len(song.notes) > _LONG_NOTES) == long] for long in (False, True)
    )
    hums = singers.real_hums(data)
    names = sorted({hum.tune for hum in hums})
    scores = [(from_notes(read_notes(data / "melodies/mir-qbsh" / name)), None) for name in names]
    scores += [(from_notes(song.notes), song) for song in folk[:1200] + pop[:20]]
    scores += [(from_notes(song.melody), song) for song in pop[20:80]]
    midi = Library.of([(*track, number) for number, track in enumerate(scores)])
    heard = [(produced(song, rng), song, -1 - number) for number, song in enumerate(pop[80:200])]
    heard += [
        (mix.heard, mix, piece)
        for mix, piece in zip(material.songs.heard, material.songs.pieces, strict=True)
    ]
    recordings = Library.of([(from_salience(one.pitch, one.weight), *rest) for one, *rest in heard])
    for group in rng.choice(len(GROUPS), count, p=SHARES):
        library = recordings if group == 2 else midi
        if group == 0:
            real = hums[rng.integers(len(hums))]
            track, half = names.index(real.tune), crc32(real.singer.encode()) % 2
            hum = prepare(real.pitch, hop_seconds=singers.HOP_SECONDS)
        else:
            # Every passage is as likely as any other; `fit` corrects for that.
            odds = library.segments.track_frames * np.array([song is not None for song in library.songs])
            track = rng.choice(len(odds), p=odds / odds.sum())
            hum, half = _sung(library.songs[track], material, rng), library.pieces[track] % 2
        allowed = library.pieces != library.pieces[track]
        allowed[track] = present = rng.random() < _PRESENT_TRIALS
        if hum and (examined := examine(hum, library.segments, allowed, count=LISTED)):
            alignments, features = examined
            yield (
                group,
                half,
                present,
                len(hum),
                [one.track == track for one in alignments],
                np.column_stack(features),
            )


def _sung(song: Song, material: Material, rng: Random) -> Hum | None:
    """One passage, or of a long song sometimes several: the next, the same again, or any other."""
    contour, source, hop_seconds = contour_of(song, material, rng)
    long = source[-1] > 60 and rng.random() < 0.3
    frames = int(np.clip(np.exp(rng.normal(np.log(12 if long else 9), 0.35)), 4, 20) / hop_seconds)
    openings = np.searchsorted(np.maximum.accumulate(source), phrase_starts(song.melody))
    openings = openings[openings <= max(openings[0], len(contour) - frames)]
    anywhere = rng.integers(max(1, len(contour) - frames))
    begin, pieces = rng.choice([openings[0], rng.choice(openings), anywhere], p=[0.1, 0.65, 0.25]), []
    for _ in range(rng.integers(2, 5) if long else 1):
        piece = contour[begin : begin + frames]
        pieces.append(np.where(piece > 0, piece + rng.normal(0, 0.7), 0))
        begin = rng.choice([begin + frames, begin, rng.choice(openings)], p=[0.5, 0.3, 0.2])
    contour = np.concatenate(pieces)
    query = tracked(contour, np.zeros(len(contour)), rng, hop_seconds=hop_seconds)
    return query and query[0]


def fit(present: BoolArray, frames: Array, right: BoolArray, features: FloatArray) -> Calibration:
    """The weights by a softmax over each search's tracks (ListNet; Cao et al., 2007). Then the score, by
    logistic regression on each search's first match, whether or not the answer is in the library."""
    listed, sampling = right.any(axis=1), np.array(Features._fields) == "length"

    def ranking_loss(weights: FloatArray) -> float:
        evidence = features[listed] @ (weights + sampling)
        return logsumexp(evidence, axis=1).sum() - evidence[right[listed]].sum() + _RIDGE * weights @ weights

    weights = minimize(ranking_loss, np.zeros(features.shape[2])).x.round(3)
    model = Calibration(dict(zip(Features._fields, weights.tolist(), strict=True)), -np.inf, 0, 0, 0, 0)
    searches = features @ weights
    lowest_cohort = np.quantile([model.cohort(evidence) for evidence in searches], 0.1)
    model = replace(model, lowest_cohort=round(float(lowest_cohort), 3))
    truth = right[np.arange(len(right)), searches.argmax(axis=1)]
    cohorts = [model.cohort(evidence) for evidence in searches]
    terms = np.column_stack([searches.max(axis=1), cohorts, np.log(frames), np.ones(len(truth))])
    shares = np.where(present, (1 - ABSENT_SHARE) / present.mean(), ABSENT_SHARE / (1 - present.mean()))

    def score_loss(slopes: FloatArray) -> float:
        chance = (1 - _TWINS) * expit(terms @ slopes)
        return -shares @ np.log(np.where(truth, chance, 1 - chance) + 1e-9)

    return Calibration(
        model.weights, model.lowest_cohort, *minimize(score_loss, np.zeros(4)).x.round(3).tolist()
    )


def report(
    model: Calibration,
    group: Array,
    present: BoolArray,
    frames: Array,
    right: BoolArray,
    features: FloatArray,
) -> None:
    searches = [model.evidence(Features(*one.T)) for one in features]
    ranked = np.take_along_axis(right, np.argsort(-np.array(searches)), axis=1)
    sure = np.array([model.chance(*one).max() >= CONVINCING for one in zip(searches, frames, strict=True)])
    outcomes = np.column_stack(
        [ranked[:, 0], ranked[:, :10].any(axis=1), sure & ranked[:, 0], sure & ~ranked[:, 0]]
    )
    print("| Queries | Count | top1 | top10 | sure | false | false when absent |\n" + "|---" * 7 + "|")
    for number, name in enumerate(GROUPS):
        there, absent = (group == number) & present, (group == number) & ~present
        shares = [*outcomes[there].mean(axis=0), sure[absent].mean()]
        print(f"| {name} | {there.sum()} |", *(f"{share:.3f} |" for share in shares))


def main() -> None:
    args = descent.arguments(__doc__, steps=1500)
    if not (path := args.work / "trials.npz").exists():
        songs = read_songs(args.data, args.work, mixes=_MIXES, seed=1)
        material = read_material(args.data, args.work, songs)
        searches = trials(args.data, material, args.steps, np.random.default_rng(args.seed))
        np.savez(path, *zip(*searches, strict=True))
    group, half, *searches = np.load(path).values()
    report(fit(*(part[half == 0] for part in searches)), *(part[half == 1] for part in (group, *searches)))
    (args.out / "hum_calibration.json").write_text(json.dumps(asdict(fit(*searches)), indent=2) + "\n")


if __name__ == "__main__":
    main()
