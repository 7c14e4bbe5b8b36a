"""Asteroids."""
