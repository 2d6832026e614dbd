"""From files to features: the pure analysis of one file, the workers that run it, and the `add` loop."""
