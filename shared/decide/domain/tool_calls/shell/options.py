"""Sorts a command's arguments into verbs, flags and operands, by what is known of its program."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from decide.domain.tool_calls.shell import programs
from decide.domain.tool_calls.shell.expansion import Argument
from decide.domain.tool_calls.shell.programs import OPTIONAL, SWITCH, Program

TAKES_THE_REST = ("command", "args")
"""From an operand with one of these roles on, flags belong to something else."""


class Value(NamedTuple):
    """An operand, or the value of a flag."""

    role: str
    argument: Argument
    position: int
    """Its place among the command's words, or that of its flag. The program's is 0."""
    flag: str = ""


@dataclass
class Options:
    name: str
    """The program and its verbs, like `git stash pop`."""
    program: Program
    """With the variants applied that the flags call for."""
    arguments: Sequence[Argument]
    last_verb: int = 0
    """The position of the last verb."""
    flags: dict[str, int] = field(default_factory=dict)
    """Each flag that is given, with its position."""
    values: list[Value] = field(default_factory=list)
    operands: list[Value] = field(default_factory=list)
    unknown: list[int] = field(default_factory=list)
    """The positions of the words that are not understood."""
    variant_at: int = 0
    """The position of the last word that changed what the program does."""
    other_verb: int | None = None
    """The position of a verb that is not listed. Nothing after it has been read."""

    def value_of(self, *flags: str) -> list[Argument]:
        return [each.argument for each in self.values if each.flag in flags]

    def does(self, behaviour: programs.Behaviour, says: str = "") -> None:
        """Changes what the program is taken to do."""
        self.program = self.program.model_copy(update={"does": behaviour, "says": says})

    def has(self, *flags: str) -> bool:
        return not self.flags.keys().isdisjoint(flags)


def read(name: str, arguments: Sequence[Argument]) -> Options:
    """`name` is a listed program, and `arguments` are all of the command's words."""
    options = Options(name, programs.known()[name], arguments)
    operands = _read_words(options)
    _apply_variants(options, operands)
    roles = _operand_roles(options)
    for number, position in enumerate(operands):
        role = _role_of_operand(roles, number)
        if role is None:
            options.unknown.append(position)
        else:
            options.operands.append(Value(role, arguments[position], position))
    return options


def _read_words(options: Options) -> list[int]:
    """Reads the verbs and flags, and gives the positions of the operands."""
    arguments = options.arguments
    operands: list[int] = []
    flags_ended = False
    position = 1
    while position < len(arguments):
        argument = arguments[position]
        roles = options.program.operands.split()
        role = _role_of_operand(roles, len(operands))
        flags_ended |= role == "args" and (bool(operands) or "-ANY" in options.program.roles)
        if argument.text == "--" and not flags_ended:
            flags_ended = True
            options.flags["--"] = position
        elif not (operands or flags_ended) and _is_a_verb(options, argument.text):
            options.name += f" {argument.text}"
            options.program = programs.known()[options.name]
            options.last_verb = position
            options.flags.clear()
        elif not flags_ended and _is_a_flag(options, argument.text):
            position = _read_flag(options, position)
        elif not operands and options.program.other_verbs:
            options.other_verb = position
            break
        else:
            operands.append(position)
            flags_ended |= role in TAKES_THE_REST
        position += 1
    return operands


def _is_a_flag(options: Options, word: str) -> bool:
    return (word.startswith("-") and word != "-") or word in options.program.roles


def _is_a_verb(options: Options, word: str) -> bool:
    return " " not in word and f"{options.name} {word}" in programs.known()


def _read_flag(options: Options, position: int) -> int:
    """Reads one word of flags, and gives the position of the last word that it takes."""
    argument = options.arguments[position]
    roles = options.program.roles
    name, equals, attached = argument.text.partition("=")
    if "-ANY" in roles:
        options.flags[name] = position
        return position
    if argument.may_split:
        options.unknown.append(position)
    if "-NUMBER" in roles and re.fullmatch(r"-\d+", argument.text):
        return position
    if name in roles and (len(name) > 2 or not equals):
        return _take(options, name, attached if equals else None, position)
    if name.startswith("--") or "-WORDS" in roles:
        options.flags[name] = position
        options.unknown.append(position)
        return position
    for index, letter in enumerate(argument.text[1:], 2):  # As in `-la` or `-n5`.
        flag = f"-{letter}"
        if flag not in roles:
            options.unknown.append(position)
        elif roles[flag] != SWITCH:
            return _take(options, flag, argument.text[index:] or None, position)
        options.flags[flag] = position
    return position


def _take(options: Options, flag: str, attached: str | None, position: int) -> int:
    """Notes a listed flag with its value, which is attached to it or else is the next word."""
    role = options.program.roles[flag]
    arguments = options.arguments
    options.flags[flag] = position
    if role in (SWITCH, OPTIONAL):
        # Go's programs take `-v=true`.
        if role == SWITCH and attached not in (None, "true"):
            options.unknown.append(position)
        # On macOS, `sed -i` takes an empty word for "no backup".
        is_empty = role == OPTIONAL and arguments[position + 1 : position + 2] == [Argument("")]
        return position + is_empty
    if attached is not None:
        value = arguments[position]._replace(text=attached, is_glob=False)
        options.values.append(Value(role, value, position, flag))
        return position
    last = position + 1
    if role == "pair":  # As in `jq --arg NAME VALUE`.
        last += 1
        role = "text"
    if role == "command":  # It runs up to `;`, as with `find -exec`.
        ends = (n for n in range(last, len(arguments)) if arguments[n].text in (";", "+"))
        last = next(ends, len(arguments))
        taken = range(position + 1, last)
    else:
        taken = range(position + 1, min(last + 1, len(arguments)))
    options.values += [Value(role, arguments[n], position, flag) for n in taken]
    return last


def _apply_variants(options: Options, operands: list[int]) -> None:
    # Many programs take the start of a long flag for all of it.
    unlisted = [e for e in options.flags if len(e) > 2 and e not in options.program.roles]
    for variant in options.program.variants:
        given = [options.flags[each] for each in variant.roles if each in options.flags]
        for flag in unlisted:
            if any(each.startswith(flag) for each in variant.roles):
                given.append(options.flags[flag])
        if given:
            options.variant_at = max(options.variant_at, min(given))
        if given or (variant.from_operand and len(operands) >= variant.from_operand):
            options.program = options.program.varied(variant)


def _operand_roles(options: Options) -> list[str]:
    roles = options.program.operands.split()
    # With `grep -e PATTERN`, the first operand is already a file.
    if roles[:1] in (["pattern"], ["sed-script"]) and roles[0] in {e.role for e in options.values}:
        return roles[1:]
    return roles


def _role_of_operand(roles: list[str], number: int) -> str | None:
    """A role that ends in `...`, or that takes the rest, is that of all later operands too."""
    if number < len(roles):
        return roles[number].removesuffix("...")
    if roles and (roles[-1].endswith("...") or roles[-1] in TAKES_THE_REST):
        return roles[-1].removesuffix("...")
    return None
