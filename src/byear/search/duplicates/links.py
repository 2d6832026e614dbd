"""Which sounds have fingerprints that are alike. What is found is kept, so only new sounds cost anything."""

import io
import json
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple
from zipfile import BadZipFile

import numpy as np

from byear.arrays import Array, IntArray
from byear.collection import Collection
from byear.features import IndexSpec
from byear.fingerprint.analysis import INDEX, PEAKS
from byear.fingerprint.copies import ALIKE, SAME, Sound, likeness
from byear.fingerprint.record import BLOCK_FRAMES, FIRST_PEAK_WORD, FRAME_SECONDS, from_bytes, loudness_db
from byear.results import Track
from byear.threads import thread_pool

if TYPE_CHECKING:
    from byear.fingerprint.duplicate_candidates import ProbeTable

_KEPT = "duplicate links 1"
# A sound is compared with its likeliest few partners, and a long one with more: it may hold a whole album.
_PARTNERS, _WORDS_A_PARTNER = 6, 1000  # half a minute
_FEW = 100  # looking one sound up in `identify`'s table costs about as much as scanning this many
_PASSAGE_BLOCKS, _MIN_PASSAGE_VOTES = 39, 12  # 10 s, of which a copy gets about a hundred votes
_MAX_PLACES = 20
_CROWD = 4  # partners; tracks that share a loop have `_PARTNERS` or more
_BATCH = 256


class Link(NamedTuple):
    """Two sounds that are alike, by key."""

    ours: int
    theirs: int
    offsets: list[float]
    """The seconds of theirs at which ours may begin, the likeliest first."""


class _Proposal(NamedTuple):
    votes: float
    part: int
    whole: int
    offsets: list[int]


def _build_probes(features: Sequence[bytes]) -> Mapping[str, Array]:
    from byear.fingerprint.duplicate_candidates import probes_of

    hashes, frames = probes_of([from_bytes(each) for each in features])
    return {"hashes": hashes, "frames": frames}


PROBES = IndexSpec("probes", 1, (PEAKS,), _build_probes)
"""Built by the first `duplicates`, so it costs other users nothing."""


def find_links(collection: Collection, asked: Mapping[int, IntArray] | None = None) -> list[Link]:
    """The links among the library's sounds; or at least those of the `asked` fingerprints, by key."""
    keys = collection.sounds.inventory((PEAKS,)).keys
    compared, links = _load(collection, keys)
    new = keys[~np.isin(keys, compared)].tolist()
    if asked is not None:
        known = set() if new else set(keys.tolist())
        wanted = {key: words for key, words in asked.items() if key not in known and len(words)}
        return links + _Search(collection, wanted).links(list(wanted), links)
    if new:
        links += _Search(collection, {}).links(new, links)
        _save(collection, keys, links)
    return links


def same_recording(collection: Collection, a: Track, b: Track) -> bool:
    """Whether either track is a copy, a slight edit or an excerpt of the other. Decodes nothing."""
    if a.key == b.key:
        return True
    from byear.fingerprint.duplicate_candidates import ProbeTable, probes_of

    part, whole = sorted((stored_fingerprint(collection, track.key) for track in (a, b)), key=len)
    found = ProbeTable(*probes_of([part])).within(whole, most=1)
    return bool(found) and likeness(Sound(part), Sound(whole), found[0].offsets)[0] >= SAME


def stored_fingerprint(collection: Collection, key: int) -> IntArray:
    """No words if the sound has none, or hasn't been analysed."""
    return from_bytes(collection.features(PEAKS, key) or b"")


class _Search:
    """The library's fingerprints, and some `others` by key."""

    def __init__(self, collection: Collection, others: Mapping[int, IntArray]) -> None:
        self._collection, self._others = collection, others

    def links(self, new: Sequence[int], known: Sequence[Link]) -> list[Link]:
        """Those of the `new` sounds, with each other and with the rest, that aren't `known`."""
        if not new:
            return []
        partners: dict[int, list[_Proposal]] = defaultdict(list)
        for proposal in self._proposals(new):
            partners[proposal.part].append(proposal)
            partners[proposal.whole].append(proposal)
        sound = lru_cache(64)(lambda key: Sound(self._words(key)))
        shares: dict[tuple[int, int], tuple[float, list[int]]] = {}
        linked = {frozenset(link[:2]) for link in known}
        for key in (key for key in new if key in partners):
            for _, part, whole, offsets in sorted(partners[key], reverse=True)[
                : 2 * _most_partners(self._words(key))
            ]:
                if frozenset((part, whole)) not in linked and (part, whole) not in shares:
                    shares[part, whole] = likeness(sound(part), sound(whole), offsets)
                    if shares[part, whole][0] >= SAME:
                        linked.add(frozenset((part, whole)))
        return _worth_decoding(shares)

    def _proposals(self, new: Sequence[int]) -> Iterator[_Proposal]:
        from byear.fingerprint.duplicate_candidates import ProbeTable

        keys, hashes, frames = self._probes
        is_new = np.isin(keys, new)
        old, are_few = keys[~is_new].tolist(), len(new) * _FEW < len(keys)
        only = [self._words(key) for key in new] if are_few else None
        yield from self._scan(new, keys, ProbeTable(hashes, frames, only=only))
        if are_few:
            yield from self._located(new)
        elif old:
            yield from self._scan(old, keys[is_new], ProbeTable(hashes[is_new], frames[is_new]))

    def _scan(self, wholes: Sequence[int], keys: IntArray, table: ProbeTable) -> Iterator[_Proposal]:
        """Which of the sounds whose probes are in `table` lie within each of the `wholes`."""
        rows = dict(zip(keys.tolist(), range(len(keys)), strict=True))

        def scan(batch: Sequence[int]) -> list[_Proposal]:
            return [
                _Proposal(votes, int(keys[part]), whole, offsets)
                for whole, words in zip(batch, map(self._words, batch), strict=True)
                for votes, part, offsets in table.within(
                    words, own_row=rows.get(whole, -1), most=_most_partners(words)
                )
            ]

        meter = self._collection.meter("Comparing", len(wholes))
        batches = [wholes[first : first + _BATCH] for first in range(0, len(wholes), _BATCH)]
        with thread_pool() as pool:
            for batch, found in zip(batches, pool.map(scan, batches), strict=True):
                yield from found
                meter.advance(len(batch))

    def _located(self, parts: Sequence[int]) -> Iterator[_Proposal]:
        """The library's sounds that hold the loudest passage of each of these."""
        from byear.fingerprint.lookup import locate
        from byear.search.identify import tables_of

        index = self._collection.index(INDEX)
        for part in parts:
            words = self._words(part)
            powers = 10 ** (loudness_db(words) / 10)
            first = int(np.convolve(powers, np.ones(_PASSAGE_BLOCKS))[_PASSAGE_BLOCKS - 1 :].argmax())
            starts = np.append(np.flatnonzero(words < FIRST_PEAK_WORD), len(words))
            passage = words[starts[first] : starts[min(first + _PASSAGE_BLOCKS, len(starts) - 1)]]
            found: dict[int, _Proposal] = {}
            for row, frame, votes in locate(index.derive(tables_of), passage, count=_MAX_PLACES):
                if (
                    votes >= _MIN_PASSAGE_VOTES
                    and index.live[row]
                    and (whole := int(index.keys[row])) != part
                ):
                    proposal = found.setdefault(whole, _Proposal(votes, part, whole, []))
                    proposal.offsets.append(frame - first * BLOCK_FRAMES)
            yield from found.values()

    @cached_property
    def _probes(self) -> tuple[IntArray, IntArray, IntArray]:
        """Every sound's key, and its probes' hashes and frames."""
        from byear.fingerprint.duplicate_candidates import probes_of

        index = self._collection.index(PROBES)
        others = np.array(list(self._others), np.int64)
        parts: list[tuple[Array, Array, Array]] = [(others, *probes_of(list(self._others.values())))]
        live = index.live & ~np.isin(index.keys, others)
        for segment in index.segments:
            rows = slice(None) if live[segment.rows].all() else live[segment.rows]
            parts.append((segment.keys[rows], segment.arrays["hashes"][rows], segment.arrays["frames"][rows]))
        keys, hashes, frames = map(np.concatenate, zip(*parts, strict=True))
        return keys, hashes, frames

    def _words(self, key: int) -> IntArray:
        return self._others[key] if key in self._others else stored_fingerprint(self._collection, key)


def _most_partners(words: IntArray) -> int:
    return _PARTNERS + len(words) // _WORDS_A_PARTNER


def _worth_decoding(shares: Mapping[tuple[int, int], tuple[float, list[int]]]) -> list[Link]:
    """Of pairs with their likeness. Two that are each half like several others merely share a loop."""
    halves = {frozenset(pair) for pair, (share, _) in shares.items() if ALIKE / 2 < share < SAME}
    crowds = Counter(key for pair in halves for key in pair)
    links: dict[frozenset[int], Link] = {}
    for pair, (share, offsets) in sorted(shares.items(), key=lambda item: -item[1][0]):
        if share >= SAME or (share >= ALIKE and min(crowds[key] for key in pair) < _CROWD):
            seconds = [round(offset * FRAME_SECONDS, 3) for offset in offsets]
            links.setdefault(frozenset(pair), Link(*pair, seconds))
    return list(links.values())


def _load(collection: Collection, keys: IntArray) -> tuple[IntArray, list[Link]]:
    """Of the sounds with these keys, those that have been compared, and their links."""
    try:
        with np.load(io.BytesIO(collection.model(_KEPT) or b"")) as kept:
            compared, links = kept["compared"], [Link(*each) for each in json.loads(kept["links"].tobytes())]
    except EOFError, ValueError, BadZipFile:  # none yet, or damaged
        return keys[:0], []
    gone = set(compared[~np.isin(compared, keys)].tolist())
    # A sound that has gone may have been all that joined the others.
    orphans = [key for link in links if gone.intersection(link[:2]) for key in link[:2]]
    return compared[~np.isin(compared, orphans)], [link for link in links if gone.isdisjoint(link[:2])]


def _save(collection: Collection, compared: IntArray, links: Sequence[Link]) -> None:
    buffer = io.BytesIO()
    np.savez(buffer, compared=compared, links=np.frombuffer(json.dumps(links).encode(), np.uint8))
    collection.save_model(_KEPT, buffer.getvalue())
