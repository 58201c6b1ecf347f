"""Special cases for programs whose effects depend on several arguments together, such as `cp`.

A program's table in `knowledge/programs/` names its handler, which returns the effects that it
finds. It may also edit the parsed `options`, such as an operand's role or the program's behaviour,
which the caller judges next. A handler clears the operands that it has judged itself.
"""

import posixpath
import re
from collections.abc import Callable
from dataclasses import replace

from decide.domain.tool_calls import danger, knowledge, network, paths
from decide.domain.tool_calls.arguments import Argument
from decide.domain.tool_calls.files import WorkDir
from decide.domain.tool_calls.findings import Finding
from decide.domain.tool_calls.shell import behaviours, git_handlers, outputs, roles, variables
from decide.domain.tool_calls.shell.options import Options, Value

Handler = Callable[[Options, WorkDir, Argument | None], list[Finding]]

_UNKNOWN_PATHS = Argument("$(the names on its input)", known=False, may_split=True)
_SETS_UP_TOOLS = re.compile(r"(?:.*/)?(?:\.?venv/bin/activate|\.nvm/nvm\.sh|\.cargo/env)")
_SEARCH_FOR_SECRETS = re.compile(r"_KEY|KEY\b|AKIA|SECRET|TOKEN|(?i:password)|\A[.*^$=]*\Z")
"""A search pattern that seeks credentials, like `API_KEY`, or matches every line, like `.*`."""
_UPLOAD = ("-d", "--data", "--data-raw", "--data-binary", "--data-urlencode", "--json", "-F", "-T")


def judge_copy(options: Options, cwd: WorkDir, _stdin: Argument | None) -> list[Finding]:
    """`cp`, `mv` and `ln`, whose last operand may be a file or the folder to put the others in."""
    arguments = [each.argument for each in options.operands]
    options.operands = []
    if len(arguments) < 2:
        return roles.not_understood(options.name, arguments[0], cwd) if arguments else []
    *sources, target = arguments
    is_a_folder = len(sources) > 1 or posixpath.basename(target.text) in ("", ".", "..")
    findings = [] if is_a_folder else cwd.effects("write", target)
    for source in sources:
        name = posixpath.basename(source.text.rstrip("/"))
        inside = Argument(f"{target.text}/{name}", source.known and target.known, source.is_glob)
        in_the_folder = cwd.effects("write", inside)
        findings += in_the_folder if is_a_folder else [each for each in in_the_folder if each.guard]
        findings += _judge_origin(options.name, source, inside, cwd)
    if target.is_glob:
        findings += roles.not_understood(options.name, target, cwd)
    return findings


def _judge_origin(program: str, source: Argument, target: Argument, cwd: WorkDir) -> list[Finding]:
    """The effect on the source: `cp` reads it, and `mv` out of the project deletes it."""
    if program == "cp":
        return cwd.effects("read", source)
    if program == "ln":  # The source can be written through the link, and may be relative to it.
        link_dir = Argument(posixpath.dirname(posixpath.dirname(target.text)) or ".", target.known)
        findings = cwd.effects("write", source) + cwd.entered(link_dir).effects("write", source)
        zones = {each.zone for each in findings + cwd.effects("write", target)}
        # Through a link in `dist`, deleting build output would delete source code.
        return findings + (roles.not_understood(program, source, cwd) if len(zones) > 1 else [])
    destination = cwd.resolve(target)
    in_project = destination is not None and paths.zone(destination, cwd.workspace) == "project"
    return cwd.effects("write" if in_project else "delete", source)


def judge_find(options: Options, cwd: WorkDir, _stdin: Argument | None) -> list[Finding]:
    """Replaces `{}` in `-exec` with a glob for the paths found, which `-delete` deletes."""
    paths = outputs.predict_paths(options, cwd) or _UNKNOWN_PATHS
    options.operands = [
        e for e in options.operands if e.argument.text not in outputs.OPERATORS_OF_FIND
    ]
    options.values = [
        each._replace(argument=_fill_placeholder(each.argument, "{}", paths))
        if each.role == "command"
        else each
        for each in options.values
    ]
    return cwd.effects("delete", paths) if options.has("-delete") else []


def judge_search(options: Options, cwd: WorkDir, _stdin: Argument | None) -> list[Finding]:
    """Flags a `grep` or `rg` that could print secrets from a hidden file such as `.env`."""
    values = [*options.values, *options.operands]
    starts = [each.argument for each in values if each.role == "search"] or [Argument(".")]
    root = cwd.workspace.root
    paths_searched = {cwd.resolve(each) for each in starts}
    hidden = ("-u", "--no-ignore", "--no-ignore-vcs", "--hidden")
    includes_hidden = options.has(*hidden if options.name == "rg" else ("-r", "-R", "--recursive"))
    sees_hidden = paths.resolved("**/*", root) in paths_searched
    sees_hidden |= includes_hidden and root in paths_searched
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
    return [Finding("read", cwd.workspace.root, says, guard="secret")]


def judge_xargs(options: Options, _folder: WorkDir, stdin: Argument | None) -> list[Finding]:
    """Adds the paths on its input to its command, or puts them where `-I` says."""
    input_paths = stdin if stdin and stdin.is_glob else _UNKNOWN_PATHS
    operands = options.operands
    if placeholders := options.value_of("-I"):
        placeholder = placeholders[-1].text
        options.operands = [
            e._replace(argument=_fill_placeholder(e.argument, placeholder, input_paths))
            for e in operands
        ]
    elif operands:
        operands.append(operands[-1]._replace(argument=input_paths))
    return []


def _fill_placeholder(argument: Argument, placeholder: str, input_paths: Argument) -> Argument:
    if argument.text == placeholder:
        return input_paths
    return argument._replace(known=False) if placeholder in argument.text else argument


def judge_env(options: Options, cwd: WorkDir, _stdin: Argument | None) -> list[Finding]:
    """Judges the assignments before the command. With no command, `env` prints every variable."""
    findings: list[Finding] = []
    while options.operands:
        argument = options.operands[0].argument
        assignment = variables.ASSIGNMENT.fullmatch(argument.text)
        if not assignment or argument.may_split:
            return findings
        findings += variables.judge_export(
            assignment[1], argument._replace(text=assignment[2]), cwd
        )
        del options.operands[0]
    options.set_behaviour("reveal")
    return findings


def judge_source(options: Options, cwd: WorkDir, _stdin: Argument | None) -> list[Finding]:
    """`source FILE` may change anything, but a script like `.venv/bin/activate` is a build step."""
    files = [each.argument for each in options.operands]
    if not (len(files) == 1 and files[0].known and _SETS_UP_TOOLS.fullmatch(files[0].text)):
        return []
    path = files[0].text
    if "venv" in path:
        options.operands = [options.operands[0]._replace(role="source")]
        options.set_behaviour("build")
    elif path.startswith(f"{cwd.workspace.home}/.") and ".." not in path:
        options.operands = []
        options.set_behaviour("build")
    return []


def judge_curl(options: Options, _folder: WorkDir, _stdin: Argument | None) -> list[Finding]:
    """A request that sends data, or has a method other than GET or HEAD, is more than a fetch."""
    methods = {each.text.upper() for each in options.value_of("-X", "--request")}
    if not (methods - {"GET", "HEAD"} or options.has(*_UPLOAD)):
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
        at for flag, at in options.flags.items() if flag in (*_UPLOAD, "-X", "--request")
    )
    options.operands = []
    return findings


def judge_yq(options: Options, cwd: WorkDir, _stdin: Argument | None) -> list[Finding]:
    """A lone operand may be a filter or a file, so it is judged as a file too."""
    if len(options.operands) != 1:
        return []
    return cwd.effects("write" if options.has("-i") else "read", options.operands[0].argument)


def judge_workspace(options: Options, _folder: WorkDir, _stdin: Argument | None) -> list[Finding]:
    """Judges `yarn workspace web test` as `yarn test`."""
    if options.operands:
        options.operands[0] = Value("command", options.name_words[0])
    return []


def judge_cloud(options: Options, cwd: WorkDir, _stdin: Argument | None) -> list[Finding]:
    """For a read-only command like `aws s3 ls x`, suggests a rule for the prefix `aws s3 ls`."""
    words = [options.name]
    for each in options.operands:
        word = each.argument.text
        if not re.fullmatch(r"[a-z][a-z\d-]*", word) or danger.has_a_word(word, "shows_settings"):
            break
        words.append(word)
        if word.partition("-")[0] in knowledge.words("words", "looks"):
            options.set_behaviour("nothing")
            name = " ".join(words)
            looking = Finding("run", name, f"runs “{name}”", offer=tuple(words))
            return [behaviours.restrict_outside_project(looking, cwd)]
    return []


BY_NAME: dict[str, Handler] = {
    "cloud": judge_cloud,
    "copy": judge_copy,
    "curl": judge_curl,
    "env": judge_env,
    "find": judge_find,
    "gh-api": git_handlers.judge_gh_api,
    "git-checkout": git_handlers.judge_checkout,
    "git-push": git_handlers.judge_push,
    "search": judge_search,
    "source": judge_source,
    "xargs": judge_xargs,
    "yarn-workspace": judge_workspace,
    "yq": judge_yq,
}
