"""Reads text files as people save them: with a BOM or CRLF, in UTF-16 or Windows-1252."""

import codecs
import contextlib
import io
import json
from functools import lru_cache
from typing import IO

from decide.domain.errors import BadInput


def _decode(data: bytes) -> str:
    """Decodes by the byte order mark, if there is one, or else as the first encoding that fits."""
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        with contextlib.suppress(UnicodeDecodeError):
            return data.decode(json.detect_encoding(data))
    data = data.removeprefix(codecs.BOM_UTF8)
    for encoding in ("utf-8", "cp1252"):
        with contextlib.suppress(UnicodeDecodeError):
            return data.decode(encoding)
    return data.decode("latin-1")


def as_text(data: bytes, name: str) -> str:
    """The text of a whole file, with every line ending as a newline."""
    text = _decode(data)
    if "\0" in text:
        raise BadInput(f"{name} is not text. Save it as UTF-8.")
    return io.StringIO(text, newline=None).read()


def as_text_stream(file: IO[bytes]) -> IO[str]:
    """The text of a file that is too large to hold in memory.

    No sample from its start can tell UTF-8 from Windows-1252, since the first accent may come
    megabytes later. So an error handler, registered below as `__name__`, decodes non-UTF-8 bytes.
    """
    buffered = io.BufferedReader(file)  # type: ignore[type-var]
    return io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)[:4]), __name__)


_decode_cached = lru_cache(maxsize=256)(_decode)


def _decode_invalid_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    if error.encoding != "utf-8":
        return "\N{REPLACEMENT CHARACTER}", error.end
    return _decode_cached(error.object[error.start : error.end]), error.end


codecs.register_error(__name__, _decode_invalid_bytes)
