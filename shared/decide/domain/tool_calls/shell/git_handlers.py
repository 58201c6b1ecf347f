"""The effects of `git push`, `git checkout` and `gh api`, which depend on several arguments.

Each handler returns the effects that it finds. It may also edit the parsed `options`, which the
caller judges next: clearing the operands, or setting the behaviour to "nothing", skips that step.
"""

import re

from decide.domain.tool_calls import knowledge
from decide.domain.tool_calls.arguments import HARMLESS_WORD, Argument
from decide.domain.tool_calls.files import WorkDir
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
"""A ref that looks like a tag: `refs/tags/a`, `v2` or `shop-1.4.0`."""
_FILE_NAME = re.compile(
    r"(?:.*/)?\.[^/]*|.*\.(?!x$)[A-Za-z]\w{0,9}|.*/|[:/].*|\.\.?/.*|[A-Z][a-z]*file|(?!HEAD)[A-Z]+"
)
"""A word that looks like a path rather than a branch: `.env`, `a.py`, `src/`, `Makefile`."""
_ALSO_BRANCH_PREFIXES = ("doc", "docs", "test", "tests", "spec", "data", "i18n")
"""Source folders whose names also start branch names, as in `docs/fix-typo`."""
_PULL_OR_COMMENT_ENDPOINT = re.compile(
    r"/?repos/[^/]+/[^/]+/(?:pulls|issues)/(?:\d+/)?comments(?:/\d+/replies)?|/?repos/[^/]+/[^/]+/pulls"
)


def judge_push(options: Options, cwd: WorkDir, _stdin: Argument | None) -> list[Finding]:
    """A push publishes each branch that it names, or else the current one."""
    if options.program.does != "nothing":  # A flag such as `--force` has already decided.
        return []
    remote, *refs = [each.argument for each in options.operands] or [Argument("origin")]
    options.operands = []
    findings = [_judge_pushed_ref(each, cwd) for each in refs or [Argument("HEAD")]]
    if not (remote.known and IS_HARMLESS["name"](remote.text)):
        findings.append(Finding("publish", remote.text, f"pushes to “{remote.text}”", offer=None))
    return [behaviours.restrict_outside_project(each, cwd) for each in findings]


def _judge_pushed_ref(ref: Argument, cwd: WorkDir) -> Finding:
    if ref.text.startswith(("+", ":")):
        return behaviours.destroying(ref.text, "force-push", f"overwrites or deletes “{ref.text}”")
    branch: str | None = re.sub(r"^(?:refs/)?heads/", "", ref.text.rpartition(":")[2])
    if branch in ("HEAD", "@"):
        workspace = cwd.workspace
        is_this_checkout = cwd.path in (workspace.folder, workspace.root)
        branch = workspace.branch if is_this_checkout else None
    if not ref.known or not branch or branch == "HEAD" or re.search(rf"[*{HARMLESS_WORD}]", branch):
        says = "pushes a branch that may be the default one"
        return Finding("publish", ref.text, says, guard="default branch", presets=("publish",))
    if _MAIN_BRANCH.fullmatch(branch):
        says = f"pushes to “{branch}”"
        return Finding("publish", branch, says, guard="default branch", presets=("publish",))
    if _TAG.fullmatch(branch):
        return Finding("publish", branch, f"pushes the tag “{branch}”", offer=None)
    says = f"pushes the branch “{branch}”"
    return Finding("publish", branch, says, presets=("publish",), offer=None)


def judge_checkout(options: Options, cwd: WorkDir, _stdin: Argument | None) -> list[Finding]:
    """With a branch, it switches to it. With files, it discards the changes to them."""
    operands = options.operands
    if options.has("-b", "-B") or not operands:
        return []
    if "--" in options.flags:
        files = [each for each in operands if not 0 < each.argument.position < options.flags["--"]]
    elif len(operands) > 1:
        files = operands if _looks_like_a_file(operands[0].argument) else operands[1:]
    else:
        files = [each for each in operands if _looks_like_a_file(each.argument)]
    if files:
        options.set_behaviour("nothing")
        return [_discarding(each.argument, cwd) for each in files]
    # The effect names the branch, so that the agent's hook can check that no file has that name.
    name = f"git checkout {operands[0].argument.text}"
    switching = Finding("run", name, "switches to another branch", presets=("build",))
    if options.program.does == "build":
        options.set_behaviour("nothing")
    return [behaviours.restrict_outside_project(switching, cwd)]


def _looks_like_a_file(argument: Argument) -> bool:
    first = argument.text.partition("/")[0]
    is_a_folder = first in knowledge.words("paths", "source_folders")
    is_a_folder &= first == argument.text or first not in _ALSO_BRANCH_PREFIXES
    return (
        argument.is_glob
        or "*" in argument.text
        or is_a_folder
        or bool(_FILE_NAME.fullmatch(argument.text))
    )


def _discarding(file: Argument, cwd: WorkDir) -> Finding:
    path = cwd.resolve(file) or file.text
    return behaviours.destroying(path, DISCARDING, f"discards the changes to “{file.text}”")


def judge_gh_api(options: Options, cwd: WorkDir, _stdin: Argument | None) -> list[Finding]:
    """A request only reads, unless it has a method other than GET, fields or a GraphQL mutation."""
    endpoint = options.operands[0].argument if options.operands else Argument("")
    if "://" in endpoint.text:
        return roles.not_understood(options.name, endpoint, cwd)
    fields = options.value_of("-f", "--raw-field", "-F", "--field")
    findings = []
    for each in options.value_of("-F", "--field"):
        _, from_a_file, path = each.text.partition("=@")
        findings += cwd.effects("read", each._replace(text=path)) if from_a_file else []
    methods = [each.text.upper() for each in options.value_of("-X", "--method")]
    default_method = "POST" if fields or options.has("--input") else "GET"
    method = methods[-1] if methods else default_method
    if endpoint.text == "graphql" and not options.has("--input"):
        queries = [each for each in fields if each.text.startswith("query=")]
        is_visible = all(each.known and "=@" not in each.text for each in queries)
        only_reads = is_visible and not any("mutation" in each.text for each in queries)
        method = "GET" if queries and only_reads else "POST"
    if method == "GET":
        return findings
    options.variant_at = max(options.flags.values(), default=None)
    if method == "DELETE":
        options.set_behaviour("destroy")
    elif method == "POST" and endpoint.known and _PULL_OR_COMMENT_ENDPOINT.fullmatch(endpoint.text):
        options.set_behaviour("share", "posts on a pull request")
    else:
        options.set_behaviour("publish", "changes something on GitHub")
    return findings
