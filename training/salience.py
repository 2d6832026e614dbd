"""Train the melody salience model.

    python training/salience.py DATA WORK

WORK takes the game music, the stems and a checkpoint, from which an interrupted run goes on. Needs ffmpeg,
FluidSynth, and the SoundFonts named in rendering.py.

Part of the way through, the network labels real songs, and goes on to learn from its own labels under
other keys and louder backings: the noisy student of Kum et al. (2020), "Semi-supervised learning using
teacher-student models for vocal melody extraction".
"""

from functools import cache

import descent
import effects
import numpy as np
import pitch_training
import stems
import torch
from pitch_network import Network, with_silence
from pitch_training import BATCH, Example
from salience_mixes import KINDS, Mixer
from stems import PITCH_RATE, SAMPLE_RATE, UNKNOWN

from byear.arrays import FloatArray
from byear.melody.extraction.scale import BINS_PER_SEMITONE
from byear.melody.extraction.spectra import LONG_WINDOW
from byear.melody.salience import HOP, SCALE, mix_levels

_LONG_HARMONICS = (0.5, 1, 1.5, 2, 2.5, 3, 4, 5, 6, 7, 8, 9, 10)
_SHORT_HARMONICS = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 12)
_FIRST_ROUND = 18_000
"""The steps after which the learning rate, having fallen to nothing, starts again."""
_LABELLING_STEPS = (7001, 14001, _FIRST_ROUND + 1)
_LABELLING_SHIFTS = (-2, 0, 3)
_SURE_OF_PITCH, _SURE_OF_SILENCE = 0.45, 0.7


def label(network: Network, song: FloatArray) -> FloatArray:
    """The song's melody, where the network hears the same in several keys."""
    seconds = np.arange(len(song) * PITCH_RATE // SAMPLE_RATE) / PITCH_RATE
    heard = []
    for shift in _LABELLING_SHIFTS:
        speed = 2 ** (shift / 12)
        frames = int(len(song) / speed / HOP) // 32 * 32
        samples = effects.played(song, 0, speed=speed, length=(frames - 1) * HOP + LONG_WINDOW)
        with torch.no_grad():
            probability = with_silence(pitch_training.log_odds(network, mix_levels(samples)[None]))[0].numpy()
        at = np.rint((seconds * SAMPLE_RATE / speed - LONG_WINDOW / 2) / HOP).astype(int).clip(0)
        unshifted = np.roll(probability[:, :-1], -shift * BINS_PER_SEMITONE, axis=1)
        heard.append(unshifted[at[at < frames]])
    mean = np.mean([one[: min(map(len, heard))] for one in heard], axis=0)
    pitch, weight = (column[:, 0] for column in SCALE.peaks(mean, 1))
    known = np.select([weight > _SURE_OF_PITCH, 1 - mean.sum(axis=1) > _SURE_OF_SILENCE], [pitch, 0], UNKNOWN)
    return np.pad(known, (0, len(seconds) - len(known)), constant_values=UNKNOWN)


def main() -> None:
    args = descent.arguments(__doc__, steps=27_000)
    stems.build(args.data, args.work, KINDS)
    network = Network(SCALE, (_LONG_HARMONICS, _SHORT_HARMONICS), coarse=48, dilations=(1, 2, 5))
    mixer = Mixer(args.work, frames=128)

    @cache
    def bring_in_songs(step: int) -> None:
        if not (path := args.work / f"song-labels-{step}.npz").exists():
            np.savez(path, *(label(network, song["backing"]) for song in mixer.songs))
        mixer.label_songs(list(np.load(path).values()))

    def examples(step: int, count: int = BATCH) -> list[Example]:
        if passed := [labelled for labelled in _LABELLING_STEPS if labelled <= step]:
            bring_in_songs(passed[-1])
        return mixer.examples(count, np.random.default_rng([args.seed, step]))

    # Half of the loss is blind to the octave, as the search is.
    for steps in (min(_FIRST_ROUND, args.steps), args.steps):
        pitch_training.fit(network, examples, args.work / "salience.pt", steps=steps, folded=0.5)
    pitch_training.export(network, examples(args.steps + 1, 64), args.work, args.out / "salience.onnx")


if __name__ == "__main__":
    main()
