"""Cover art made small. Whatever a file holds, what comes out is a plain JPEG."""

import io
from fractions import Fraction

import av

_OPTIONS = {
    "format_whitelist": "jpeg_pipe,png_pipe,webp_pipe,bmp_pipe,gif,gif_pipe",
    "protocol_whitelist": "none",
}
_DECODER_OPTIONS = {"max_pixels": str(40_000_000)}


def thumbnail(picture: bytes, *, size: int) -> bytes | None:
    """A JPEG of at most `size` pixels a side; None where `picture` is damaged or over 40 megapixels."""
    try:
        with av.open(
            io.BytesIO(picture), "r", container_options=_OPTIONS, options=_DECODER_OPTIONS
        ) as source:
            source.streams.video[0].codec_context.options = dict(_DECODER_OPTIONS)
            frame = next(source.decode(video=0))
    except av.FFmpegError, StopIteration:
        return None
    scale = min(1, size / max(frame.width, frame.height))
    encoder = av.VideoCodecContext.create("mjpeg", "w")
    encoder.width, encoder.height = max(1, round(frame.width * scale)), max(1, round(frame.height * scale))
    encoder.pix_fmt, encoder.qmax, encoder.time_base = "yuvj444p", 4, Fraction(1)
    small = frame.reformat(encoder.width, encoder.height, encoder.pix_fmt, interpolation="AREA")
    return b"".join(map(bytes, [*encoder.encode(small), *encoder.encode(None)]))
