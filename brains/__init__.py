"""Observations to actions, a batch at a time. Knows no game."""
