"""Gymnasium and PettingZoo environments over the same systems."""
