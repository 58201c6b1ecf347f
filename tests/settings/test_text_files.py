import io

import pytest

from decide.domain.errors import BadInput
from decide.settings.text_files import as_text, as_text_stream

ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"]


@pytest.mark.parametrize("encoding", ENCODINGS)
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, ending):
    text = "Which café?\n\n- one\n- two\n"
    assert as_text(text.replace("\n", ending).encode(encoding), "notes.md") == text


@pytest.mark.parametrize("text", ["✓ ok", "€", "é", "日本", ""])
def test_short_utf_8_is_not_taken_for_another_encoding(text):
    assert as_text(text.encode(), "stdin") == text


def test_a_byte_that_windows_1252_lacks_is_read_as_latin_1():
    assert as_text(b"caf\xe9 \x81", "notes.md") == "café \x81"


def test_a_binary_file_is_refused_by_name():
    with pytest.raises(BadInput, match=r"logo\.png is not text"):
        as_text(b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "logo.png")


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_a_stream_reads_the_same_when_its_first_accent_comes_late(encoding):
    text = "plain\n" * 200_000 + "café “crème” €5"
    assert as_text_stream(io.BytesIO(text.encode(encoding))).read() == text
