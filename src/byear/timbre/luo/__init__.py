"""Luo, Liu, Tao and Shi (2014), "Content-based retrieval of music using mel frequency cepstral coefficient".

| Step                                              | In the paper           | Module     |
|---------------------------------------------------|------------------------|------------|
| The excerpt, and what is stored of it             | section 3.1            | `analysis` |
| Pre-emphasis, Hamming window, mel filters, DCT    | section 2.2, eq. 1     | `mfcc`     |
| LBG, k-means, and a Gaussian for each cluster     | section 3.1, eq. 10-11 | `clusters` |
| Symmetric KL divergence                           | eq. 2-3                | `kl`       |
| Earth mover's distance, and its lower bounds      | eq. 4-9                | `emd`      |
| The nearest tracks                                | section 2.1            | `ranking`  |

`frames` are MFCC vectors, one a row. A `signature` is a track's clusters; a cluster of weight 0 is empty.
The `ground` distance between two clusters is their symmetric KL divergence. Distances are in nats.
"""
