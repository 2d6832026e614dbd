"""Finds the other performances of a song: covers, live takes and arrangements.

In the order that data flows: `extraction` makes a track's `chroma`, which is stored; `sequence` joins it to
the melody; `signature` and `sketch` narrow a library to a few `candidates`; `alignment` lays the query over
each; and `scoring` says how far that goes beyond chance. `ranking` runs the search from end to end.

Pitch classes count from C. A transposition is the semitones from the query up to the track, modulo 12.
"""
