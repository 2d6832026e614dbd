"""Full-length game soundtracks from Debian's packages, for training. Needs `apt-get` and `dpkg-deb`.

    python training/game_music.py FOLDER

fetches and unpacks them under FOLDER, once, and prints their paths. The terms of each package are in its
`copyright` file, which is unpacked beside the music.
"""

import shutil
import subprocess
import sys
import tarfile
from collections.abc import Iterable
from pathlib import Path

import av
from filelock import FileLock

PACKAGES = (
    "drascula-music",
    "flare-game",
    "freeorion-data",
    "fretsonfire-songs-muldjord",
    "fretsonfire-songs-sectoid",
    "hedgewars-data",
    "hyperrogue-music",
    "lincity-ng-data",
    "marsshooter-data",
    "planetblupi-music-ogg",
    "supertux-data",
    "supertuxkart-data",
    "ufoai-music",
    "warmux-data",
)
"""None of these is in a benchmark set."""

AUDIO = (".ogg", ".opus", ".mp3")
MIN_SECONDS = 45
MIN_BYTES = 300_000


def tracks(folder: Path, packages: Iterable[str] = PACKAGES) -> list[Path]:
    """The music of `packages`, in a fixed order. Each package lies in `folder/unpacked/<package>`."""
    found = []
    for package in packages:
        root = folder / "unpacked" / package
        root.mkdir(parents=True, exist_ok=True)
        listing = root / "tracks.txt"
        with FileLock(root / "lock"):
            if not listing.exists():
                listing.write_text("\n".join(_unpack(_fetch(folder, package), root)))
        found += [root / line for line in listing.read_text().splitlines()]
    return found


def _fetch(folder: Path, package: str) -> Path:
    if not any(folder.glob(f"{package}_*.deb")):
        subprocess.run(["apt-get", "-qq", "download", package], cwd=folder, check=True)
    return next(folder.glob(f"{package}_*.deb"))


def _unpack(deb: Path, root: Path) -> list[str]:
    """Extract the music and its terms, and return the music's paths from `root`."""
    with (
        subprocess.Popen(["dpkg-deb", "--fsys-tarfile", deb], stdout=subprocess.PIPE) as dpkg,
        tarfile.open(fileobj=dpkg.stdout, mode="r|") as archive,
    ):
        for member in archive:
            is_large = member.name.endswith((*AUDIO, ".pk3")) and member.size >= MIN_BYTES
            if member.isfile() and (is_large or member.name.endswith("/copyright")):
                archive.extract(member, root, filter="data")
    for pack in list(root.rglob("*.pk3")):
        shutil.unpack_archive(pack, pack.parent, "zip")
        pack.unlink()
    audio = (path for path in sorted(root.rglob("*")) if path.suffix in AUDIO)
    return [str(path.relative_to(root)) for path in audio if _seconds(path) >= MIN_SECONDS]


def _seconds(path: Path) -> float:
    """0 for a file that FFmpeg can't open, as a few of HyperRogue's."""
    try:
        with av.open(path) as container:
            return (container.duration or 0) / av.time_base
    except av.InvalidDataError:
        return 0


if __name__ == "__main__":
    print(*tracks(Path(sys.argv[1])), sep="\n")
