"""Shell completion."""

import click


@click.command(
    epilog="""\b
bash, in ~/.bashrc:  eval "$(decide completion bash)"
zsh, in ~/.zshrc:    eval "$(decide completion zsh)"
fish, once:          decide completion fish > ~/.config/fish/completions/decide.fish"""
)
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, flags and IDs."""
    from click.shell_completion import get_completion_class

    script = get_completion_class(shell)
    assert script
    click.echo(script(context.find_root().command, {}, "decide", "_DECIDE_COMPLETE").source())
