import click

from smmlab.cli.ansible_flags import inventory_flags
from smmlab.cli.on_host import exec_for_host
from smmlab.core.places import Lab


class _HostThenCommand(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Click drops the `--`, and would take the first word after it for a missing HOST."""
        split = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:split])
        ctx.params["words"] = (*(ctx.params.get("words") or ()), *args[split + 1 :])
        return rest


@click.command(cls=_HostThenCommand)
@click.argument("host", default="")
@click.argument("words", metavar="[-- COMMAND]", nargs=-1)
@inventory_flags
@click.pass_obj
def command(lab: Lab, host: str, words: tuple[str, ...]) -> None:
    """Log in to a host, or run a command there. A lab with one host needs no HOST.

    It takes no lease, and exits with ssh's status.

    Example: smmlab ssh vm1 -- uname -r
    """
    exec_for_host(lab, "ssh", host, words)
