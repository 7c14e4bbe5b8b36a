"""The tank arena."""
