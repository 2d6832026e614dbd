"""The front door. Each search is imported when it is first used, since a whole command is short."""

from byear.library.arrays import Arrays
from byear.library.base import default_path
from byear.library.duplicates import Duplicates
from byear.library.keeping import Keeping
from byear.library.lyrics import LyricSearch
from byear.library.playlists import Playlists
from byear.library.searching import Searching
from byear.library.versions import Versions

__all__ = ["Library", "default_path"]


class Library(Keeping, Versions, Searching, Duplicates, LyricSearch, Playlists, Arrays):
    """The library in the folder `path`, which is made if it isn't there.

    Threads may share one, and other processes may add to it meanwhile. `progress` is told how long
    tasks are going. Every search and list takes `byear.filters.Filters`, such as `artist` and `bpm`,
    and a query that is an array needs its `sample_rate`.
    """
