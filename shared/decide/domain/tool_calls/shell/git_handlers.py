"""The handlers, as `handlers.py` describes them, for `git push`, `git checkout` and `gh api`."""

import re

from decide.domain.tool_calls import knowledge
from decide.domain.tool_calls.arguments import SOME_WORD, Argument
from decide.domain.tool_calls.files import Folder
from decide.domain.tool_calls.findings import Finding
from decide.domain.tool_calls.shell import behaviours, roles
from decide.domain.tool_calls.shell.options import Options
from decide.domain.tool_calls.shell.value_patterns import IS_HARMLESS

DISCARDING = "discarding work in git"

_MAIN_BRANCH = re.compile(
    r"(?i)main|master|trunk|default|dev|develop|development|next|canary|stable|staging|prod"
    r"|production|gh-pages|releases?(?:[/-].*)?"
)
"""The names of default branches, and of others from which something is usually deployed."""
_TAG = re.compile(r"refs/(?!heads/).*|tags?(?:/.*)?|(?:.*[-@/])?v?\d+\.[\dx].*|v\d+")
_FILE_NAME = re.compile(
    r"(?:.*/)?\.[^/]*|.*\.(?!x$)[A-Za-z]\w{0,9}|.*/|[:/].*|\.\.?/.*|[A-Z][a-z]*file|(?!HEAD)[A-Z]+"
)
_ALSO_START_BRANCHES = ("doc", "docs", "test", "tests", "spec", "data", "i18n")
_COMMENTS = re.compile(
    r"/?repos/[^/]+/[^/]+/(?:pulls|issues)/(?:\d+/)?comments(?:/\d+/replies)?|/?repos/[^/]+/[^/]+/pulls"
)


def push(options: Options, folder: Folder, _stdin: Argument | None) -> list[Finding]:
    """A push publishes each branch that it names, or else the current one."""
    if options.program.does != "nothing":
        return []
    remote, *refs = [each.argument for each in options.operands] or [Argument("origin")]
    options.operands = []
    findings = [_pushing(each, folder) for each in refs or [Argument("HEAD")]]
    if not (remote.known and IS_HARMLESS["name"](remote.text)):
        findings.append(Finding("publish", remote.text, f"pushes to “{remote.text}”", offer=None))
    return [behaviours.in_folder(each, folder) for each in findings]


def _pushing(ref: Argument, folder: Folder) -> Finding:
    if ref.text.startswith(("+", ":")):
        return behaviours.destroying(ref.text, "force-push", f"overwrites or deletes “{ref.text}”")
    branch: str | None = re.sub(r"^(?:refs/)?heads/", "", ref.text.rpartition(":")[2])
    if branch in ("HEAD", "@"):
        workspace = folder.workspace
        is_this_checkout = folder.path in (workspace.folder, workspace.root)
        branch = workspace.branch if is_this_checkout else None
    if not ref.known or not branch or branch == "HEAD" or re.search(rf"[*{SOME_WORD}]", branch):
        says = "pushes a branch that may be the default one"
        return Finding("publish", ref.text, says, guard="default branch", presets=("publish",))
    if _MAIN_BRANCH.fullmatch(branch):
        says = f"pushes to “{branch}”"
        return Finding("publish", branch, says, guard="default branch", presets=("publish",))
    if _TAG.fullmatch(branch):
        return Finding("publish", branch, f"pushes the tag “{branch}”", offer=None)
    says = f"pushes the branch “{branch}”"
    return Finding("publish", branch, says, presets=("publish",), offer=None)


def checkout(options: Options, folder: Folder, _stdin: Argument | None) -> list[Finding]:
    """With a branch, it switches to it. With files, it discards the changes to them."""
    operands = options.operands
    if options.has("-b", "-B") or not operands:
        return []
    if "--" in options.flags:
        files = [each for each in operands if not 0 < each.argument.position < options.flags["--"]]
    elif len(operands) > 1:
        files = operands if _is_a_file(operands[0].argument) else operands[1:]
    else:
        files = [each for each in operands if _is_a_file(each.argument)]
    if files:
        options.does("nothing")
        return [_discarding(each.argument, folder) for each in files]
    # The target has the name, so that the hook can see whether it is a file's after all.
    name = f"git checkout {operands[0].argument.text}"
    switching = Finding("run", name, "switches to another branch", presets=("build",))
    if options.program.does == "build":
        options.does("nothing")
    return [behaviours.in_folder(switching, folder)]


def _is_a_file(argument: Argument) -> bool:
    first = argument.text.partition("/")[0]
    is_a_folder = first in knowledge.words("paths", "source_folders")
    is_a_folder &= first == argument.text or first not in _ALSO_START_BRANCHES
    return (
        argument.is_glob
        or "*" in argument.text
        or is_a_folder
        or bool(_FILE_NAME.fullmatch(argument.text))
    )


def _discarding(file: Argument, folder: Folder) -> Finding:
    path = folder.resolve(file) or file.text
    return behaviours.destroying(path, DISCARDING, f"discards the changes to “{file.text}”")


def gh_api(options: Options, folder: Folder, _stdin: Argument | None) -> list[Finding]:
    """A request to GitHub reads, unless it has another method than GET, fields or a mutation."""
    endpoint = options.operands[0].argument if options.operands else Argument("")
    if "://" in endpoint.text:
        return roles.not_understood(options.name, endpoint, folder)
    fields = options.value_of("-f", "--raw-field", "-F", "--field")
    findings = []
    for each in options.value_of("-F", "--field"):
        _, from_a_file, path = each.text.partition("=@")
        findings += folder.effects("read", each._replace(text=path)) if from_a_file else []
    methods = [each.text.upper() for each in options.value_of("-X", "--method")]
    method = methods[-1] if methods else "POST" if fields or options.has("--input") else "GET"
    if endpoint.text == "graphql" and not options.has("--input"):
        queries = [each for each in fields if each.text.startswith("query=")]
        is_whole = all(each.known and "=@" not in each.text for each in queries)
        only_reads = is_whole and not any("mutation" in each.text for each in queries)
        method = "GET" if queries and only_reads else "POST"
    if method == "GET":
        return findings
    options.variant_at = max(options.flags.values(), default=None)
    if method == "DELETE":
        options.does("destroy")
    elif method == "POST" and endpoint.known and _COMMENTS.fullmatch(endpoint.text):
        options.does("share", "posts on a pull request")
    else:
        options.does("publish", "changes something on GitHub")
    return findings
