"""Spectral-peak fingerprints: which recording a clip is from, and which recordings are the same.

Audio is mono at 8 kHz. A `frame` is 32 ms, and frame `i` is centred on sample `256 * i`. A clip is
analysed twice as finely, in `ticks` of 16 ms. A `bin` is 7.8 Hz. A peak's `rank` runs from 0, for the two
strongest within half a second of it, to 15. A `track` is a place in the batch that a table was built from.
`certainty` is in standard deviations above what an unrelated recording would score.
"""
