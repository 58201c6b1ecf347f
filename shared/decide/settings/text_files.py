"""Reads text files as people save them: with a BOM or CRLF, in UTF-16 or Windows-1252."""

import codecs
import contextlib
import io
import json
from functools import lru_cache
from typing import IO

from decide.domain.errors import BadInput


def _decoded(data: bytes) -> str:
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
    text = _decoded(data)
    if "\0" in text:
        raise BadInput(f"{name} is not text. Save it as UTF-8.")
    return io.StringIO(text, newline=None).read()


def as_text_stream(file: IO[bytes]) -> IO[str]:
    """The text of a file that is too large to hold in memory.

    No sample from its start can tell UTF-8 from Windows-1252, since the first accent may come
    megabytes later. So bytes that are not UTF-8 are decoded where they stand.
    """
    buffered = io.BufferedReader(file)  # type: ignore[type-var]
    return io.TextIOWrapper(buffered, json.detect_encoding(buffered.peek(4)[:4]), __name__)


_decoded_once = lru_cache(maxsize=256)(_decoded)


def _stray_bytes(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    if error.encoding != "utf-8":
        return "\N{REPLACEMENT CHARACTER}", error.end
    return _decoded_once(error.object[error.start : error.end]), error.end


codecs.register_error(__name__, _stray_bytes)
