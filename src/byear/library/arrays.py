"""What a library stores, as arrays for researchers."""

import shutil
import tempfile
import zipfile
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Unpack

import numpy as np
from numpy.lib import format as npy

from byear.arrays import Array, FloatArray
from byear.errors import QueryError, UsageError
from byear.filters import Filters
from byear.library.base import several
from byear.library.browsing import Browsing
from byear.library.humming import Humming
from byear.media.saving import replacing
from byear.progress import Meter
from byear.results import AnyPath, Track


class Arrays(Browsing, Humming):
    def vector(self, track: Track) -> FloatArray:
        """A recording's stored sound vector, of unit length. Raises QueryError for a track with none."""
        from byear.timbre.analysis import SOUND, read_vectors
        from byear.timbre.neighbours import unit

        if not (stored := self._collection.features(SOUND, track.key)):
            raise QueryError("no sound vector is stored of that track.")
        return unit(read_vectors([stored])[0])

    def export(self, file: AnyPath, *, only: str | Sequence[str] = (), **filters: Unpack[Filters]) -> int:
        """Write each track's "vector", "melody" and "embeddings", or `only` some, as .npz. Returns how many.

        The arrays `id`, `path` and `offset` have a row a track. Each of the others, such as `melody_pitch`,
        has the tracks' rows end to end: track `i`'s run from `melody_starts[i]` to `melody_starts[i + 1]`.
        """
        readers: dict[str, Callable[[Track], Mapping[str, Array]]] = {
            "vector": lambda track: {"values": self.vector(track)[None]},
            "melody": self.melody,
            "embeddings": self.embeddings,
        }
        if unknown := set(several(only)) - readers.keys():
            raise UsageError(f"there is no {unknown.pop()!r} to export. Choose from {', '.join(readers)}.")
        parts, tracks = list(dict.fromkeys(several(only) or readers)), self.tracks(**filters)
        meter = Meter(self._collection.report, "Exporting", len(tracks) * len(parts))
        with replacing(Path(file)) as output, zipfile.ZipFile(output, "w") as archive:
            _write(archive, "id", np.array([track.id for track in tracks], np.int64))
            _write(archive, "path", np.array([str(track.path) for track in tracks], str))
            _write(archive, "offset", np.array([track.offset for track in tracks], float))
            for part in parts:
                self._export_part(archive, part, readers[part], tracks, meter)
        return len(tracks)

    def _export_part(
        self,
        archive: zipfile.ZipFile,
        part: str,
        read: Callable[[Track], Mapping[str, Array]],
        tracks: Sequence[Track],
        meter: Meter,
    ) -> None:
        """Through temporary files, since a large library's arrays needn't fit in memory."""
        counts, empty = np.zeros(len(tracks) + 1, np.int64), _no_rows()[part]
        with ExitStack() as stack:
            spools = {name: stack.enter_context(tempfile.TemporaryFile(dir=self.path)) for name in empty}
            for number, track in enumerate(tracks, 1):
                with suppress(QueryError):
                    for name, rows in read(track).items():
                        spools[name].write(rows.astype(empty[name].dtype).tobytes())
                        counts[number] = len(rows)
                meter.advance()
            _write(archive, f"{part}_starts", counts.cumsum())
            for name, like in empty.items():
                shape = (int(counts.sum()), *like.shape[1:])
                with archive.open(f"{part}_{name}.npy", "w", force_zip64=True) as member:
                    header = {"descr": npy.dtype_to_descr(like.dtype), "fortran_order": False, "shape": shape}
                    npy.write_array_header_1_0(member, header)
                    spools[name].seek(0)
                    shutil.copyfileobj(spools[name], member)


def _no_rows() -> dict[str, dict[str, Array]]:
    """Each part's arrays, as they are where no track has it."""
    from byear.melody.encoder import DIMENSIONS
    from byear.melody.tune import CANDIDATES
    from byear.timbre.analysis import read_vectors

    seconds, candidates = np.empty(0), np.empty((0, CANDIDATES), np.float32)
    return {
        "vector": {"values": read_vectors([])},
        "melody": {"seconds": seconds, "pitch": candidates, "weight": candidates, "rest": np.empty(0, bool)},
        "embeddings": {"seconds": seconds, "vectors": np.empty((0, DIMENSIONS), np.float32)},
    }


def _write(archive: zipfile.ZipFile, name: str, array: Array) -> None:
    with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
        npy.write_array(member, array, allow_pickle=False)
