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


def test_a_private_key_is_masked():
    key = f"-----BEGIN RSA PRIVATE KEY-----\n{'Ab1/' * 16}\n{'Cd2+' * 16}\nEf==\n-----END"
    assert masked(key) == "-----BEGIN RSA PRIVATE KEY-----\n[masked]\n-----END"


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
