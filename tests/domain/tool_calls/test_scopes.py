"""Which calls each kind of rule covers."""

from dataclasses import replace

import pytest

from decide.domain.errors import BadInput
from decide.domain.handlers.redaction import Redact
from decide.domain.handlers.rule_uses import ApplyRules
from decide.domain.model.actors import SERVICE
from decide.domain.tool_calls import scopes
from decide.domain.views import standing_rules
from support.effects import PLACE, ROOT, made_rules
from support.world import person

ADMIN = person("root", "admin")


@pytest.mark.parametrize(
    ("rule", "covered", "not_covered"),
    [
        (
            {"preset": "read"},
            ["cat a | wc", "echo a", "git log"],
            ["touch a", "cat ../a/b", "npm test"],
        ),
        (
            {"preset": "edit"},
            ["touch a", "cat /tmp/a", "rm -r dist"],
            ["cat a", "rm a", "touch .env"],
        ),
        ({"preset": "build"}, ["npm test", "git commit -m a"], ["npm test >a", "git push", "ls"]),
        (
            {"preset": "publish"},
            ["git push", "gh pr create -f"],
            ["git push o main", "npm publish"],
        ),
        (
            {"prefix": "npm test"},
            ["npm test 2>&1 | tail -20", "cd web && timeout 9 npm test > /dev/null"],
            [
                "npm test; id",
                "npm test >a",
                "X=1 npm test",
                "npm test $(id)",
                "cd /tmp && npm test",
            ],
        ),
        ({"prefix": "git status"}, ["git -C src status"], ["git -c a=b status", "git stash"]),
        ({"prefix": "cat"}, ["cat a /usr/a"], ["cat .env", "cat ~/.ssh/a", "cat a > b"]),
        ({"prefix": "cp"}, ["cp a b"], ["cp a .claude/settings.json", "cp a ../b"]),
        ({"prefix": "sort"}, ["sort a"], ["sort -o b a", "sort --compress-program=x a"]),
        ({"prefix": "sed"}, ["sed 1p a"], ["sed -i d a", "sed '1e id' a"]),
        ({"prefix": "psql"}, ["psql shop"], ["psql -h db -f wipe.sql"]),
        ({"prefix": "head"}, ["head -n 1 a"], ["head $FILE", "head -n $N a", "ls | xargs head"]),
        (
            {"prefix": "npm"},
            ["npm test a", "npm publish"],
            ["npm test /tmp/a.js", "npm i left-pad"],
        ),
        ({"prefix": "sed -i"}, ["sed -i d a"], ["sed -i d .git/config"]),
        ({"prefix": "gh api"}, ["gh api a"], ["gh api a -X PUT", "gh api a -f b=c"]),
        ({"prefix": "make"}, ["make", "make test docs"], ["make deploy", "make test deploy"]),
        ({"prefix": "make docs"}, ["make -j4 docs"], ["make docs serve", "make serve docs"]),
        ({"prefix": "make deploy"}, ["make deploy"], ["make deploy release"]),
        ({"prefix": "uv run pytest"}, ["uv run pytest -q"], ["uv run pytest --basetemp=/"]),
        ({"prefix": "find"}, ["find . -name a"], ["find . -exec touch a ;", "find a -delete"]),
        (
            {"prefix": "report"},
            ["report list a.csv"],
            ["report send", "report exec id", "report /a/b"],
        ),
        ({"prefix": "python -c"}, ["python -c 1"], ["python -c 'open(\".env\")'"]),
        ({"path": "docs"}, ["touch docs/a/b", "cat docs/a"], ["touch docsx", "touch docs/.env"]),
        (
            {"path": "*.md"},
            ["touch a.md b/c.md"],
            ["touch a.py", "touch CLAUDE.md", "touch /tmp/a.md"],
        ),
        ({"path": "**"}, ["touch a"], ["touch .env", "touch .git/a", "touch ../a", "rm a"]),
        ({"path": ".env"}, ["cat .env", "touch .env"], ["touch web/.env", "rm .env"]),
        ({"path": ".env", "preset": "read"}, ["cat .env"], ["touch .env"]),
        ({"path": "~/notes/**"}, ["touch ~/notes/a"], ["touch ~/notes/id_rsa", "touch ~/a"]),
        ({"path": "/**"}, ["touch a"], ["touch ~/a", "touch /etc/hosts"]),
        ({"path": "."}, ["touch a"], ["mv . /tmp/a", "cp -r /tmp/a/. ."]),
        (
            {"domain": "Example.com"},
            ["curl example.com:8443/a"],
            ["curl example.com.example.org", "curl a.example.com", "curl -d a example.com"],
        ),
        ({"domain": "*.example.com"}, ["curl a.b.example.com"], ["curl anexample.com"]),
        ({"domain": "localhost:3000"}, ["curl localhost:3000"], ["curl localhost:2375"]),
        ({"any_args": True}, ["python -c 1", "npm publish"], ["cat .env", "rm a", "ls 'open"]),
        ({"args": {"command": "cat .env"}}, [], ["cat .env"]),
    ],
    ids=str,
)
def test_a_rule_covers_what_it_plainly_means_and_no_more(world, run, rule, covered, not_covered):
    world.rule(**rule)

    approved = [line for line in (*covered, *not_covered) if run(line).approved]

    assert approved == covered


@pytest.mark.parametrize(
    ("denial", "denied", "allowed"),
    [
        ({"prefix": "git commit"}, "timeout 9 git -C . commit -m a", "git log"),
        ({"preset": "build"}, "ls && npm test", "ls"),
        ({"path": "*.lock"}, "rm web/a.lock", "cat a.lock"),
        ({"path": "data", "preset": "read"}, "cat data/a", "touch data/a"),
        ({"domain": "example.com"}, "curl example.com", "ls"),
    ],
    ids=str,
)
def test_a_denial_of_any_kind_outranks_the_presets(world, run, denial, denied, allowed):
    for preset in ("read", "edit", "build"):
        world.rule(preset=preset)
    world.rule(deny=True, **denial)

    assert (run(denied).approved, run(allowed).approved) == (False, True)


def test_a_rule_with_a_tool_keeps_to_it_and_the_editors_count_as_one(world, run):
    world.rule(tool="Edit", path="src")
    world.rule(tool="WebFetch", domain="example.com")

    assert world.action({"file_path": f"{ROOT}/src/a"}, "Write", project="shop", **PLACE).approved
    assert [run(each).approved for each in ("touch src/a", "curl example.com")] == [None, None]


def test_no_preset_path_or_domain_covers_a_command_that_may_run_on_another_machine(world, run):
    for rule in ({"preset": "read"}, {"path": "src"}, {"domain": "example.com"}):
        world.rule(tool=None, **rule)

    lines = ("ls", "cat src/a", "curl example.com")
    assert [run(each, tool="on_server").approved for each in lines] == [None] * 3
    assert [run(each).approved for each in lines] == [True] * 3


def test_a_rule_keeps_to_its_repository_however_that_is_written_and_in_any_worktree(world, run):
    world.resolve(run("npm test"), "Approve", always={"offers": "all"})

    same = run("npm test", repository="https://ana:hunter22@example.com/dev/shop", root="/srv/fix")

    assert (same.approved, same.place.repository) == (True, "https://example.com/dev/shop")
    assert run("npm test", repository="https://example.com/other/shop").approved is None
    assert run("npm test", repository=None).approved is None
    assert run("npm test", repository=None, root=None).approved is None


def test_leaving_out_the_repository_does_not_get_past_a_denial(world, run):
    world.resolve(run("ls"), "Reject", always={"prefix": "ls"})

    assert run("ls", repository=None, root=None).approved is False
    assert run("ls", repository="example.com/other/shop").approved is None


def test_a_rule_for_all_projects_holds_in_each_and_in_none(world, run):
    world.rule(preset="read", project=None, all_projects=True)
    world.resolve(run("make docs", project="*"), "Approve", always={"prefix": "make"})

    assert [run("ls", project=each).approved for each in ("shop", "blog", None)] == [True] * 3
    assert run("make docs").approved is None


def test_an_exact_rule_for_a_push_keeps_to_its_branch(world, run):
    world.resolve(run("git push"), "Approve", always={})

    approved = [run("git push", branch=each).approved for each in ("topic", "other", "main")]

    assert approved == [True, None, None]


def test_decides_own_data_folder_is_a_secret_wherever_it_lies(world, run):
    world.env = replace(world.env, data_folder="/tmp/service/data")
    world.rule(preset="read")

    lines = ("cat /tmp/service/data/a", "cat /tmp/se*/*/a", "grep -r a /tmp/service", "cat /tmp/a")
    assert [run(each).approved for each in lines] == [None, None, None, True]
    assert run("cat a", root="/tmp/service/data/shop").approved


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"preset": "build", "path": "a"}, "takes one of"),
        ({"preset": "all"}, "preset"),
        ({"any_args": True, "tool": None}, "Name the tool"),
        ({"domain": "*.com"}, "must be a host"),
        ({"path": "gen/{a,b}.py"}, "a rule for each"),
        ({"any_args": True, "tool": "mcp__tracker__*"}, "a rule for each"),
        ({"path": " "}, "path is empty"),
        ({"domain": "https://example.com/a"}, "must be a host"),
        ({"preset": "read", "all_projects": True}, "takes no project"),
        ({"preset": "read", "project": None}, "--all-projects"),
    ],
)
def test_a_bad_rule_is_refused_by_its_cause(world, rule, cause):
    with pytest.raises(BadInput, match=cause):
        world.rule(**rule)


def test_there_is_a_limit_to_the_rules_that_one_call_has_to_load(world):
    for number in range(100):
        world.rule(path=f"docs/{number}")

    with pytest.raises(BadInput, match="already 100 rules"):
        world.rule(path="src")


@pytest.mark.parametrize(
    "written", ["", " ", "npm test *", "a; b", "X=1 a", "a > b", "a " * 11, "a 'b"]
)
def test_a_prefix_that_is_not_just_words_is_refused(written):
    with pytest.raises(BadInput, match="first words of one command"):
        scopes.prefix_in(written)


def test_a_denial_of_a_path_still_holds_after_text_is_erased_from_it(world, run):
    world.rule(path="data/hunter22.csv", deny=True)

    world.do(Redact(decision_id=run("touch data/hunter22.csv").id, text="hunter22"), ADMIN)

    assert [run(f"touch {e}/hunter22.csv").approved for e in ("data", "src")] == [False, None]


def test_a_root_that_is_not_a_whole_path_is_refused(run):
    with pytest.raises(BadInput, match="root: give the whole path"):
        run("ls", root="shop")


@pytest.mark.parametrize(
    "line", ["mv db old", "sed -i d d*/migrations/a", "ruff format db/migrations"]
)
def test_a_call_that_may_touch_a_denied_path_goes_to_a_person(world, run, line):
    for preset in ("edit", "build"):
        world.rule(preset=preset)
    world.rule(path="db/migrations", deny=True)

    assert (run(line).status, run(line).offers, run("touch db/a").approved) == ("pending", [], True)


def test_a_redaction_finds_a_host_in_a_rule_although_that_has_it_in_lower_case(world, run):
    answered = world.resolve(run("curl Hunter22.example.com"), "Approve", always={"offers": "all"})

    world.do(Redact(decision_id=answered.id, text="Hunter22"), ADMIN)

    assert [e.scope.domain for e in made_rules(world, answered)] == ["[redacted].example.com"]


def test_a_denial_with_a_tool_leaves_other_tools_alone(world, run):
    world.rule(preset="edit")
    world.rule(tool="Edit", path="src", deny=True)

    assert run("touch src/a").approved


def test_a_rule_for_an_exact_push_names_its_branch(world, run):
    [rule] = made_rules(world, world.resolve(run("git push"), "Approve", always={}))

    assert standing_rules.place_of(standing_rules.scope_json(rule.scope)).endswith(
        "on the branch topic"
    )


def test_applying_rules_to_a_question_that_is_no_call_changes_nothing(world):
    asked = world.ask()

    assert world.do(ApplyRules(decision_id=asked.id), SERVICE) == asked
