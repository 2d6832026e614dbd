"""What a recording sounds like: one vector a track for the default search, and Luo et al.'s method in `luo`.

Spectrograms have time on their first axis. A `vector` has length 1, so that the dot product of two is
their cosine. A `row` is a track's place in a matrix of vectors.
"""
