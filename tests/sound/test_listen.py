"""Recording in the terminal, with a stand-in for sounddevice: test machines have no microphone."""

import os
import sys
import time
from contextlib import nullcontext
from types import SimpleNamespace

import numpy as np
import pytest

from byear.cli.listen import record
from byear.errors import QueryError


class PortAudioError(Exception):
    pass


def fail(*args, **options):
    raise PortAudioError("Device unavailable")


def plug_in(monkeypatch, read=None, **parts):
    device = {
        "PortAudioError": PortAudioError,
        "query_devices": lambda kind: {"default_samplerate": 44100.0},
        "InputStream": lambda **options: nullcontext(SimpleNamespace(read=read)),
    }
    monkeypatch.setitem(sys.modules, "sounddevice", SimpleNamespace(**device | parts))


def steady(level):
    return lambda size: (np.full((size, 1), level, np.float32), False)


def test_a_recording_stops_at_its_limit_and_leaves_standard_output_alone(monkeypatch, capsys):
    plug_in(monkeypatch, steady(0.25))
    samples, sample_rate = record("Hum now.", 2)
    assert (samples.tolist(), sample_rate) == ([0.25] * 88200, 44100)
    out, err = capsys.readouterr()
    assert not out
    assert "Hum now." in err


def test_a_terminal_shows_the_level(monkeypatch, capsys):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    plug_in(monkeypatch, steady(10 ** (-20 / 20)))
    record("Hum now.", 1)
    last = capsys.readouterr().err.rpartition("█" * 20)[2]
    assert (last.count("█"), last.count("░")) == (0, 10)


@pytest.mark.skipif(not hasattr(os, "openpty"), reason="this system has no pseudo-terminals")
def test_enter_stops_the_recording(monkeypatch):
    def slowly(size):
        time.sleep(0.05)
        return steady(0.25)(size)

    plug_in(monkeypatch, slowly)
    keyboard, terminal = os.openpty()
    with os.fdopen(keyboard, "wb", buffering=0) as keys, os.fdopen(terminal) as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        keys.write(b"\n")
        samples, sample_rate = record("Hum now.", 30)
    assert 0 < len(samples) < 30 * sample_rate


@pytest.mark.parametrize(
    ("parts", "message"),
    [
        ({"query_devices": fail}, "No microphone found"),
        ({"InputStream": fail}, "Device unavailable. Another program"),
        ({"read": fail}, "Device unavailable"),
        ({"read": steady(0)}, "is silent. Unmute"),
    ],
)
def test_trouble_with_the_device_is_explained(monkeypatch, parts, message):
    plug_in(monkeypatch, **parts)
    with pytest.raises(QueryError, match=message):
        record("Hum now.", 1)


@pytest.mark.parametrize(
    ("error", "message"), [("ImportError", "`microphone` extra"), ("OSError", "libportaudio2")]
)
def test_missing_software_is_named(monkeypatch, tmp_path, error, message):
    (tmp_path / "sounddevice.py").write_text(f"raise {error}")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "sounddevice", raising=False)
    with pytest.raises(QueryError, match=message):
        record("Hum now.", 1)
