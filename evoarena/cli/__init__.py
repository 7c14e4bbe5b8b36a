"""The command line. It imports a command's code only to run it, so that `--help` is instant."""

import importlib
import sys
from collections.abc import Sequence

from evoarena.cli.parser import parse
from evoarena.errors import UsageError, WorkerError

BAD_USAGE, FAILED, INTERRUPTED = 2, 1, 130


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        options = parse(sys.argv[1:] if arguments is None else list(arguments))
        importlib.import_module("evoarena.plugins").load_plugins(options.plugin)
        module, function = options.handler.split(":")
        return int(getattr(importlib.import_module(f"evoarena.cli.{module}"), function)(options) or 0)
    except UsageError as error:
        return _fail(str(error), BAD_USAGE)
    except WorkerError as error:
        return _fail(str(error), FAILED)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), FAILED)
    except KeyboardInterrupt:
        return INTERRUPTED


def _fail(message: str, status: int) -> int:
    print(f"evoarena: {' '.join(message.splitlines())}", file=sys.stderr)
    return status
