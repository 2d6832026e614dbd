"""Cover art for the demo's recordings: hills that follow the tune, under a sun."""

import numpy as np

from byear.arrays import Array
from byear.demo.tunes import Tune, read_score

_SIZE = 256
_PALETTES = {
    "piano": ((255, 205, 178), (255, 248, 225), (181, 101, 134), (52, 44, 92)),
    "strings": ((196, 230, 214), (255, 252, 235), (62, 150, 132), (16, 62, 76)),
    "band": ((255, 196, 61), (255, 245, 214), (232, 84, 47), (92, 22, 44)),
}
"""For each style: the sky, the sun, the farthest hill and the nearest."""


def cover(tune: Tune, style_name: str) -> Array:
    """RGB bytes of shape (256, 256, 3)."""
    sky, sun, far, near = np.array(_PALETTES[style_name], float)
    y, x = np.mgrid[:_SIZE, :_SIZE] / _SIZE
    picture = np.broadcast_to(sky, (_SIZE, _SIZE, 3))

    def paint(colour: Array, depth: Array) -> Array:
        return np.asarray(picture + (colour - picture) * np.clip(depth * _SIZE, 0, 1)[..., None])

    picture = paint(sun, 0.15 - np.hypot(x - 0.25 - tune.transpose % 5 / 8, y - 0.3))
    pitches = np.array([pitch for _, _, pitch in read_score(tune).notes], float)
    for hill in range(4):
        phrase = pitches[6 * hill : 6 * hill + 6]
        weights = np.exp(-(((x[0, :, None] - np.linspace(0, 1, len(phrase))) / 0.14) ** 2))
        ridge = weights @ (phrase - phrase.mean()) / weights.sum(axis=1)
        picture = paint(far + (near - far) * hill / 3, y - (0.47 + 0.13 * hill - 0.018 * ridge))
    return picture.astype(np.uint8)
