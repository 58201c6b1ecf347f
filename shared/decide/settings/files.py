"""Reads text files as people save them: with a BOM or CRLF, in UTF-16 or Windows-1252."""

import io

from decide.domain.errors import BadInput


def as_text(data: bytes, name: str) -> str:
    from charset_normalizer import from_bytes

    found = from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=100, preemptive_behaviour=False
    ).best()
    if found is None:
        raise BadInput(f"{name} is not text. Save it as UTF-8.")
    return io.StringIO(str(found), newline=None).read()
