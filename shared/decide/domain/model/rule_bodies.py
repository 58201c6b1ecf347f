"""The request bodies that make or test a standing rule, which answers tool calls in advance.

A preset is a named class of calls, such as `read` or `build`.
"""

import re
from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from decide.domain import limits
from decide.domain.errors import BadInput
from decide.domain.model import names
from decide.domain.model.actions import Action
from decide.domain.model.bodies import Duration, Name
from decide.domain.model.question import Repository
from decide.domain.text import shorten
from decide.domain.tool_calls import agent_tools, danger, network, scopes
from decide.domain.tool_calls.findings import Preset
from decide.domain.tool_calls.scopes import Scope
from decide.domain.validation import AnyCase, Input


class NewRule(Input):
    tool: str | None = None
    project: Name | None = None
    """Empty, together with `agent`, for that agent's calls that name no project."""
    all_projects: bool = False
    repository: Repository | None = None
    preset: Annotated[Preset, AnyCase] | None = None
    prefix: str | None = None
    path: Annotated[str, Field(max_length=limits.PATH_CHARS)] | None = None
    domain: Annotated[str, AnyCase] | None = None
    any_args: bool = False
    args: dict[str, Any] | None = None
    agent: str | None = None
    duration: Duration | None = None
    deny: bool = False

    @model_validator(mode="after")
    def _check_one_selector(self) -> Self:
        # Beside a path, `read` and `edit` only qualify the path, and are no second selector.
        preset = None if self.path and self.preset in ("read", "edit") else self.preset
        selectors = (preset, self.prefix, self.path, self.domain, self.any_args or None, self.args)
        if sum(each is not None for each in selectors) != 1:
            raise BadInput(
                "A rule takes one of --preset, --prefix, --path, --domain, --any-args and --args. "
                "Only --preset read goes with --path."
            )
        if self.tool is not None:
            Action(tool=self.tool, args=self.args or {}).must_fit()
        elif self.any_args or self.args is not None:
            raise BadInput("Name the tool whose calls the rule is about, with --tool.")
        if self.agent is not None:
            names.checked(self.agent, "The agent pattern")
        return self

    @model_validator(mode="after")
    def _check_project(self) -> Self:
        if self.all_projects:
            if self.project or self.repository:
                raise BadInput("A rule for all projects takes no project and no repository.")
        elif not (self.project or "").strip() and not (self.project == "" and self.agent):
            raise BadInput(
                "The project is empty. Outside a checkout, pass --project NAME or --all-projects."
            )
        elif "*" in (self.project or ""):
            raise BadInput("In a project's name, `*` is no wildcard. Pass --all-projects.")
        return self

    def scope(self) -> Scope:
        """The set of calls that the rule matches. A rule that could never apply is refused."""
        tool = self.tool or (agent_tools.SHELL if self.prefix is not None else "")
        if self.prefix is not None and tool in agent_tools.WRITING:
            raise BadInput(f"{tool} runs no command, so no prefix fits it. Pass --path.")
        if not self.deny and (what := danger.named_in(self.prefix or "")):
            raise BadInput(f"Every such call is destructive ({what}), so no rule can allow it.")
        if self.path is not None and not self.path.strip():
            raise BadInput("The path is empty. Give a file, a folder, or a glob like 'docs/**'.")
        if "*" in tool or re.search(r"\{.*,.*\}", self.path or ""):
            raise BadInput("A tool takes no `*`, and a path no `{a,b}`. Make a rule for each.")
        # Strip the wildcard from `*.example.com`, but not from `*.com`, which is then refused.
        host = re.sub(r"^\*\.(?=.+\.)", "", self.domain or "")
        if self.domain is not None and not network.HOST.fullmatch(host):
            raise BadInput(
                f"The domain {shorten(self.domain, 60)!r} must be a host, like docs.python.org, "
                "localhost:3000 or *.example.com, with no scheme or path."
            )
        return Scope(
            tool=tool,
            project=self.project or None,
            all_projects=self.all_projects,
            repository=self.repository or None,
            prefix=() if self.prefix is None else scopes.prefix_in(self.prefix),
            args=self.args,
            any_args=self.any_args,
            domain=self.domain,
            path=self.path,
            preset=None if self.path and self.preset == "edit" else self.preset,
        )


class CallToTest(Input):
    """A call, where it would be made, and by whom. Its fields are checked as a request's are."""

    tool: str
    args: dict[str, Any] = {}
    agent: str | None = None
    """The address of the agent that would ask. With none, it is the caller."""
    project: str | None = None
    repository: str | None = None
    branch: str | None = None
    folder: str | None = None
    root: str | None = None
    home: str | None = None


class SettingsToTest(Input):
    settings: str
    """The text of a settings file, of which `policies`, `groups` and `never_auto` count."""
    since: str = "7d"


class RuleToTest(Input):
    rule: NewRule
    since: str = "7d"
