"""The games. Each is a plugin: entities, systems, sensors, scores, shapes and presets."""
