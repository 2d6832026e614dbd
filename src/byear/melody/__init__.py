"""The melody engine: from a recording, a MIDI file or a hum to pitch over time, and the matching of the two.

`pitch` is in MIDI semitones, and 0 is silence. A `Contour` is one voice as it was heard; a `Hum` is a query
made ready for matching; a `Tune` is what is kept of a track. Hums and tunes run at 10 frames a second, with
their long silences closed up. Matching compares pitch classes, in `steps` of a quarter of a semitone, so
octaves never matter. A `cost` is a small integer, and lower is closer.
"""
