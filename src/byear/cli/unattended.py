"""What the commands that run for months have in common: a plain log, and a clean stop on SIGTERM."""

import gc
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from byear.cli.output import safe


class _PlainLines(logging.Formatter):
    def formatMessage(self, record: logging.LogRecord) -> str:
        return safe(super().formatMessage(record))


@contextmanager
def unattended(*, verbose: bool = False) -> Iterator[logging.Logger]:
    """Within this, byear logs to standard error, and SIGTERM or Ctrl-C ends the block without an error.

    Other packages log only their warnings and errors, since their other lines may quote a password.
    """
    handler, log = logging.StreamHandler(sys.stderr), logging.getLogger("byear")
    handler.setFormatter(_PlainLines("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logging.basicConfig(handlers=[handler])
    log.setLevel(logging.DEBUG if verbose else logging.INFO)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    gc.set_threshold(50_000)  # it will have garbage, which a short command hasn't
    with suppress(KeyboardInterrupt):
        yield log
    log.info("Stopped.")
