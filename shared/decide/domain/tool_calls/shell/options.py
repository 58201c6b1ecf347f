"""Sorts a command's arguments into verbs, flags and operands, by what is known of its program."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from decide.domain.tool_calls.arguments import Argument
from decide.domain.tool_calls.shell import programs
from decide.domain.tool_calls.shell.programs import OPTIONAL, SWITCH, Program

_TAKE_THE_REST = ("command", "args")
"""From an operand with one of these roles on, flags belong to something else."""


class Value(NamedTuple):
    """An operand, or the value of a flag."""

    role: str
    argument: Argument
    flag: str = ""
    flag_at: int = 0


@dataclass
class Options:
    arguments: Sequence[Argument]
    verbs: list[Argument]
    """The program and its verbs, like `git`, `stash` and `pop`."""
    program: Program
    """With the variants applied that the flags call for."""
    after_the_verbs: Sequence[Argument]
    flags: dict[str, int] = field(default_factory=dict)
    """Each flag after the last verb, with its position."""
    values: list[Value] = field(default_factory=list)
    operands: list[Value] = field(default_factory=list)
    unknown: list[Argument] = field(default_factory=list)
    variant_at: int | None = None
    """The position of the last flag that changed what the program does."""
    other_verb: Sequence[Argument] = ()
    """A verb that is not listed, with all that follows it."""

    @property
    def name(self) -> str:
        return " ".join(each.text for each in self.verbs)

    def has(self, *flags: str) -> bool:
        return not self.flags.keys().isdisjoint(flags)

    def value_of(self, *flags: str) -> list[Argument]:
        return [each.argument for each in self.values if each.flag in flags]

    def does(self, behaviour: programs.Behaviour, says: str = "") -> None:
        """Changes what the program is taken to do."""
        self.program = self.program.model_copy(update={"does": behaviour, "says": says})

    def operands_or_default(self) -> list[Value]:
        if default := self.program.default:
            role = self.program.operands.split()[-1].removesuffix("...")
            if all(each.role != role for each in self.operands):
                return [*self.operands, Value(role, Argument(default))]
        return self.operands


def read(name: str, arguments: Sequence[Argument]) -> Options:
    """`name` is a listed program, and `arguments` are all of the command's words."""
    first, *rest = arguments
    given = Options(arguments, [first._replace(text=name)], programs.known()[name], rest)
    operands = _read_words(given, rest[::-1])
    _apply_variants(given, len(operands))
    roles = given.program.operands.split()
    # With `grep -e PATTERN`, the first operand is already a file.
    if roles[:1] in (["pattern"], ["sed-script"]) and roles[0] in {e.role for e in given.values}:
        del roles[0]
    for number, argument in enumerate(operands):
        if role := _role_of_operand(roles, number):
            given.operands.append(Value(role, argument))
        else:
            given.unknown.append(argument)
    return given


def _role_of_operand(roles: list[str], number: int) -> str | None:
    """A role that ends in `...`, or that takes the rest, is that of all later operands too."""
    if number < len(roles):
        return roles[number].removesuffix("...")
    if roles and (roles[-1].endswith("...") or roles[-1] in _TAKE_THE_REST):
        return roles[-1].removesuffix("...")
    return None


def _read_words(given: Options, waiting: list[Argument]) -> list[Argument]:
    """Reads the verbs and flags, and gives the operands. The next word is the last in `waiting`."""
    operands: list[Argument] = []
    flags_ended = False
    while waiting:
        argument = waiting.pop()
        word = argument.text
        program = given.program
        role = _role_of_operand(program.operands.split(), len(operands))
        if role == "args" and (operands or "-ANY" in program.roles):
            flags_ended = True
            if word.startswith("-") and "-ANY" in program.roles:
                given.flags[word] = argument.position
        is_a_flag = (word.startswith("-") and word != "-") or word in program.roles
        with_a_verb = f"{given.name} {word}"
        if word == "--" and not flags_ended:
            flags_ended = True
            given.flags[word] = argument.position
        elif not (operands or flags_ended or " " in word) and with_a_verb in programs.known():
            given.verbs.append(argument)
            given.program = programs.known()[with_a_verb]
            given.after_the_verbs = waiting[::-1]
            given.flags.clear()
        elif is_a_flag and not flags_ended:
            _read_flags(given, argument, waiting)
        elif program.other_verbs and not operands:
            given.other_verb = [argument, *waiting[::-1]]
            break
        else:
            operands.append(argument)
            flags_ended |= role in _TAKE_THE_REST
    return operands


def _read_flags(given: Options, argument: Argument, waiting: list[Argument]) -> None:
    """Reads one word of flags, and any value that follows it."""
    roles = given.program.roles
    name, _, attached = argument.text.partition("=")
    if "-WORDS" in roles and ":" in name:  # As in xcodebuild's `-only-testing:Cart`.
        name, _, attached = argument.text.partition(":")
    if "-ANY" in roles:
        given.flags[name] = argument.position
        return
    if argument.may_split:
        given.unknown.append(argument)
    if "-NUMBER" in roles and re.fullmatch(r"-\d+", argument.text):
        return
    if argument.text in roles:
        _read_flag(given, argument, argument.text, None, waiting)
    elif name in roles and (len(name) > 2 or "-WORDS" in roles):
        _read_flag(given, argument, name, attached, waiting)
    elif name.startswith("--") or "-WORDS" in roles:
        given.flags[name] = argument.position
        given.unknown.append(argument)
    else:
        for end, letter in enumerate(argument.text[1:], 2):  # As in `-la` or `-n5`.
            flag = f"-{letter}"
            if roles.get(flag, SWITCH) != SWITCH:
                _read_flag(given, argument, flag, argument.text[end:] or None, waiting)
                return
            given.flags[flag] = argument.position
            given.unknown += [] if flag in roles else [argument]


def _read_flag(
    given: Options, argument: Argument, flag: str, attached: str | None, waiting: list[Argument]
) -> None:
    """Notes a listed flag with its value, which is attached to it or else is the next word."""
    role = given.program.roles[flag]
    given.flags.setdefault(flag, argument.position)
    taken: list[Argument] = []
    if role == SWITCH:
        # Go's programs take `-v=true`.
        given.unknown += [] if attached in (None, "true") else [argument]
    elif role == OPTIONAL:
        # On macOS, `sed -i` takes an empty word for "no backup".
        if flag == "-i" and waiting and not waiting[-1].text:
            waiting.pop()
        if flag in ("-i", "--in-place") and "/" in (attached or ""):  # A backup somewhere else.
            given.unknown.append(argument)
    elif attached is not None:
        taken = [argument._replace(text=attached, is_glob=False)]
    elif role == "command":  # It runs up to `;` or `+`, as with `find -exec`.
        while waiting and (word := waiting.pop()).text not in (";", "+"):
            taken.append(word)
    else:
        count = min(2 if role == "pair" else 1, len(waiting))
        taken = [waiting.pop() for _ in range(count)]
    given.values += [Value(role, each, flag, argument.position) for each in taken]


def _apply_variants(given: Options, operand_count: int) -> None:
    # Many programs take the start of a long flag for all of it.
    unlisted = [each for each in given.flags if len(each) > 2 and each not in given.program.roles]
    for variant in given.program.variants:
        flags = [each for each in variant.roles if each in given.flags]
        flags += [each for each in unlisted if any(e.startswith(each) for e in variant.roles)]
        if flags:
            given.variant_at = max(given.variant_at or 0, min(given.flags[each] for each in flags))
        if flags or (variant.from_operand and operand_count >= variant.from_operand):
            given.program = given.program.varied(variant)
