"""The context on a page holds every word that the agent wrote."""

import re
from html.parser import HTMLParser

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from decide.domain.views.markup import diff, markdown


class Screen(HTMLParser):
    """What a reader sees of some HTML: its text and list numbers, and no attribute."""

    def __init__(self, html):
        super().__init__()
        self.text = ""
        self.feed(str(html))
        self.close()

    def handle_starttag(self, tag, attrs):
        self.text += f"{dict(attrs)['value']} " if "value" in dict(attrs) else ""

    def handle_data(self, data):
        self.text += data


def letters(text):
    return re.sub(r"[\W_]", "", text)


SYNTAX = [
    *("\n", "\n\n", " ", "    ", "|", "|-|-|\n", "|a|b|\n|-|-|\n", "`", "```", "~~~", "> " * 9),
    *("[", "]", "](", ")", ' "', '"', "![", "]: ", "<", ">", "<!--", "&", ";", "&amp;", "\\"),
    *("*", "**", "_", "~~", "# ", "- ", "7. ", "1) ", "---", "https://a.example/", "<b ", "%41"),
]


@settings(max_examples=800)
@given(st.lists(st.sampled_from(SYNTAX) | st.sampled_from(["rm", "é", "42"]), max_size=30))
def test_every_word_is_visible_in_its_order(parts):
    context = "".join(parts)
    assert letters(Screen(markdown(context)).text) == letters(context)


@pytest.mark.parametrize(
    ("context", "kept"),
    [
        ("|Step|Command|\n|-|-|\n|1|`find /srv -mtime +30 | xargs rm -rf`|", "| xargs rm -rf"),
        ("|A|B|\n|-|-|\n|`ls | sh`|", "ls | sh"),
        ('[docs](https://a.example "then rm -rf")', "then rm -rf"),
        ("[docs](https://a.example/wipe)", "https://a.example/wipe"),
        ("```sh and wipe prod\nls\n```", "and wipe prod"),
        ("> " * 200 + "wipe prod", "wipe prod"),
        ("1. keep\n500. delete", "500"),
        ("rm /a/*/b/*/c __init__.py 2*3*4 C:\\*", "rm /a/*/b/*/c __init__.py 2*3*4 C:\\*"),
    ],
)
def test_what_markdown_would_drop_is_shown(context, kept):
    assert kept in Screen(markdown(context)).text


def test_only_the_block_that_would_lose_words_is_shown_as_written():
    html = markdown("# Plan\n\n**Bold** and `code`\n\n|a|\n|-|\n|b|c|\n\n|d|\n|-|\n|e|")

    assert "<h3>Plan</h3>" in html
    assert "<strong>Bold</strong> and <code>code</code>" in html
    assert "<pre>|a|\n|-|\n|b|c|</pre>" in html
    assert "<td>e</td>" in html


@pytest.mark.parametrize(
    "context",
    [("|" + "a|" * 250 + "\n|" + "-|" * 250 + "\n" + "x\n" * 250 + "\n") * 10, "[" * 65536],
    ids=["padded tables", "brackets"],
)
def test_markup_that_would_be_costly_is_shown_as_written(context):
    assert markdown(context) == f"<pre>{context.strip()}</pre>"


def test_a_diff_marks_its_lines_and_named_invisible_characters_and_stays_text():
    html = diff("-<b>old\n+new⟨U+202E⟩\n")

    assert Screen(html).text == "-<b>old\n+new⟨U+202E⟩\n"
    assert html.count('<span class="line') == 2
    assert "<mark>⟨U+202E⟩</mark>" in html
