"""Judges what is not listed, by its name and its arguments: a program, a script or a task.

Each finding comes with the position of the last word that a prefix must have to cover it.
"""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from decide.domain.tool_calls import danger, knowledge, paths
from decide.domain.tool_calls.files import Folder
from decide.domain.tool_calls.findings import Finding, Words
from decide.domain.tool_calls.shell import behaviours, programs, roles, variables
from decide.domain.tool_calls.shell.expansion import SOME_WORD, Argument

Found = list[tuple[int, Finding]]

HELP = ("--help", "--version")

_VERB = re.compile(r"[a-z][a-zA-Z\d_:-]*", re.ASCII)
_FLAG = re.compile(r"--?[A-Za-z][\w-]*", re.ASCII)
_ELSEWHERE = re.compile(r"(?!https?:)[a-z][a-z\d+]*://|[\w.-]+@[\w.-]+:")
"""Another machine's database or files, like `postgres://db/shop` or `me@host:dir`."""


def program(
    arguments: Sequence[Argument], folder: Folder, stdin: Argument | None, verb: int = 1
) -> Found:
    """A program that is not listed. With a later `verb`, it is only that verb that is not."""
    written = " ".join(each.text for each in arguments)
    if destroys := danger.named_in(f"{without_prose(arguments)}\n{stdin.text if stdin else ''}"):
        return [(0, behaviours.destroying(written, destroys))]
    head = tuple(each.text for each in arguments[: verb - 1])
    return [
        (at and at + verb - 1, each) for at, each in script(head, arguments[verb - 1 :], folder)
    ]


def without_prose(arguments: Sequence[Argument]) -> str:
    """A command's words, without its messages and titles."""
    flags = knowledge.words("words", "prose_flags")
    words = [each.text for each in arguments]
    pairs = zip(["", *words], words, strict=False)
    return " ".join(
        word for before, word in pairs if {before, word.partition("=")[0]}.isdisjoint(flags)
    )


def script(head: Words, arguments: Sequence[Argument], folder: Folder) -> Found:
    """A script or a program with its arguments. `head` is what runs it, like `python`."""
    file, *rest = arguments
    if not _is_literal(file) or file.text.startswith(("-", "/dev/")) or not file.text:
        return [(0, each) for each in roles.not_understood(" ".join(head), file, folder)]
    if "://" in file.text or (head == ("go", "run") and "@" in file.text):
        return [(0, behaviours.installing(file.text))]
    first = rest[0].text if rest and _is_literal(rest[0]) else ""
    has_a_verb = bool(_VERB.fullmatch(first)) or first in HELP
    prefix = (*head, file.text, *([first] if has_a_verb else []))
    name = " ".join(prefix)
    finding = Finding("run", name, f"runs “{name}”", offer=prefix)
    stem = posixpath.splitext(posixpath.basename(file.text))[0]
    intent = "builds" if re.match(r"test_", stem) else danger.intent_of_a_task(stem)
    is_the_projects = bool(head or "/" in file.text) and _is_in_the_project(file, folder)
    if intent in ("destroys", "publishes"):
        finding = replace(finding, offer=None)
    elif (intent == "builds" and is_the_projects) or (first in HELP and "/" not in name):
        finding = replace(finding, presets=("build",))
    found = [(0, behaviours.in_folder(finding, folder))]
    if head or "/" in file.text:
        found += [
            (0, each) for each in roles.secrets_in(file, folder) if "/bin/" not in each.target
        ]
    by_its_arguments = open_arguments(rest, folder, is_a_build=bool(finding.presets))
    return found + [(at + 1, each) for at, each in by_its_arguments]


def task(head: Words, name: Argument, folder: Folder, runner: str) -> Found:
    """A task that the project defines, such as `lint` in `make lint`."""
    if assignment := variables.ASSIGNMENT.fullmatch(name.text):
        value = name._replace(text=assignment[2])
        return [(0, each) for each in variables.exported(assignment[1], value, folder)]
    if not _is_literal(name) or name.text.startswith(("/", "..", "-")):
        return [(0, each) for each in roles.not_understood(runner, name, folder)]
    written = f"{runner} {name.text}"
    finding = Finding("run", written, f"runs “{written}”", offer=(*head, name.text))
    match danger.intent_of_a_task(name.text):
        case "destroys":
            finding = behaviours.destroying(written, "a command that destroys")
        case "publishes":
            finding = replace(finding, kind="publish", offer=None)
        case "builds":
            says = "runs the tests" if name.text == "test" else finding.says
            finding = replace(finding, says=says, presets=("build",))
    return [(0, behaviours.in_folder(finding, folder))]


def open_arguments(arguments: Sequence[Argument], folder: Folder, *, is_a_build: bool) -> Found:
    """Arguments whose meaning is not known. They are checked for paths, verbs and commands."""
    found: Found = []
    for at, argument in enumerate(arguments):
        if not argument.known or _ELSEWHERE.search(argument.text[:200]):
            found += [(at, each) for each in roles.not_understood("", argument, folder)]
            continue
        flag, _, value = argument.text.partition("=")
        if not _FLAG.fullmatch(flag):
            flag, value = "", argument.text
        found += [(at, each) for each in _of_a_word(flag or value, at, is_a_build=is_a_build)]
        if flag and value:
            found += [(at, each) for each in _of_a_word(value, at + 2, is_a_build=is_a_build)]
        if not is_a_build and _starts_a_command(flag or value):
            says = f"may start another command (“{argument.text}”)"
            found.append((min(at + 1, len(arguments) - 1), Finding("unknown", argument.text, says)))
        path = argument._replace(text=re.sub(r"^(?:-[A-Za-z](?=[/~.])|\w*=?@|\w+=)", "", value))
        for each in _of_a_path(path, folder, is_a_build=is_a_build):
            found.append((at if each.needs_a_rule else -1, each))
    return found


def _is_literal(argument: Argument) -> bool:
    return argument.known and not argument.is_glob and SOME_WORD not in argument.text


def _is_in_the_project(file: Argument, folder: Folder) -> bool:
    path = folder.resolve(file)
    return path is not None and paths.in_project(path, folder.workspace) is not None


def _of_a_word(word: str, at: int, *, is_a_build: bool) -> list[Finding]:
    """A verb or a flag that publishes or destroys."""
    is_a_flag = bool(_FLAG.fullmatch(word))
    # Later words are mostly names, and `fix-login-page` logs nobody in.
    is_a_verb = _VERB.fullmatch(word) and (
        at == 0 or len(danger.words_in(word)) == 1 or ":" in word
    )
    if is_a_build:  # Its other words choose tests, and `--force` only passes over a cache.
        counts = (is_a_flag and word != "--force") or word in knowledge.words("words", "ships")
    else:
        counts = bool(is_a_flag or is_a_verb)
    intent = danger.intent(word) if counts else None
    if intent == "destroys" and not is_a_flag and at < 2:
        return [behaviours.destroying(word, "a command that destroys", f"is told to “{word}”")]
    if intent in ("destroys", "publishes"):
        return [Finding("publish", word, f"is told to “{word}”", offer=None)]
    return []


def _starts_a_command(word: str) -> bool:
    if word in knowledge.words("words", "starts_a_command"):
        return True
    first = (
        posixpath.basename(word.partition(" ")[0])
        if word.startswith("/")
        else word.partition(" ")[0]
    )
    return first in programs.known() and first not in knowledge.words("words", "ordinary_verbs")


def _of_a_path(argument: Argument, folder: Folder, *, is_a_build: bool) -> list[Finding]:
    text = argument.text
    if not re.search(r"[/.*]|^~|_rsa$", text) or re.search(r"://|\n", text):
        return []
    if " " in text and not text.startswith(("/", "./", "../", "~/")):
        return []
    if text.startswith("~/"):  # Many programs expand it themselves.
        argument = argument._replace(text=folder.workspace.home + text[1:])
    path = folder.resolve(argument)
    if path and paths.in_project(path, folder.workspace):
        as_a_write = folder.effects("write", argument)
        if any(each.guard == "protected" for each in as_a_write):
            return [Finding("unknown", path, f"may change “{text}”, a protected file")]
    found = roles.source(argument, folder)
    if path and not is_a_build and paths.zone(path, folder.workspace) == "temporary":
        return [each for each in found if each.guard]
    return found
