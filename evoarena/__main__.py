"""`python -m evoarena`."""

import sys

from evoarena.cli import main

if __name__ == "__main__":
    sys.exit(main())
