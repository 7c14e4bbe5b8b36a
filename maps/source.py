"""The text of a map or track, from a shipped name or a user's file."""

import dataclasses
from pathlib import Path

SHIPPED_FOLDER = Path(__file__).parent
MAX_FILE_BYTES = 8 * 2**20


class MapError(ValueError):
    """A map or track that cannot be used. The message names the file and the cause."""


@dataclasses.dataclass(frozen=True)
class MapSource:
    name: str
    text: str
    shipped: bool = False


def read_source(name: str, shipped: dict[str, str]) -> MapSource:
    """`shipped` gives the file name of each shipped map; any other name is a path."""
    path = SHIPPED_FOLDER / shipped[name] if name in shipped else Path(name).expanduser()
    if not path.is_file():
        raise MapError(f"map {name!r} is neither a file nor one of {', '.join(shipped)}")
    if (size := path.stat().st_size) > MAX_FILE_BYTES:
        raise MapError(f"{name}: {size:,} bytes is over the limit of {MAX_FILE_BYTES:,}")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise MapError(f"{name}: not UTF-8 text; save it as UTF-8") from None
    return MapSource(name if name in shipped else path.name, text, name in shipped)
