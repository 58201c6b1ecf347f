"""The data on programs is whole, and each of its examples is true."""

import re

import pytest

from decide.domain.tool_calls import knowledge
from decide.domain.tool_calls.shell import handlers, programs
from decide.domain.tool_calls.shell.value_patterns import IS_HARMLESS
from support import ROOT
from support.effects import command, needs

EXAMPLES = {line: said for e in programs.known().values() for line, said in e.examples.items()}
GUIDE = (ROOT / "shared/decide/domain/tool_calls/knowledge/programs/README.md").read_text()


@pytest.mark.parametrize("line", EXAMPLES)
def test_an_example_needs_what_it_says(line):
    assert needs(command(line)) == EXAMPLES[line]


def test_every_role_and_handler_that_the_data_names_exists_and_is_explained():
    roles = set(knowledge.table("words")["harmless_variables"])
    for program in programs.known().values():
        operands = [program.operands, *(each.operands or "" for each in program.variants)]
        roles |= {*program.roles.values(), *" ".join(operands).replace("...", "").split()}
    explained = set(re.findall(r"`([a-z-]+)`", GUIDE)) | set(IS_HARMLESS)

    assert roles - {programs.SWITCH, programs.OPTIONAL} <= explained
    assert {each.handler for each in programs.known().values()} == {None, *handlers.BY_NAME}
