"""Worlds, component columns, queries, the tick and random streams. Knows no game."""
