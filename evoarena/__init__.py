"""An entity-component-system engine in which brains and bodies evolve."""

__version__ = "0.1.0"
