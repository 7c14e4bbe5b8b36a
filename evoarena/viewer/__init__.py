"""The pygame window and GIF export. Viewers only read a simulation."""

import os

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
os.environ.setdefault("SDL_NO_SIGNAL_HANDLERS", "1")  # Python decides what Ctrl-C and SIGTERM do
