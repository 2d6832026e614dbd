"""Yang (2024), "Audio feature extraction: research on retrieval and matching of hummed melodies".

| Step                                           | In the paper          | Module     |
|------------------------------------------------|-----------------------|------------|
| Framing, noise reduction, harmonic-sum pitch   | steps 1-2, equation 1 | `pitch`    |
| A track's pitch sequence, as it is stored      | step 2                | `analysis` |
| Segments, which are the melody feature vectors | section 3.1           | `segments` |
| K-means labels the segments                    | step 3                | `kmeans`   |
| The BPNN learns the labels                     | steps 4-5, equation 2 | `bpnn`     |
| DTW, among the segments of the same class      | test step 4, eq. 3    | `dtw`      |
| The three systems that are compared            | section 3.2           | `systems`  |

A `segment` is a few seconds of pitch, less its key. A new one starts every 0.2 s, so a tune is a sequence of
segments, and DTW runs along that sequence. A `code` is what is compared of a segment, in bytes: its pitch
for the system `dtw`, and the BPNN's hidden layer for the other two.
"""
