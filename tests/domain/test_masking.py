import pytest

from decide.domain.masking import masked

TOKEN = "made-up-0123456789abcdefghij"


@pytest.mark.parametrize(
    "written",
    [
        "curl -H 'Authorization: Bearer {}' https://a.example",
        'curl -H "X-Api-Key: {}" https://a.example',
        "curl -u ana:{} https://a.example",
        "psql postgres://ana:{}@db.example/shop",
        "AWS_SECRET_ACCESS_KEY={} ./deploy",
        "export GITHUB_TOKEN='{}'",
        '{{"password": "{}", "user": "ana"}}',
        "client_secret: {}",
        'curl -d "{{\\"password\\":\\"{}\\"}}"',
        '"content": "A=1\\nAPI_TOKEN=\\"{}\\"\\n"',
        "password: `{}`",
        "| password | {} |",
        'os.environ["API_TOKEN"] = "{}"',
        "'password' => '{}'",
        "name: DB_PASSWORD\n  value: {}",
        "ENV API_TOKEN {}",
        "CREATE USER ana WITH PASSWORD '{}';",
        "<password>{}</password>",
        "docker login -u ana -p {} hub.example",
        "redis-cli -a {} ping",
        "**Password:** {}",
        "login --password {} --verbose",
        "mysql -u root -p{} shop",
        "https://a.example/?page=1&access_token={}&sort=up",
    ],
)
def test_a_credential_is_masked_and_the_words_around_it_stay(written):
    assert masked(written.format(TOKEN)) == written.format("[masked]")


@pytest.mark.parametrize(
    "token",
    [f"{start}{TOKEN}" for start in ("sk-", "ghp_", "xoxb-", "decide_admin_")]
    + ["AKIA" + "A1" * 8],
)
def test_a_token_is_known_by_its_prefix(token):
    assert masked(f"Use {token}?") == "Use [masked]?"


def test_every_cookie_and_a_token_after_an_escaped_newline_are_masked():
    assert masked(f"Cookie: theme=dark; sid={TOKEN} x") == "Cookie: [masked] x"
    assert masked(f"a\\nghp_{TOKEN}") == "a\\n[masked]"


@pytest.mark.parametrize("margin", ["", "> ", "    ", "# ", "-"])
def test_a_private_key_is_masked_whatever_stands_before_its_lines(margin):
    lines = ["-----BEGIN RSA PRIVATE KEY-----", "Ab1/" * 16, "Cd2+" * 16, "Ef==", "-----END"]
    key = "\n".join(margin + line for line in lines)
    assert masked(key) == "\n".join(margin + line for line in (lines[0], "[masked]", lines[-1]))


@pytest.mark.parametrize(
    "text",
    [
        "JWT tokens: Stateless, scalable",
        "Token: required",
        "TOKEN=$(rm -rf /srv) ./deploy",
        'PASSWORD="`cat secret`" TOKEN=$GITHUB_TOKEN',
        "git checkout 0123456789abcdef0123456789abcdef01234567",
        "docker run -u 1000:1000 app https://a.example:8443/x",
        "Which task-runner-for-the-monorepo-2024?",
    ],
)
def test_prose_and_commands_are_left_whole(text):
    assert masked(text) == text
