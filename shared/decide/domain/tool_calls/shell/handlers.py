"""The programs whose effects hang on several arguments together, which a table cannot say.

A handler gives the effects that it finds. It may also change the options that were read, such as
the role of an operand or what the program does, and those are then judged as usual.
"""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace

from decide.domain.tool_calls import danger, knowledge, network, paths
from decide.domain.tool_calls.arguments import Argument
from decide.domain.tool_calls.files import Folder
from decide.domain.tool_calls.findings import Finding
from decide.domain.tool_calls.shell import behaviours, git_handlers, outputs, roles, variables
from decide.domain.tool_calls.shell.options import Options, Value

Handler = Callable[[Options, Folder, Argument | None], list[Finding]]

_UNKNOWN_PATHS = Argument("$(the names on its input)", known=False, may_split=True)
_SETS_UP_TOOLS = re.compile(r"(?:.*/)?(?:\.?venv/bin/activate|\.nvm/nvm\.sh|\.cargo/env)")
_SEARCH_FOR_SECRETS = re.compile(r"_KEY|KEY\b|AKIA|SECRET|TOKEN|(?i:password)|\A[.*^$=]*\Z")
_SENDS = ("-d", "--data", "--data-raw", "--data-binary", "--data-urlencode", "--json", "-F", "-T")


def copy(options: Options, folder: Folder, _stdin: Argument | None) -> list[Finding]:
    """`cp`, `mv` and `ln`, whose last operand may be a file or the folder to put the others in."""
    arguments = [each.argument for each in options.operands]
    options.operands = []
    if len(arguments) < 2:
        return roles.not_understood(options.name, arguments[0], folder) if arguments else []
    *sources, target = arguments
    is_a_folder = len(sources) > 1 or posixpath.basename(target.text) in ("", ".", "..")
    findings = [] if is_a_folder else folder.effects("write", target)
    for source in sources:
        name = posixpath.basename(source.text.rstrip("/"))
        inside = Argument(f"{target.text}/{name}", source.known and target.known, source.is_glob)
        in_the_folder = folder.effects("write", inside)
        findings += in_the_folder if is_a_folder else [each for each in in_the_folder if each.guard]
        findings += _of_a_source(options.name, source, inside, folder)
    if target.is_glob:
        findings += roles.not_understood(options.name, target, folder)
    return findings


def _of_a_source(program: str, source: Argument, target: Argument, folder: Folder) -> list[Finding]:
    if program == "cp":
        return folder.effects("read", source)
    if program == "ln":  # A link gives a way to change its source, which is named from the link.
        beside = Argument(posixpath.dirname(posixpath.dirname(target.text)) or ".", target.known)
        findings = folder.effects("write", source) + folder.entered(beside).effects("write", source)
        zones = {each.zone for each in findings + folder.effects("write", target)}
        # Through a link in `dist`, deleting build output would delete source code.
        return findings + (roles.not_understood(program, source, folder) if len(zones) > 1 else [])
    destination = folder.resolve(target)
    stays = destination is not None and paths.zone(destination, folder.workspace) == "project"
    return folder.effects("write" if stays else "delete", source)


def find(options: Options, folder: Folder, _stdin: Argument | None) -> list[Finding]:
    """Puts what is found in the place of `{}`, and deletes it with `-delete`."""
    paths = outputs.paths_found(options, folder) or _UNKNOWN_PATHS
    options.operands = [
        e for e in options.operands if e.argument.text not in outputs.OPERATORS_OF_FIND
    ]
    options.values = [
        each._replace(argument=_filled_in(each.argument, "{}", paths))
        if each.role == "command"
        else each
        for each in options.values
    ]
    return folder.effects("delete", paths) if options.has("-delete") else []


def search(options: Options, folder: Folder, _stdin: Argument | None) -> list[Finding]:
    """A search through hidden files, for a credential or for every line, would print `.env`."""
    values = [*options.values, *options.operands]
    starts = [each.argument for each in values if each.role == "search"] or [Argument(".")]
    root = folder.workspace.root
    paths_searched = {folder.resolve(each) for each in starts}
    hidden = ("-u", "--no-ignore", "--no-ignore-vcs", "--hidden")
    goes_everywhere = options.has(*hidden if options.name == "rg" else ("-r", "-R", "--recursive"))
    sees_hidden = paths.resolved("**/*", root) in paths_searched
    sees_hidden |= goes_everywhere and root in paths_searched
    filters = options.value_of("--include", "-g", "--glob")
    has_a_filter = any(re.fullmatch(r"[^!]*\.[\w{},]+", each.text) for each in filters)
    if not sees_hidden or has_a_filter or options.has("-t", "-l", "-c", "-q"):
        return []
    patterns = [each.argument.text for each in values if each.role == "pattern"]
    if options.has("-i", "--ignore-case"):
        patterns = [each.upper() for each in patterns]
    if not any(map(_SEARCH_FOR_SECRETS.search, patterns)):
        return []
    says = "searches hidden files too, for what may be a secret"
    return [Finding("read", folder.workspace.root, says, guard="secret")]


def xargs(options: Options, _folder: Folder, stdin: Argument | None) -> list[Finding]:
    """Adds the paths on its input to its command, or puts them where `-I` says."""
    given = stdin if stdin and stdin.is_glob else _UNKNOWN_PATHS
    operands = options.operands
    if marks := options.value_of("-I"):
        mark = marks[-1].text
        options.operands = [
            e._replace(argument=_filled_in(e.argument, mark, given)) for e in operands
        ]
    elif operands:
        operands.append(operands[-1]._replace(argument=given))
    return []


def _filled_in(argument: Argument, mark: str, given: Argument) -> Argument:
    if argument.text == mark:
        return given
    return argument._replace(known=False) if mark in argument.text else argument


def env(options: Options, folder: Folder, _stdin: Argument | None) -> list[Finding]:
    """Takes the assignments before the command. With no command, `env` prints every variable."""
    findings: list[Finding] = []
    while options.operands:
        argument = options.operands[0].argument
        assignment = variables.ASSIGNMENT.fullmatch(argument.text)
        if not assignment or argument.may_split:
            return findings
        findings += variables.exported(assignment[1], argument._replace(text=assignment[2]), folder)
        del options.operands[0]
    options.does("reveal")
    return findings


def source(options: Options, folder: Folder, _stdin: Argument | None) -> list[Finding]:
    """A script that the shell itself runs may change anything. A few only set up tools."""
    files = [each.argument for each in options.operands]
    if not (len(files) == 1 and files[0].known and _SETS_UP_TOOLS.fullmatch(files[0].text)):
        return []
    path = files[0].text
    if "venv" in path:
        options.operands = [options.operands[0]._replace(role="source")]
        options.does("build")
    elif path.startswith(f"{folder.workspace.home}/.") and ".." not in path:
        options.operands = []
        options.does("build")
    return []


def curl(options: Options, _folder: Folder, _stdin: Argument | None) -> list[Finding]:
    """A request that sends data, or that has another method than GET, is no mere fetch."""
    methods = {each.text.upper() for each in options.value_of("-X", "--request")}
    if not (methods - {"GET", "HEAD"} or options.has(*_SENDS)):
        return []
    findings = []
    for each in options.operands:
        url = each.argument.text
        host = network.host_of(url) or url
        sending = Finding("publish", host, f"sends data to {host}", offer=None)
        if "DELETE" in methods and not network.is_this_machine(url):
            sending = replace(
                sending, kind="delete", guard="destructive", danger="a request that deletes"
            )
        elif network.is_this_machine(url):
            sending = replace(sending, kind="unknown", offer="exact")
        findings.append(sending)
    options.variant_at = max(
        at for flag, at in options.flags.items() if flag in (*_SENDS, "-X", "--request")
    )
    options.operands = []
    return findings


def yq(options: Options, folder: Folder, _stdin: Argument | None) -> list[Finding]:
    """It takes a lone operand for a file if there is one of that name, and else for a filter."""
    if len(options.operands) != 1:
        return []
    return folder.effects("write" if options.has("-i") else "read", options.operands[0].argument)


def yarn_workspace(options: Options, _folder: Folder, _stdin: Argument | None) -> list[Finding]:
    """After the workspace's name comes any command of yarn's."""
    if options.operands:
        options.operands[0] = Value("command", options.verbs[0])
    return []


def cloud(options: Options, folder: Folder, _stdin: Argument | None) -> list[Finding]:
    """A command like `aws s3 ls` only looks, so it is offered up to that verb."""
    words = [options.name]
    for each in options.operands:
        word = each.argument.text
        if not re.fullmatch(r"[a-z][a-z\d-]*", word) or danger.has_a_word(word, "shows_settings"):
            break
        words.append(word)
        if word.partition("-")[0] in knowledge.words("words", "looks"):
            options.does("nothing")
            name = " ".join(words)
            looking = Finding("run", name, f"runs “{name}”", offer=tuple(words))
            return [behaviours.in_folder(looking, folder)]
    return []


BY_NAME: dict[str, Handler] = {
    "cloud": cloud,
    "copy": copy,
    "curl": curl,
    "env": env,
    "find": find,
    "gh-api": git_handlers.gh_api,
    "git-checkout": git_handlers.checkout,
    "git-push": git_handlers.push,
    "search": search,
    "source": source,
    "xargs": xargs,
    "yarn-workspace": yarn_workspace,
    "yq": yq,
}
