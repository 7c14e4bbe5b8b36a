"""`python main.py` is the `evoarena` command, from a checkout."""

import sys

from evoarena.cli import main

if __name__ == "__main__":
    sys.exit(main())
