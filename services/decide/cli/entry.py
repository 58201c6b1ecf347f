"""The `decide` program. A hook is offered to its session's server before anything is imported."""

import sys


def main() -> None:
    if sys.argv[1:2] == ["hook"]:
        from decide.agents.hooks import server_client

        if (code := server_client.run_in_the_server(sys.argv[1:])) is not None:
            sys.exit(code)
    from decide.cli import main as commands

    commands.main()
