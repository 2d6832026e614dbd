"""Each search, as functions that join a `Collection` to an engine. `Library` is their front door."""
