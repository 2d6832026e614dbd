"""The reranker's alignment against the same recurrence written plainly."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from byear.melody.reranking import viterbi
from byear.melody.reranking.viterbi import CONTOUR, DRIFT, ENTER, KEYS, MODULATE, PITCH, STAY

MOVES = {0: STAY, 2: viterbi.SKIP_ONE, 3: viterbi.SKIP_TWO} | dict.fromkeys(range(4, 16), viterbi.LEAP)


def vectors(rng, *shape):
    made = rng.normal(0, 0.4, (*shape, viterbi.DIMENSIONS)).astype(np.float32)
    made[..., STAY:] = -rng.exponential(1, (*shape, 6))
    made[..., MODULATE] += made[..., DRIFT]
    return made


def likeness(hum, excerpt):
    """(frames, keys, columns)."""
    ours, theirs = (side[:, PITCH][:, :6] + 1j * side[:, PITCH][:, 6:] for side in (hum, excerpt))
    turns = np.exp(2j * np.pi * np.outer(np.arange(KEYS), np.arange(1, 7)) / KEYS)
    pitch = np.einsum("ih,kh,jh->ikj", ours, turns, theirs.conj()).real
    return pitch + (hum[:, CONTOUR] @ excerpt[:, CONTOUR].T)[:, None]


def key_change(frame, turn):
    turn = np.abs((turn + 1) % KEYS - 1)
    return np.select([turn == 0, turn == 1], [0, frame[DRIFT]], frame[MODULATE])


def move(frame, excerpt, by):
    return frame[MOVES[by]] + excerpt[:, MOVES[by]] if by != 1 else np.zeros(len(excerpt))


def plain_score(hum, excerpt, jump):
    scores = likeness(hum, excerpt)
    total = scores[0] + excerpt[:, ENTER]
    for frame, own in zip(hum[1:], scores[1:], strict=True):
        turned = (total + key_change(frame, np.arange(KEYS)[:, None] - np.arange(KEYS))[:, :, None]).max(
            axis=1
        )
        ways = [
            np.pad(turned, ((0, 0), (by, 0)), constant_values=-np.inf)[:, : len(excerpt)]
            + move(frame, excerpt, by)
            for by in range(16)
        ]
        total = own + np.maximum(np.max(ways, axis=0), total.max() + jump + excerpt[:, ENTER])
    return total.max()


@given(
    st.integers(0, 999),
    st.integers(1, 12),
    st.sampled_from([1, 2, 9, 70, 300]),
    st.sampled_from([-1.0, -1e6]),
)
def test_paths_have_the_plain_optimum_and_score_it(seed, frames, columns, jump):
    rng = np.random.default_rng(seed)
    hum, excerpts = vectors(rng, frames), vectors(rng, 5, columns)
    paths = viterbi.best_paths(hum, excerpts, jump=jump)
    for excerpt, score, column, key, jumped in zip(excerpts, *vars(paths).values(), strict=True):
        assert score == pytest.approx(plain_score(hum, excerpt, jump), abs=1e-3)
        earned = likeness(hum, excerpt)[np.arange(frames), key, column].sum()
        earned += excerpt[column[jumped], ENTER].sum() + jump * (jumped.sum() - 1)
        for i in np.flatnonzero(~jumped):
            earned += move(hum[i], excerpt, column[i] - column[i - 1])[column[i]]
            earned += key_change(hum[i], key[i] - key[i - 1])
        assert earned == pytest.approx(score, abs=1e-3)
