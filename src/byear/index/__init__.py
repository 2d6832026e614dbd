"""Search indexes: memory-mapped files derived from the catalog, which can be deleted at any time."""
