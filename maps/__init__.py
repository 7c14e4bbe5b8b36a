"""Tile maps and tracks: the shipped files and their loaders."""
