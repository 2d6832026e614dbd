"""The vectorised DTW against the same recurrences written plainly."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from byear.errors import UsageError
from byear.melody import dtw


def plain_costs(steps, weights):
    """(48, frames): each pitch class against the cheapest candidate, or against none."""
    gap = np.abs((steps.astype(int)[None] - np.arange(48)[:, None, None] + 24) % 48 - 24)
    candidates = (dtw.PRICE[weights] + dtw.SLOPE * gap).min(axis=1)
    return np.minimum(candidates, dtw.CEILING[weights.sum(axis=0).clip(max=255)])


def later(row, frames, fill=np.inf):
    """`row` moved on by so many frames along its last axis."""
    return np.pad(row.astype(float), [(0, 0), (frames, 0)], constant_values=fill)[:, : row.shape[1]]


def plain_scan(hum, steps, weights, entry):
    costs, keys = plain_costs(steps, weights), 2 * np.arange(24)
    total = np.tile(entry.astype(float), (24, 1))
    for pair in range(len(hum) // 2):
        if pair % dtw.SCAN_KEY_ROWS == 0:
            beside = np.minimum(np.roll(total, 1, axis=0), np.roll(total, -1, axis=0))
            total = np.minimum(total, beside + dtw.SCAN_KEY_PENALTY)
        total = np.min([later(total, step) + penalty for step, penalty in enumerate(dtw.ANY_TEMPO)], axis=0)
        total += (
            later(costs[(hum[2 * pair] + keys) % 48], 1, dtw.CEILING[0])
            + costs[(hum[2 * pair + 1] + keys) % 48]
        )
    return total


def plain_warp(hum, emphasis, table, penalties, reach, toll):
    keys, frames = range(-reach, reach + 1), range(table.shape[1])
    total = {}
    for i, step in enumerate(hum):
        before, total = total, {}
        for key in keys:
            for j in frames:
                ways = [
                    before[key - turn, j - move] + penalties[1 + move, j] + toll * abs(turn)
                    for turn in ((0,) if i % 2 else (-1, 0, 1))
                    for move in range(4)
                    if (key - turn, j - move) in before
                ]
                total[key, j] = (
                    min(ways or [penalties[0, j]]) + table[(step + key) % 48, j] * emphasis[i] // 4
                )
    return min(total.values())


@given(st.integers(0, 1000), st.integers(2, 70), st.sampled_from([1, 7, 150, 4096, 9000]))
def test_scan_equals_the_plain_recurrence_within_and_across_tiles(seed, hum_frames, frames):
    rng = np.random.default_rng(seed)
    hum, entry = rng.integers(-60, 60, hum_frames), rng.integers(0, 256, frames, np.uint8)
    steps, weights = rng.integers(0, 240, (3, frames), np.uint8), rng.integers(0, 120, (3, frames), np.uint8)
    ends, expected = dtw.scan(hum, steps, weights, entry), plain_scan(hum, steps, weights, entry)
    assert np.array_equal(ends.cost, expected.min(axis=0))
    assert np.array_equal(ends.key, 2 * expected.argmin(axis=0))


def test_the_longest_hum_that_matches_nothing_does_not_overflow():
    hum, entry = np.tile([0, 24], dtw.MOST_FRAMES // 2), np.full(1, 255, np.uint8)
    steps, weights = np.full((3, 1), 12, np.uint8), np.uint8([[255], [0], [0]])
    assert dtw.scan(hum, steps, weights, entry).cost == plain_scan(hum, steps, weights, entry).min()


@pytest.mark.parametrize("repeats", [2, 4, 8])
def test_scan_finds_the_end_and_the_key_of_a_passage_at_half_to_double_tempo(repeats):
    notes = 4 * np.random.default_rng(1).integers(20, 32, 200)
    steps, weights = np.zeros((2, 3, 800), np.uint8)
    steps[0], weights[0] = notes.repeat(4), 255
    ends = dtw.scan(notes[100:120].repeat(repeats) - 10, steps, weights, np.zeros(800, np.uint8))
    assert 4 * 119 <= ends.cost.argmin() < 4 * 120
    assert ends.key[ends.cost.argmin()] == 10


@given(st.integers(0, 1000), st.integers(2, 14), st.integers(1, 40), st.integers(0, 3))
def test_warp_gives_the_plain_optimum_and_a_path_that_costs_it(seed, hum_frames, frames, reach):
    rng = np.random.default_rng(seed)
    hum, emphasis = rng.integers(-60, 60, hum_frames), rng.integers(0, 5, hum_frames)
    table, penalties = rng.integers(0, 32, (48, frames)), rng.integers(0, 12, (5, frames))
    path = dtw.warp(hum, emphasis, table, penalties, drift_steps=reach, drift_penalty=3)
    assert path.cost == plain_warp(hum, emphasis, table, penalties, reach, 3)
    paid = (table[(hum + path.drift) % 48, path.frames] * emphasis // 4).sum() + penalties[0, path.frames[0]]
    paid += penalties[1 + np.diff(path.frames), path.frames[1:]].sum() + 3 * np.abs(np.diff(path.drift)).sum()
    assert paid == path.cost


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"hum_steps": np.zeros(1, int)}, "2 to 320 frames"),
        ({"hum_steps": np.zeros(321, int)}, "2 to 320 frames"),
        ({"hum_steps": np.zeros(8)}, "must be integers"),
        ({"weights": np.zeros((3, 9), np.uint8)}, "shape"),
        ({"entry": np.full(10, 300)}, "between 0 and 255"),
    ],
)
def test_arrays_that_the_kernel_would_misread_are_refused(change, message):
    tune = np.zeros((3, 10), np.uint8)
    arguments = {"hum_steps": np.zeros(8, int), "steps": tune, "weights": tune, "entry": tune[0]}
    with pytest.raises(UsageError, match=message):
        dtw.scan(**arguments | change)
