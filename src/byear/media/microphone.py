"""The default input device, through sounddevice (the `microphone` extra) and PortAudio."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from byear.arrays import FloatArray
from byear.errors import QueryError

_BLOCK_SECONDS = 0.05
_OTHER_WAYS = "You can also name a recorded file, or record in the browser with `byear serve`."


@contextmanager
def microphone() -> Iterator[tuple[Iterator[FloatArray], int]]:
    """Opens the device at its own rate. Gives an endless stream of short mono blocks, and that rate."""
    sounddevice = _sounddevice()
    try:
        sample_rate = round(sounddevice.query_devices(kind="input")["default_samplerate"])
    except sounddevice.PortAudioError, ValueError:
        raise QueryError(
            f"No microphone found. Plug one in, or choose one in the system's sound settings. {_OTHER_WAYS}"
        ) from None
    try:
        with sounddevice.InputStream(samplerate=sample_rate, channels=1, dtype="float32") as stream:
            yield _blocks(stream, round(_BLOCK_SECONDS * sample_rate)), sample_rate
    except sounddevice.PortAudioError as error:
        raise QueryError(
            f"The microphone failed: {error.args[0]}. Another program may be using it. {_OTHER_WAYS}"
        ) from None


def _blocks(stream: Any, size: int) -> Iterator[FloatArray]:
    while True:
        yield stream.read(size)[0][:, 0]


def _sounddevice() -> Any:
    try:
        import sounddevice
    except ImportError:
        raise QueryError(
            f"Recording needs byear's `microphone` extra: run `pip install sounddevice`. {_OTHER_WAYS}"
        ) from None
    except OSError:
        raise QueryError(
            "Recording needs PortAudio: on Debian or Ubuntu, run `sudo apt install libportaudio2`. "
            + _OTHER_WAYS
        ) from None
    return sounddevice
