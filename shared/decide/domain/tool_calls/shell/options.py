"""Parses a command's arguments into subcommands, flags and operands, using its program's table.

The table gives each operand and each flag's value a role, such as `read` for a path to read. It may
also have variants, which change the description when a flag is present, as with `sed -i`.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from decide.domain.tool_calls.arguments import Argument
from decide.domain.tool_calls.shell import programs
from decide.domain.tool_calls.shell.programs import OPTIONAL, SWITCH, Program

_TAKE_THE_REST = ("command", "args")
"""After an operand with one of these roles, flags are another command's: `time ls -l`."""


class Value(NamedTuple):
    """An operand, or the value of a flag."""

    role: str
    argument: Argument
    flag: str = ""
    flag_at: int = 0  # The flag's position in the command.


@dataclass
class Options:
    arguments: Sequence[Argument]
    name_words: list[Argument]
    """The program and its subcommands, like `git`, `stash` and `pop`."""
    program: Program
    """Its table, with the variants that match this command applied."""
    after_the_name: Sequence[Argument]
    flags: dict[str, int] = field(default_factory=dict)
    """Each flag after the last subcommand, with its position in the command."""
    values: list[Value] = field(default_factory=list)  # The values of flags.
    operands: list[Value] = field(default_factory=list)
    unknown: list[Argument] = field(default_factory=list)  # Unlisted flags and surplus operands.
    variant_at: int | None = None
    """The position of the last flag that changed what the program does."""
    unlisted_subcommand: Sequence[Argument] = ()
    """A subcommand that has no table, with all the arguments after it."""

    @property
    def name(self) -> str:
        return " ".join(each.text for each in self.name_words)

    def has(self, *flags: str) -> bool:
        return not self.flags.keys().isdisjoint(flags)

    def value_of(self, *flags: str) -> list[Argument]:
        return [each.argument for each in self.values if each.flag in flags]

    def set_behaviour(self, behaviour: programs.Behaviour, says: str = "") -> None:
        """Changes what the program is taken to do."""
        self.program = self.program.model_copy(update={"does": behaviour, "says": says})

    def operands_or_default(self) -> list[Value]:
        if default := self.program.default:
            role = self.program.operands.split()[-1].removesuffix("...")
            if all(each.role != role for each in self.operands):
                return [*self.operands, Value(role, Argument(default))]
        return self.operands


def parse(name: str, arguments: Sequence[Argument]) -> Options:
    """`name` is the key of the program's table, and `arguments` are all of the command's words."""
    first, *rest = arguments
    parsed = Options(arguments, [first._replace(text=name)], programs.known()[name], rest)
    operands = _read_words(parsed, rest[::-1])
    _apply_variants(parsed, len(operands))
    roles = parsed.program.operands.split()
    # With `grep -e PATTERN`, the first operand is already a file.
    if roles[:1] in (["pattern"], ["sed-script"]) and roles[0] in {e.role for e in parsed.values}:
        del roles[0]
    for number, argument in enumerate(operands):
        if role := _role_of_operand(roles, number):
            parsed.operands.append(Value(role, argument))
        else:
            parsed.unknown.append(argument)
    return parsed


def _role_of_operand(roles: list[str], number: int) -> str | None:
    """The operand's role, or None if it is surplus. A last role like `read...` repeats."""
    if number < len(roles):
        return roles[number].removesuffix("...")
    if roles and (roles[-1].endswith("...") or roles[-1] in _TAKE_THE_REST):
        return roles[-1].removesuffix("...")
    return None


def _read_words(parsed: Options, remaining: list[Argument]) -> list[Argument]:
    """Records subcommands and flags, and returns the operands. `remaining` is in reverse order."""
    operands: list[Argument] = []
    flags_ended = False
    while remaining:
        argument = remaining.pop()
        word = argument.text
        program = parsed.program
        role = _role_of_operand(program.operands.split(), len(operands))
        if role == "args" and (operands or "-ANY" in program.roles):
            flags_ended = True
            if word.startswith("-") and "-ANY" in program.roles:
                parsed.flags[word] = argument.position
        is_a_flag = (word.startswith("-") and word != "-") or word in program.roles
        longer_name = f"{parsed.name} {word}"
        if word == "--" and not flags_ended:
            flags_ended = True
            parsed.flags[word] = argument.position
        elif not (operands or flags_ended or " " in word) and longer_name in programs.known():
            parsed.name_words.append(argument)
            parsed.program = programs.known()[longer_name]
            parsed.after_the_name = remaining[::-1]
            parsed.flags.clear()
        elif is_a_flag and not flags_ended:
            _read_flags(parsed, argument, remaining)
        elif program.other_verbs and not operands:
            parsed.unlisted_subcommand = [argument, *remaining[::-1]]
            break
        else:
            operands.append(argument)
            flags_ended |= role in _TAKE_THE_REST
    return operands


def _read_flags(parsed: Options, argument: Argument, remaining: list[Argument]) -> None:
    """Reads one word of flags, and any value that follows it.

    A table may list `-ANY` (all flags pass), `-NUMBER` (`-20` passes) or `-WORDS` (`-ab` is one
    flag).
    """
    roles = parsed.program.roles
    name, _, attached = argument.text.partition("=")
    if "-WORDS" in roles and ":" in name:  # As in xcodebuild's `-only-testing:Cart`.
        name, _, attached = argument.text.partition(":")
    if "-ANY" in roles:
        parsed.flags[name] = argument.position
        return
    if argument.may_split:
        parsed.unknown.append(argument)
    if "-NUMBER" in roles and re.fullmatch(r"-\d+", argument.text):
        return
    if argument.text in roles:
        _read_flag(parsed, argument, argument.text, None, remaining)
    elif name in roles and (len(name) > 2 or "-WORDS" in roles):
        _read_flag(parsed, argument, name, attached, remaining)
    elif name.startswith("--") or "-WORDS" in roles:
        parsed.flags[name] = argument.position
        parsed.unknown.append(argument)
    else:
        for end, letter in enumerate(argument.text[1:], 2):  # As in `-la` or `-n5`.
            flag = f"-{letter}"
            if roles.get(flag, SWITCH) != SWITCH:
                _read_flag(parsed, argument, flag, argument.text[end:] or None, remaining)
                return
            parsed.flags[flag] = argument.position
            parsed.unknown += [] if flag in roles else [argument]


def _read_flag(
    parsed: Options, argument: Argument, flag: str, attached: str | None, remaining: list[Argument]
) -> None:
    """Notes a listed flag with its value, which is attached to it or else is the next word."""
    role = parsed.program.roles[flag]
    parsed.flags.setdefault(flag, argument.position)
    taken: list[Argument] = []
    if role == SWITCH:
        # Go's programs take `-v=true`.
        parsed.unknown += [] if attached in (None, "true") else [argument]
    elif role == OPTIONAL:
        # On macOS, `sed -i` takes an empty word for "no backup".
        if flag == "-i" and remaining and not remaining[-1].text:
            remaining.pop()
        if flag in ("-i", "--in-place") and "/" in (attached or ""):  # A backup somewhere else.
            parsed.unknown.append(argument)
    elif attached is not None:
        taken = [argument._replace(text=attached, is_glob=False)]
    elif role == "command":  # The command ends at `;` or `+`, as with `find -exec`.
        while remaining and (word := remaining.pop()).text not in (";", "+"):
            taken.append(word)
    else:
        count = min(2 if role == "pair" else 1, len(remaining))
        taken = [remaining.pop() for _ in range(count)]
    parsed.values += [Value(role, each, flag, argument.position) for each in taken]


def _apply_variants(parsed: Options, operand_count: int) -> None:
    # Many programs accept an abbreviated flag, so an unlisted `--forc` counts as `--force`.
    unlisted = [each for each in parsed.flags if len(each) > 2 and each not in parsed.program.roles]
    for variant in parsed.program.variants:
        flags = [each for each in variant.roles if each in parsed.flags]
        flags += [each for each in unlisted if any(e.startswith(each) for e in variant.roles)]
        if flags:
            parsed.variant_at = max(
                parsed.variant_at or 0, min(parsed.flags[each] for each in flags)
            )
        if flags or (variant.from_operand and operand_count >= variant.from_operand):
            parsed.program = parsed.program.with_variant(variant)
