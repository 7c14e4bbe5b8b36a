"""Reusable components and systems: physics, collision, perception, weapons and pickups."""
