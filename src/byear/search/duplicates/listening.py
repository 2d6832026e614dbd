"""Reads and decodes files to compare them, and keeps what it finds, so that each is done once."""

import json
import tempfile
import threading
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from byear.arrays import FloatArray
from byear.collection import Collection
from byear.errors import UnreadableError, why_unreadable
from byear.features import digest
from byear.quality.faults import clipping_limits, is_clipped, is_flattened, live_channel
from byear.quality.findings import SAMPLE_RATE, Change, Comparison, Frames, Measures
from byear.quality.ranking import Encoded, rests_on_frames
from byear.quality.spectra import passband_hz
from byear.results import Failure, Track
from byear.search.duplicates.files import File

_KEPT = "duplicate findings 4"
_OPEN_WAVEFORMS = 8
_NEARER_DB = 0.25  # equally near ones reach 0.06, and a copy beside a mix or an edit of its source 2.7


class Recording(NamedTuple):
    """The files that hold exactly the same, tags aside; the one to keep comes first."""

    id: int
    extra: str
    """See `media.contents.Contents`."""
    files: tuple[File, ...]

    @property
    def track(self) -> Track:
        return self.files[0].track


class _Mix(NamedTuple):
    """How a recording's channels become one waveform."""

    channel: int | None = None
    """The only one to take, in place of their mean."""
    limit: float | None = None
    """The height at which to clip each."""


_WHOLE = _Mix()


class UnheardError(Exception):
    """A recording can't be decoded."""

    def __init__(self, recording: Recording, reason: str) -> None:
        self.recording, self.failures = (
            recording,
            [Failure(each.track.path, reason) for each in recording.files],
        )


class Findings:
    """What has been found in this library, under a hash of all that it depends on. Threads may share it."""

    def __init__(self, collection: Collection) -> None:
        self._collection, self._lock = collection, threading.Lock()
        self._used: set[str] = set()
        self._is_saved = True
        try:
            self._kept: dict[str, Any] = json.loads(collection.model(_KEPT) or b"{}")
        except ValueError:
            self._kept = {}

    def get(self, about: Sequence[object], find: Callable[[], Any]) -> Any:
        self._used.add(name := f"{digest(*about):x}")
        if name not in self._kept:
            found = find()
            with self._lock:
                self._kept[name], self._is_saved = found, False
        return self._kept[name]

    def save(self, *, only_used: bool = False) -> None:
        with self._lock:
            if only_used and len(self._used) < len(self._kept):
                self._kept = {name: each for name, each in self._kept.items() if name in self._used}
            elif self._is_saved:
                return
            self._is_saved = True
            self._collection.save_model(_KEPT, json.dumps(self._kept).encode())


class Comparer:
    """Compares recordings, with the last few waveforms at hand."""

    def __init__(self, findings: Findings) -> None:
        self._findings = findings
        self._decoded = lru_cache(_OPEN_WAVEFORMS)(_decode)

    def recordings(self, files: Sequence[File], failures: list[Failure]) -> list[Recording]:
        """Files with one key, by what they hold as they are now. A key leaves out drums, video and more."""
        alike: dict[tuple[int, str], list[File]] = {}
        for file in sorted(files, key=lambda file: file.order):
            track, status = file.track, file.status
            stamp = str(track.path), status.st_size, status.st_mtime_ns, status.st_ctime_ns
            try:
                held, extra = self._findings.get(stamp, partial(_contents, track))
            except (UnreadableError, OSError) as error:
                failures.append(Failure(track.path, why_unreadable(error)))
                continue
            span = (track.offset, track.seconds) if track.is_span else ()
            alike.setdefault((digest(held, *span), extra), []).append(file)
        return [Recording(*name, tuple(same)) for name, same in alike.items()]

    def encoded(self, recording: Recording) -> Encoded:
        measures = self._findings.get([recording.id], lambda: self._listen(recording, _WHOLE)[1])
        track = recording.track
        return Encoded(track.codec, track.lossless, track.bit_rate, Measures(*measures))

    def compare(self, ours: Recording, theirs: Recording, offsets: Sequence[float]) -> Comparison | None:
        found = self._findings.get([ours.id, theirs.id], lambda: self._compare(ours, theirs, offsets))
        if found is None:
            return None
        comparison = Comparison(*found)
        return comparison._replace(
            changes=[Change(*each) for each in comparison.changes],
            frames=[Frames(*each) for each in comparison.frames],
        )

    def follows(
        self,
        copy: Recording,
        rival: Recording,
        best: Recording,
        offsets: Sequence[float],
        places: Sequence[tuple[float, float]],
    ) -> bool:
        """Whether `copy` is nearer to `rival` than to `best` at these seconds of the last.

        `offsets` are how much later than `best` the first two are.
        """

        def find() -> float:
            from byear.quality.comparison import nearer_db

            waveforms = [self._listen(each, _WHOLE)[0] for each in (copy, rival, best)]
            return nearer_db(waveforms, [*offsets, 0], places)

        return bool(self._findings.get([copy.id, rival.id, best.id], find) > _NEARER_DB)

    def _compare(self, ours: Recording, theirs: Recording, offsets: Sequence[float]) -> Comparison | None:
        from byear.quality.comparison import compare, unclipped_gain

        a, b = self.encoded(ours).measures, self.encoded(theirs).measures
        lossless = ours.track.lossless and theirs.track.lossless

        def waveforms(mixes: Sequence[_Mix]) -> tuple[FloatArray, FloatArray]:
            return self._listen(ours, mixes[0])[0], self._listen(theirs, mixes[1])[0]

        def by(mixes: Sequence[_Mix]) -> Comparison | None:
            return compare(*waveforms(mixes), offsets, top_hz=passband_hz(a, b), lossless=lossless)

        if not (found := by(whole := [_WHOLE, _WHOLE])):
            return None
        # Beside a dead channel, the live one may be like the other file's own, and not like its mean.
        live = [live_channel(other) if len(own.channel_db) == 2 else None for own, other in ((a, b), (b, a))]
        again = by([_Mix(channel) for channel in live]) if live.count(None) == 1 else None
        if again and again.relative_db < found.relative_db:
            return again
        # What clipping did to one is no difference, if the same clipping does it to the other.
        if any(is_clipped(each) if found.changes else is_flattened(each) for each in (a, b)):
            limits = clipping_limits(a, b, gain=unclipped_gain(*waveforms(whole), found))
            again = by([_Mix(limit=limit) for limit in limits]) if any(limits) else None
            found = again if again and again.fits_as_well_as(found) else found
        if rests_on_frames(self.encoded(ours), self.encoded(theirs), found):
            return found._replace(frames=self._frames(ours, theirs, found))
        return found

    def _frames(self, ours: Recording, theirs: Recording, comparison: Comparison) -> list[Frames]:
        """Each one's are sought at its own rate, since they show at no other."""
        import soxr

        from byear.quality.framing import frames_of

        passages = [
            self._heard(each, partial(_passage, start=comparison.second_of(side, comparison.start)))
            for side, each in enumerate((ours, theirs))
        ]
        rates = [rate for _, rate in passages]
        found = {
            rate: frames_of(
                *(each if own == rate else soxr.resample(each.T, own, rate).T for each, own in passages)
            )
            for rate in set(rates)
        }
        return [found[rate][side] for side, rate in enumerate(rates)]

    def _listen(self, recording: Recording, mix: _Mix) -> tuple[FloatArray, Measures]:
        return self._heard(recording, lambda track: self._decoded(track, mix))

    @staticmethod
    def _heard[Read](recording: Recording, read: Callable[[Track], Read]) -> Read:
        try:
            return read(recording.track)
        except (UnreadableError, OSError) as error:
            raise UnheardError(recording, why_unreadable(error)) from error


def _contents(track: Track) -> tuple[int, str]:
    from byear.media import contents, midi

    return (midi.digest(track.path), "") if track.is_midi else contents.read_contents(track.path)


def _decode(track: Track, mix: _Mix) -> tuple[FloatArray, Measures]:
    """The waveform may last hours, so it lies in a temporary file."""
    from byear.media.audio import Resampler, downmix
    from byear.media.contents import read_blocks
    from byear.quality.measures import Meter

    blocks = read_blocks(track.path, start=track.offset, seconds=track.seconds if track.is_span else None)
    first = next(blocks)
    meter, errors, doubts, incomplete = Meter(first.sample_rate), list[float](), list[float](), False
    resampler = Resampler(from_rate=first.sample_rate, to_rate=SAMPLE_RATE)
    with tempfile.TemporaryFile() as file:
        for block in chain([first], blocks):
            meter.feed(block.channels)
            errors, doubts, incomplete = errors + block.errors, doubts + block.doubts, block.incomplete
            channels = block.channels if mix.channel is None else block.channels[[mix.channel]]
            mono = downmix(channels.clip(-mix.limit, mix.limit) if mix.limit else channels)
            file.write(resampler.push(mono).data)
        file.write(resampler.flush().data)
        file.flush()
        samples = np.asarray(np.memmap(file, np.float32, "r")) if file.tell() else np.empty(0)
    if len(samples) < SAMPLE_RATE // 2 or not samples.any():
        raise UnreadableError("hardly any sound can be decoded from it.")
    return samples, meter.finish(errors=errors, doubts=doubts, incomplete=incomplete)


def _passage(track: Track, start: float) -> tuple[FloatArray, int]:
    """The channels from second `start`, and their rate. Decoded from the top, since seeking isn't exact."""
    from byear.media.contents import read_blocks
    from byear.quality.framing import SECONDS

    blocks = list(read_blocks(track.path, start=track.offset, seconds=min(track.seconds, start + SECONDS)))
    rate = blocks[0].sample_rate
    return np.hstack([block.channels for block in blocks])[:, max(round(start * rate), 0) :], rate
