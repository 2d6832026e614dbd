"""A small library of public-domain tunes, played by byear's own synthesiser, and simulated queries for it.

Everything is seeded: the same call gives the same sound. Times are seconds into a tune's recording,
which are also those of its MIDI file.
"""
