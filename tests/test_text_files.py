import pytest

from decide.settings.files import as_text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, ending):
    text = "Which café?\n\n- one\n- two\n"
    assert as_text(text.replace("\n", ending).encode(encoding), "notes.md") == text
