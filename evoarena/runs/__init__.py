"""Training, its settings, and what it stores."""
