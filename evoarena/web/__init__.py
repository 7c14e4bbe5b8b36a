"""Watching a run in a browser. The server only reads the run, so training never waits for it."""
