"""Audio files in the formats that browsers send, and in those that they can't play."""

import io

import av
import numpy as np


def encode(channels, *, sample_rate, container, codec, options=None):
    """The bytes of a file that holds `channels`, of shape (1 or 2, samples)."""
    file = io.BytesIO()
    layout = "mono" if len(channels) == 1 else "stereo"
    with av.open(file, "w", format=container, options=options) as output:
        stream = output.add_stream(codec, rate=sample_rate, layout=layout)
        stream.codec_context.bit_rate = 96_000
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(channels, np.float32), "fltp", layout)
        frame.sample_rate, frame.pts = sample_rate, 0
        output.mux([*stream.encode(frame), *stream.encode(None)])
    return file.getvalue()
