"""What sets copies of a recording apart: where two waveforms differ, and which holds more of the sound.

`measures` describes one recording, `alignment` and `comparison` set two side by side, `direction` and
`framing` find which was made from which, `ranking` says which holds more, and `verdict` whether they are
copies at all. Waveforms are mono at 16 kHz. Of a pair, `ours` is side 0 and `theirs` side 1, and times are
seconds of ours. Thresholds were chosen on seeds 0 to 9 of benchmarks/duplicates.py.
"""
