"""Which of two copies holds more of the sound, and why: by what their samples show."""

from collections.abc import Callable
from math import log10
from typing import NamedTuple

import numpy as np

from byear.quality.faults import is_clipped, is_flattened
from byear.quality.findings import BAND_HZ, SAMPLE_RATE, Comparison, Frames, Measures
from byear.quality.spectra import (
    OPUS_BAND_EDGES,
    is_filled,
    is_spread,
    more_treble,
    rounding_noise_db,
    side_by_side,
)

# A principal component is a real channel if it is this strong, and the other copy lacks it by a margin.
_STEREO_DB, _SURROUND_DB, _CHANNEL_MARGIN_DB = -50, -20, 10
_TREBLE_BANDS = 2
_LOSSY_TREBLE_DB, _LOSSY_TREBLE_BANDS = 14, 4  # a codec's noise reaches a little past the sound
_CLIFF_DB, _EDGE_BANDS = 20, 4  # a fall of so much within 1 kHz is the end of the music
_COARSE_DB, _COARSE_NOISE_DB = -20, -25  # of the residual; the second where it is known to be noise
_MAX_TILT_DB, _MAX_COARSE_TILT_DB = 3, 6  # codecs reach 2.3, and Opus at 48 kb/s 4.6
_UNCODED_DB, _MAX_UNCODED_TILT_DB = -55, 0.7  # with no codec between two files, a slighter tilt tells
# A codec or a resampler cuts the treble off. An equaliser, or a part that is missing, leaves a shelf: so
# many bands under 10 kHz that are lower, but not gone.
_SHELF, _SHELF_BANDS, _SHELF_DB, _GONE_DB = slice(12, 40), 8, 2.5, 15
_COARSE_SHELF_DB = 4  # Opus's noise raises the bands between strong ones
_COARSE_BIT_RATE = 48_000  # for each channel; under this, a codec thins the treble too
_SAME_DB, _SAME_RELATIVE_DB = -98, -70  # a residual under either can't be heard: the first is 16-bit dither
_DECODED_MARGIN_DB, _EXACT_DB = 1.5, -90  # MP3 at 320 kb/s has come within 3 dB of rounding, and to -81
_DITHER_DB, _DITHER_MARGIN_DB = 4.77, 0.4  # triangular dither triples the error of rounding
_STEADY_DB = 0.8  # the error of rounding swings by a third of this
_INDEPENDENT_DB = -25  # channels that differ by less may be rounded alike
_CLIPPED_DB, _OVERSHOOT_DB = 0.2, 3.5  # a lossy codec makes a loud master's peaks higher
_RAISED_DB = 1  # a codec changes the gain by up to half of this
_FINER_DB, _ROUNDING_MARGIN_DB = 10, 7  # two roundings that are closer than the first can't be told apart
_UPSAMPLED = 1.4  # 48 kHz against 44.1 says nothing
# With a codec between them, no source of 382 seemed noisier than its copy by 1.5; with only rounding, by 7.
_NOISIER, _UNCODED_NOISIER = 3, 5
_CLEAN_BIT_RATE = 96_000  # for each channel
# A copy keeps so much of a trace that is coarser than its own codec; and all, if their frames coincide.
_KEPT_SHARE, _LEAST_KEPT, _SAME_TRACE = 1 / 3, 0.08, 0.8
_LEAST_FOREIGN_KEPT = 0.04  # if its own frames can't be taken for that trace; chance reaches 0.035
_BIT_RATE_MARGIN, _CLOSE_DB = 1.5, -30  # the residual of MP3 at 192 kb/s or more is usually under this
_TRANSPARENT_BIT_RATE = 224_000  # more adds nothing that can be heard
_EFFICIENCY = {"opus": 1.8, "aac": 1.3, "vorbis": 1.3}  # against MP3; rules of thumb
_TAIL_SECONDS = 0.5  # ten times what the blocks of loudness can be out by


class Encoded(NamedTuple):
    """One side of a pair: what its header says, and what its samples show."""

    codec: str
    lossless: bool
    bit_rate: int
    measures: Measures

    @property
    def bit_rate_a_channel(self) -> float:
        return self.bit_rate / len(self.measures.channel_db)


class Advantage(NamedTuple):
    side: int
    merit: str
    """Of the better one."""
    fault: str
    """Of the other."""
    loses_sound: bool = False
    """Whether the other lacks something that can be heard."""


class _Pair(NamedTuple):
    """A comparison as one of its sides sees it. Each rule says why `own` is the better, if it is."""

    own: Encoded
    other: Encoded
    comparison: Comparison
    side: int

    @property
    def gain_db(self) -> float:
        """What brings `own` to the level of `other`."""
        return self.comparison.gain_db * (1 - 2 * self.side)

    @property
    def residual_db(self) -> float:
        """At the level of `other`."""
        return self.comparison.residual_db - self.comparison.gain_db * self.side

    @property
    def higher_db(self) -> float:
        """By how much the peak of `own` is the higher, at one gain."""
        return 20 * log10(self.own.measures.peak / self.other.measures.peak) + self.gain_db

    @property
    def is_overdriven(self) -> bool:
        """Whether `other` was turned up and lost its peaks, though a codec may have roughened them since."""
        has_as_many_channels = len(self.other.measures.channel_db) == len(self.own.measures.channel_db)
        return has_as_many_channels and self.gain_db > _RAISED_DB and self.higher_db > _OVERSHOOT_DB

    @property
    def is_cleaner(self) -> bool:
        """Whether `other` has noise that `own` lacks."""
        return cleaner_side(self.comparison) == self.side

    @property
    def is_finely_rounded(self) -> bool:
        """Whether the rounding of `own` is far less than what sets the two apart."""
        return _rounding_residual_db(self.own.measures) + self.gain_db < self.residual_db - _FINER_DB

    @property
    def frames(self) -> Frames:
        return self.comparison.frames[self.side]

    def turned(self) -> _Pair:
        return _Pair(self.other, self.own, self.comparison, 1 - self.side)


Reasons = tuple[str, str] | None
MORE_TREBLE = "more treble"
_LOSSLESS = "lossless", "lossy"


def advantage(ours: Encoded, theirs: Encoded, comparison: Comparison) -> Advantage | None:
    """By the first rule that tells two copies apart. Damage is left to `verdict`."""
    for rule in _RULES:
        for pair in (forward := _Pair(ours, theirs, comparison, 0), forward.turned()):
            if (reasons := rule(pair)) and not rule(pair.turned()):
                return Advantage(pair.side, *reasons, loses_sound=rule in (_channels, _treble))
    return None


def rests_on_frames(ours: Encoded, theirs: Encoded, comparison: Comparison) -> bool:
    """Whether two copies can be told apart only by the traces of codecs, which take long to find."""
    pair = _Pair(ours, theirs, comparison, 0)
    return not (
        comparison.changes
        or max(comparison.audible_beyond) > _TAIL_SECONDS
        or (is_same_sound(comparison) and ours.lossless and theirs.lossless)
        or any(rule(pair) or rule(pair.turned()) for rule in _RULES[: _RULES.index(_passed_on)])
    )


def mp3_bit_rate(codec: str, bit_rate: int) -> float:
    """The bit rate at which MP3 would sound about as good."""
    return min(bit_rate * _EFFICIENCY.get(codec, 1), _TRANSPARENT_BIT_RATE)


def is_same_sound(comparison: Comparison) -> bool:
    """Whether nothing that can be heard sets the two apart."""
    return comparison.residual_db < _SAME_DB or comparison.relative_db < _SAME_RELATIVE_DB


def cleaner_side(comparison: Comparison) -> int | None:
    """The side that lacks a noise that the other has, if that is beyond doubt."""
    least = _NOISIER if comparison.relative_db > _UNCODED_DB else _UNCODED_NOISIER
    return int(comparison.added_noise < 0) if abs(comparison.added_noise) > least else None


def is_close(comparison: Comparison) -> bool:
    """Whether no more sets the two apart than a good codec would."""
    return comparison.relative_db < _CLOSE_DB


def is_coarse(comparison: Comparison) -> bool:
    """Whether a codec at a low bit rate lies between the two."""
    return comparison.relative_db > (_COARSE_DB if cleaner_side(comparison) is None else _COARSE_NOISE_DB)


def has_doubtful_treble(ours: Encoded, theirs: Encoded, comparison: Comparison, side: int) -> bool:
    """Whether treble that only this side has may be of its own making: noise, or the grit of clipping."""
    pair = _Pair(ours, theirs, comparison, 0)
    rival = pair if side else pair.turned()
    return rival.is_overdriven or (rival.other.lossless and rival.is_cleaner)


def is_equalised(ours: Encoded, theirs: Encoded, comparison: Comparison) -> bool:
    """Whether one has another balance of bass and treble, and hasn't merely lost its top."""
    pair = _Pair(ours, theirs, comparison, 0)
    is_uncoded = ours.lossless and theirs.lossless and comparison.relative_db < _UNCODED_DB
    most_db = _MAX_COARSE_TILT_DB if is_coarse(comparison) else _MAX_TILT_DB
    if comparison.tilt_db > (_MAX_UNCODED_TILT_DB if is_uncoded else most_db):
        return True
    # Mono has less of whatever was wide, and a spectrum leaves out the frames that are clipped.
    is_clipped_apart = (is_clipped(ours.measures) or is_clipped(theirs.measures)) and abs(
        pair.gain_db
    ) > _RAISED_DB
    if _channels(pair) or _channels(pair.turned()) or is_clipped_apart or comparison.relative_db < _EXACT_DB:
        return False
    return _has_shelf(pair) or _has_shelf(pair.turned())


def _has_shelf(pair: _Pair) -> bool:
    own, other = side_by_side(pair.own.measures, pair.other.measures)
    lower_db = (other - own)[_SHELF][own[_SHELF] > own.min()]
    if pair.own.lossless:  # which has a lossy past, of an unknown rate, if it has a codec's noise
        is_thin = pair.turned().is_cleaner and pair.comparison.relative_db > _UNCODED_DB
    else:
        is_thin = pair.own.bit_rate_a_channel < _COARSE_BIT_RATE
    least_db = _COARSE_SHELF_DB if is_coarse(pair.comparison) else _SHELF_DB
    return not is_thin and bool(((lower_db > least_db) & (lower_db < _GONE_DB)).sum() >= _SHELF_BANDS)


def _source(pair: _Pair) -> Reasons:
    """Nothing but rounding may remain. On quiet music a good encoder's error is as faint, but less steady."""
    measures = pair.other.measures
    apart = sum(level > _INDEPENDENT_DB for level in measures.component_db)  # their roundings average out
    over_db = pair.residual_db - _rounding_residual_db(measures) + 10 * log10(apart)
    is_faint = over_db < _DECODED_MARGIN_DB or abs(over_db - _DITHER_DB) < _DITHER_MARGIN_DB
    is_rounded = is_faint and pair.comparison.swing_db < _STEADY_DB
    if (
        pair.other.lossless
        and not pair.own.lossless
        and (is_rounded or pair.comparison.relative_db < _EXACT_DB)
    ):
        return "the lossless copy adds nothing", "lossless, but adds nothing"
    return None


def _channels(pair: _Pair) -> Reasons:
    own, other = pair.own.measures.component_db, pair.other.measures.component_db
    for number, level in enumerate(own[1:], 1):
        rival = other[number] if number < len(other) else -np.inf
        if level > max(_STEREO_DB if number == 1 else _SURROUND_DB, rival + _CHANNEL_MARGIN_DB):
            if number > 1:
                return "more channels", "fewer channels"
            return "real stereo", "mono" if len(other) == 1 else "its channels are nearly the same"
    return None


def _treble(pair: _Pair) -> Reasons:
    own, other = side_by_side(pair.own.measures, pair.other.measures)
    more = more_treble(own, other)
    # Music goes on where a filter cut it off; a codec's noise beyond the music's end is far weaker.
    if not len(more) or own[more[0] : more[0] + 2].min() < own[more[0] - _EDGE_BANDS] - _CLIFF_DB:
        return None
    may_be_opus = pair.own.lossless or pair.turned().is_cleaner
    if not pair.is_cleaner and (is_spread(own, other) or (may_be_opus and is_filled(own, other))):
        return None
    telling = more
    if not pair.own.lossless:
        telling = more[(own - other)[more] > _LOSSY_TREBLE_DB]
    if pair.own.codec == "opus":
        telling = telling[telling < OPUS_BAND_EDGES[-2]]
    if len(telling) < (_TREBLE_BANDS if pair.own.lossless else _LOSSY_TREBLE_BANDS):
        return None
    low_khz, high_khz = np.array([more[0], more[-1] + 1]) * BAND_HZ / 1000
    return MORE_TREBLE, f"lacks the treble from {low_khz:.3g} to {high_khz:.3g} kHz"


def _true_treble(pair: _Pair) -> Reasons:
    own, other = side_by_side(pair.own.measures, pair.other.measures)
    may_be_opus = (pair.other.lossless or pair.other.codec == "opus") and not pair.turned().is_cleaner
    if may_be_opus and is_spread(other, own):
        return "truer treble", "a codec has smeared its treble"
    return None


def _rounding_residual_db(measures: Measures) -> float:
    """The part of that which one channel keeps at `SAMPLE_RATE`."""
    return rounding_noise_db(measures) - 10 * log10(max(measures.sample_rate / SAMPLE_RATE, 1))


def _unclipped(pair: _Pair) -> Reasons:
    """A coarse codec's noise makes peaks of its own, so the noisier one needs the other's to be flat."""
    is_noisier = pair.turned().is_cleaner
    is_unharmed = pair.is_cleaner or is_same_sound(pair.comparison)
    is_faithful = is_unharmed or (pair.own.lossless and not is_noisier)
    is_lower = pair.higher_db > (_CLIPPED_DB if is_faithful else _OVERSHOOT_DB)
    clipped = (pair.is_overdriven and not is_noisier) or (is_lower and is_flattened(pair.other.measures))
    return ("not clipped", "clipped") if clipped else None


def _no_surround_upmix(pair: _Pair) -> Reasons:
    own, other = (len(each.measures.channel_db) for each in pair[:2])
    return ("the other is an upmix", "its other channels add nothing") if other > max(own, 2) else None


def _less_noise(pair: _Pair) -> Reasons:
    """Between lossless files, what may be rounding is left to `_depth`."""
    own, other = pair.own.lossless, pair.other.lossless
    if not pair.is_cleaner:
        return None
    if own and not other:
        return _LOSSLESS
    if own and (is_same_sound(pair.comparison) or not pair.is_finely_rounded):
        return None
    return "less noise", "lossless, but has noise that the best one lacks" if other else "more codec noise"


def _passed_on(pair: _Pair) -> Reasons:
    """A source's trace is the deeper; or as deep, if the copy only spends more bits on the same frames."""
    own, other, (_, _, depth, kept) = pair.own, pair.other, pair.frames
    are_lossy = not own.lossless and not other.lossless
    may_coincide = not are_lossy or (own.codec == "mp3") == (other.codec == "mp3")
    is_kept = kept > max(_KEPT_SHARE * depth, _LEAST_KEPT) if may_coincide else kept > _LEAST_FOREIGN_KEPT
    is_cheaper = not own.lossless and own.bit_rate < other.bit_rate
    if other.lossless:  # whose copy at a high rate would keep its frames as well
        is_cheaper &= own.bit_rate_a_channel <= _CLEAN_BIT_RATE or is_same_sound(pair.comparison)
    if is_kept and kept < depth * (1 / _SAME_TRACE if is_cheaper else _SAME_TRACE):
        return "the source of the other", "made from the best one, or from the same lossy file"
    return None


def _fewer_codecs(pair: _Pair) -> Reasons:
    """Not if `own` may have been made from the other, and hide its frames by noise or by a coarse codec."""
    own, other, comparison = pair[:3]
    if not pair.turned().frames.is_own or comparison.relative_db > _COARSE_DB:
        return None
    if own.lossless:
        is_fine = pair.is_finely_rounded
    else:
        theirs = pair.turned().frames  # a codec's own zeros can hide those that it was given
        is_apart = theirs.kept <= _KEPT_SHARE * theirs.depth
        is_fine = is_apart and own.codec in ("mp3", "aac") and own.bit_rate_a_channel > _CLEAN_BIT_RATE
    if is_fine and other.lossless and not is_same_sound(comparison):
        return "the lossless copy was made from a poorer file", "lossless, but made from a lossy file"
    if is_fine and not other.lossless:
        return _LOSSLESS if own.lossless else ("less noise", "more codec noise")
    return None


def _lossless(pair: _Pair) -> Reasons:
    """It wasn't made from the other, or it would be closer; and neither frames nor Opus's noise show."""
    is_proven = is_close(pair.comparison) and not pair.frames.is_coded
    return _LOSSLESS if pair.own.lossless and not pair.other.lossless and is_proven else None


def _not_padded(pair: _Pair) -> Reasons:
    """No codec keeps a waveform so well at the far lower rate, so that file is the likelier source."""
    own, other, comparison = pair[:3]
    if own.codec == "opus":  # whose frames aren't sought, and which keeps a waveform least well
        is_kept = comparison.relative_db < (_UNCODED_DB if other.lossless else _CLOSE_DB)
    else:
        is_kept = not own.lossless and not other.lossless and is_same_sound(comparison)
    if is_kept and other.bit_rate > _BIT_RATE_MARGIN * own.bit_rate:
        return "the other's higher bit rate adds nothing", "its higher bit rate adds nothing"
    return None


def _not_upsampled(pair: _Pair) -> Reasons:
    if pair.own.lossless and pair.other.measures.sample_rate > _UPSAMPLED * pair.own.measures.sample_rate:
        return "the other's higher sample rate adds nothing", "its higher sample rate adds nothing"
    return None


def _depth(pair: _Pair) -> Reasons:
    """The finer of two is the source only if the coarser one's rounding is in what sets them apart."""
    own, other = pair.own.measures, pair.other.measures
    rounding_db = _rounding_residual_db(own) + pair.gain_db, _rounding_residual_db(other)
    was_rounded = pair.residual_db > max(rounding_db) - 10 * log10(len(own.channel_db)) - _ROUNDING_MARGIN_DB
    if not pair.own.lossless or abs(rounding_db[0] - rounding_db[1]) < _FINER_DB:
        return None
    if rounding_db[0] > rounding_db[1]:
        return None if was_rounded else ("the other's finer steps add nothing", "made from the best one")
    if not was_rounded:
        return None
    if own.bits > other.bits:
        return f"{own.bits} real bits", f"{other.bits} bits"
    return "uses more of its bits", "quieter, and so coarser"


def _no_upmix(pair: _Pair) -> Reasons:
    if len(pair.other.measures.channel_db) > len(pair.own.measures.channel_db):
        return "the other is an upmix", "its second channel adds nothing"
    return None


def _longer_tail(pair: _Pair) -> Reasons:
    hushed = pair.comparison.hushed_beyond
    if hushed[pair.side] > hushed[1 - pair.side] + _TAIL_SECONDS:
        return "keeps more of its faint ends", "its faint ends are trimmed"
    return None


_RULES: tuple[Callable[[_Pair], Reasons], ...] = (
    _source,
    _channels,
    _treble,
    _true_treble,
    _no_surround_upmix,
    _unclipped,
    _less_noise,
    _passed_on,
    _fewer_codecs,
    _not_padded,
    _lossless,
    _not_upsampled,
    _depth,
    _no_upmix,
    _longer_tail,
)
