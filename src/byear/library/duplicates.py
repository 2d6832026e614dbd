"""Finding the recordings that are there more than once."""

from __future__ import annotations  # or inspect.signature fails on the names that only checkers import

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Unpack

from byear.filters import Filters, Where
from byear.library.base import Opened, several
from byear.results import AnyPath, Failure

if TYPE_CHECKING:
    from byear.search.duplicates import Group


class Duplicates(Opened):
    def duplicates(
        self,
        paths: AnyPath | Sequence[AnyPath] | None = None,
        *,
        prefer: AnyPath | Sequence[AnyPath] = (),
        on_skip: Callable[[Failure], None] | None = None,
        **filters: Unpack[Filters],
    ) -> list[Group]:
        """Groups of files with the same recording, the best copy first.

        With `paths`, only the groups of those files and folders, which needn't have been added. Of copies
        that sound as good, one in a folder of `prefer` is the best. `on_skip` hears of each file that is
        left out because it has changed or can't be read.
        """
        from byear.search.duplicates import duplicates

        return duplicates(
            self._collection,
            where=Where.of(**filters),
            paths=None if paths is None else several(paths),
            prefer=several(prefer),
            on_skip=on_skip,
        )
