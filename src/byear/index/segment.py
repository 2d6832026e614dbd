"""One immutable file of named arrays: `.npy` records end to end, under a name that holds their checksum."""

import mmap
import os
import secrets
from collections.abc import Mapping, Set
from contextlib import suppress
from pathlib import Path

import numpy as np
import xxhash
from numpy.lib import format as npy

from byear.arrays import Array

SUFFIX, _RETIRED, _DRAFT = ".segment", ".retired", "draft"
_ALIGNMENT = 64
# A checked file is given this time. Any later write replaces it, so that a large file, which would be
# slow to check at every start, is read through only after something has touched it.
_CHECKED_NS = 10**18
_ALWAYS_CHECK_BYTES = 16 << 20


def write_segment(folder: Path, arrays: Mapping[str, Array]) -> Path:
    """Writes a segment that appears whole or not at all. The caller holds the folder's lock."""
    draft = folder / _DRAFT
    try:
        with draft.open("wb") as file:
            for array in (np.array(list(arrays)), *arrays.values()):
                npy.write_array(file, np.asarray(array, order="C"), version=(2, 0), allow_pickle=False)
                file.write(bytes(-file.tell() % _ALIGNMENT))
            file.flush()
            os.fsync(file.fileno())
        os.utime(draft, ns=(_CHECKED_NS, _CHECKED_NS))
        # The name is new each time, since Windows can't replace a file that some process has mapped.
        return draft.rename(folder / f"{_checksum(draft)}-{secrets.token_hex(4)}{SUFFIX}")
    finally:
        draft.unlink(missing_ok=True)


def read_segment(path: Path) -> dict[str, Array] | None:
    """The arrays, read-only and mapped; None if the file is gone or damaged."""
    try:
        status = path.stat()
        if status.st_mtime_ns != _CHECKED_NS or status.st_size <= _ALWAYS_CHECK_BYTES:
            if _checksum(path) != path.stem.partition("-")[0]:
                return None
            with suppress(PermissionError):
                os.utime(path, ns=(_CHECKED_NS, _CHECKED_NS))
        with path.open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
            arrays = []
            while file.tell() < len(mapped):
                npy.read_magic(file)
                shape, _, dtype = npy.read_array_header_2_0(file)
                arrays.append(np.frombuffer(mapped, dtype, int(np.prod(shape)), file.tell()).reshape(shape))
                file.seek(arrays[-1].nbytes + -arrays[-1].nbytes % _ALIGNMENT, os.SEEK_CUR)
        return dict(zip(arrays[0].tolist(), arrays[1:], strict=True))
    except FileNotFoundError, ValueError:
        return None


def segments_in(folder: Path) -> list[Path]:
    """Less those that wait to be deleted."""
    return [path for path in folder.glob("*" + SUFFIX) if not path.with_suffix(_RETIRED).exists()]


def delete_all_but(folder: Path, kept: Set[Path]) -> None:
    """Windows can't delete a file that some process has mapped: it is marked, and a later call retries."""
    for path in {path.with_suffix(SUFFIX) for path in folder.iterdir()} - kept:
        try:
            path.unlink(missing_ok=True)
            path.with_suffix(_RETIRED).unlink(missing_ok=True)
        except PermissionError:
            path.with_suffix(_RETIRED).touch()
    (folder / _DRAFT).unlink(missing_ok=True)


def _checksum(path: Path) -> str:
    digest = xxhash.xxh3_64()
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            digest.update(block)
    return digest.hexdigest()
