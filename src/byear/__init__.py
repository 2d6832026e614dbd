"""Search your own music by sound."""
