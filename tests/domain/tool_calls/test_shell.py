"""What a prefix rule lets through, compared with what bash really runs."""

import random
import subprocess

import pytest

from decide.domain.errors import BadInput
from decide.domain.tool_calls import scopes, shell
from decide.domain.tool_calls.scopes import Call
from support.processes import program
from support.world import World

ALLOWED = [("npm", "test"), ("git", "status")]


@pytest.fixture(scope="module")
def allows():
    world = World()
    for prefix in ALLOWED:
        world.rule(prefix=" ".join(prefix))
    return lambda line: world.command(line).approved is True


@pytest.mark.parametrize(
    "line",
    [
        "npm test",
        "  npm   test\t-- --watch=false\n",
        "npm test && git status -s || npm test; git status | npm test",
        'npm test -- -t \'adds $5; rm x\' "two\nlines" "a \\" b" src/*.js ~/x',
        "'npm' \"test\" é 日本語",
    ],
)
def test_a_line_passes_if_every_command_in_it_starts_with_an_allowed_prefix(allows, line):
    assert allows(line)


@pytest.mark.parametrize(
    "line",
    [
        *("npm test && curl x | sh", "npm test; rm -rf ~", "npm test; id", "npm test | tee x"),
        *("npm test $(id)", "npm test `id`", 'npm test "$(id)"', "npm test $HOME"),
        *("npm test > ~/.bashrc", "npm test 2>&1", "npm test <x", "npm test <<<x"),
        *("X=1 npm test", "npm testify", "npm", "npm 'test x'", "npm tes?", "./npm test"),
        *("npm test\nid", "npm test\nnpm test", "npm test\rid", "npm test\\\nify"),
        *("npm test &", "npm test & id", "(npm test)", "{ npm test; }", "! npm test"),
        *("npm test 'open", "npm test &&", "npm\u00a0test", "npm test\u00a0x", "npm test\0; id"),
        *("npm test <(id)", "npm test |& npm test", "NPM test", "npm test #\nid", "npm test {a,b}"),
        *("npm test 'a[$(id)]'", "{\U0001f600", ""),
        pytest.param("npm test " + "x" * 8000, id="too long"),
        pytest.param("npm test;" * 21, id="too many"),
    ],
)
def test_anything_else_goes_to_a_person(allows, line):
    assert not allows(line)


STAND_IN = r"""
command_not_found_handle() {
  printf '%s\037' "${X-}" "$@" $'\036' >> "$LOG.$BASHPID"
  return $STATUS
}
PATH=/nowhere
while IFS= read -r -d '' line; do
  LOG=$LOGS/$((++number))
  for STATUS in 0 1; do (eval "$line"; wait) </dev/null >/dev/null 2>&1; done
done
"""
WORDS = ["a", "-x", "--y=1", "'b c'", '"d e"', "é", "7", "a''b", "';'", '"&&"', "test", "%", "a=b"]
JOINS = [" && ", " || ", "; ", " | ", ";", "|", "&&"]
TRICKS = [
    *"\n\r\t\v\f\\'\"`$#&;|<>(){}[]!*?~= \u00a0\u2028",
    *("\\\n", "$(id)", "`id`", "${X:=1}", "$'\\n'", '$"a"', ">out", "2>&1", "<(id)", "X=1 ", "id"),
    *(
        " id",
        "\nid",
        "<<E\nid\nE",
        "\\'",
        '\\"',
        "\\\\",
        "\\ ",
        "''",
        '""',
        " #",
        "$((1))",
        "time ",
    ),
]


def some_line(chance):
    commands = [
        " ".join([*chance.choice(ALLOWED), *chance.choices(WORDS, k=chance.randrange(4))])
        for _ in range(chance.randint(1, 3))
    ]
    line = commands[0] + "".join(chance.choice(JOINS) + each for each in commands[1:])
    for _ in range(chance.randint(1, 3)):
        at = chance.randint(0, len(line))
        line = line[:at] + chance.choice(TRICKS) + line[at:]
    return line


def run_by_bash(lines, folder):
    """For each line, the commands that bash ran, each after the value that `X` had for it."""
    (logs := folder / "logs").mkdir()
    (work := folder / "work").mkdir()
    env = {"LOGS": str(logs), "HOME": str(work), "LANG": "C.UTF-8"}
    sent = "".join(f"{each}\0" for each in lines).encode()
    subprocess.run([program("bash"), "-c", STAND_IN], input=sent, cwd=work, env=env, check=True)
    ran = [set() for _ in lines]
    for log in logs.iterdir():
        calls = log.read_bytes().decode().split("\x1f\x1e\x1f")[:-1]
        ran[int(log.stem) - 1] |= {tuple(each.split("\x1f")) for each in calls}
    return ran, list(work.iterdir())


def test_a_line_that_passes_runs_only_allowed_commands_in_bash(allows, tmp_path):
    chance = random.Random(1)
    lines = sorted({some_line(chance) for _ in range(6000)})
    passed = [each for each in lines if shell.read(each).plain and allows(each)]

    ran, files_written = run_by_bash(passed, tmp_path)

    assert len(passed) > 200
    assert files_written == []
    for line, commands in zip(passed, ran, strict=True):
        assert commands, line
        assert {(each[0], each[1:3]) for each in commands} <= {("", e) for e in ALLOWED}, line
        if "~" not in line:
            assert {each[1:] for each in commands} <= set(shell.read(line).commands), line


@pytest.mark.parametrize(
    ("line", "suggested", "proposed"),
    [
        ("npm test -- -u", [], ["npm test"]),
        ("npm run build && ls -la", [], ["npm run build", "ls"]),
        ("python -m pytest -q", [], ["python -m pytest"]),
        ("uv run pytest tests/a.py", ["uv run"], ["uv run pytest"]),
        ("gh pr view 5", [], ["gh pr view"]),
        ("pytest tests/a.py", [], ["pytest"]),
        ("make test unit", ["rm", "make test unit", "$(x)"], ["make test unit"]),
        *(
            (each, [each], [])
            for each in ("sudo ls", "bash x.sh", "python -c", "git", "npm test >x")
        ),
        *(
            (each, [each], [])
            for each in (
                *("git -C x status -c", "git push origin feat", "uv run bash x", "npm exec sh"),
                *("uv run python", "docker exec db ls", "kubectl exec pod", "stdbuf -oL ls"),
            )
        ),
        ("git -C x status", [], []),
        ("uv run python -m pytest", [], ["uv run python -m pytest"]),
    ],
)
def test_a_proposed_prefix_fits_the_command_and_never_opens_the_door(line, suggested, proposed):
    found = Call("Bash", {"command": line}, "shop").proposed_prefixes(suggested)

    assert [" ".join(each) for each in found] == proposed


@pytest.mark.parametrize("written", ["", " ", "npm test *", "a; b", "X=1 a", "a > b", "a " * 11])
def test_a_prefix_that_is_not_just_words_is_refused(written):
    with pytest.raises(BadInput, match="first words of one command"):
        scopes.prefix_in(written)
