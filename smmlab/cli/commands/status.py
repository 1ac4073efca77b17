import json
import shlex
import textwrap
from itertools import chain
from typing import Any, Unpack

import click

from smmlab.cli.options import PlaybookOptions, host_options, json_option
from smmlab.cli.run_playbook import finish, play, require_hosts
from smmlab.core.places import CONTROLLER, Lab
from smmlab.provision.deploy.authority import authority_certificate
from smmlab.results.machine_kind import with_kind

_ADVICE = {
    "asleep": "`smmlab wake` resumes it.",
    "locked": "Its key in SMM signs nothing until `smmlab wake` gets the password.",
    "deleted": "Its key in SMM is gone. `smmlab down` and `smmlab up` give it a new one.",
}


@click.command()
@json_option
@host_options
@click.pass_obj
def command(lab: Lab, as_json: bool, **options: Unpack[PlaybookOptions]) -> None:
    """Show each host, its firmware, where its servers listen, and if it is behind its sources.

    Example: smmlab status --json
    """
    quiet = as_json or not options["verbose"]
    outcome = play(lab, "status", {}, needs_hosts=False, quiet=quiet, exclusive=False, **options)
    answers = outcome.answers.get("status", [])
    hosts = sorted(chain.from_iterable(answers), key=lambda host: host["host"])
    outcome.hosts = [host["host"] for host in hosts]  # the controller always answers
    require_hosts(lab, outcome)
    click.echo(json.dumps(hosts, indent=2) if as_json else _as_text(lab, hosts))
    finish(outcome)


def _as_text(lab: Lab, hosts: list[dict[str, Any]]) -> str:
    lines = []
    for host in hosts:
        lines.append(f"{with_kind(host['host'], host['machine'])}: {host['state']}")
        if not host["in_inventory"]:
            lines.append("  It is no longer in the inventory. `smmlab down` stops it.")
        if advice := _ADVICE.get(host["state"]):
            lines.append(f"  {advice}")
        if host["cause"]:
            lines.append(textwrap.indent(host["cause"], "  "))
        if host["behind"]:
            lines.append("  It is behind its sources. `smmlab up` brings it up to date.")
            lines += [textwrap.indent(difference, "    ") for difference in host["behind"]]
        elsewhere = host["vm_host"] not in (None, CONTROLLER)
        if elsewhere:
            lines.append(f"  runs on    {host['vm_host']}")
        if host["firmware"]:
            lines.append(f"  firmware   {host['firmware']}")
        if host["has_lasting_key"]:
            lines.append("  SMM key    lasts until the firmware changes")
        if host["integrity_monitor"]:
            lines.append(f"  monitor    {host['integrity_monitor']}")
        if guard := host["sleep_guard"]:
            left = (
                "" if guard["guesses_left"] is None else f"; guesses left: {guard['guesses_left']}"
            )
            lines.append(f"  guard      {guard['state']}{left}")
        if host["acme_expires"]:
            lines.append(f"  ACME       its certificate expires at {host['acme_expires']}")
        if host["lease"] not in (None, "free"):
            lines.append(f"  lease      {host['lease']}")
        if host["ssh_config"]:
            lines.append(
                f"  login      {shlex.join(['ssh', '-F', host['ssh_config'], host['host']])}"
            )
        for mode in host["modes"]:
            url = mode["url"] or ""
            url += f" (from {host['vm_host']})" if url and elsewhere else ""
            lines.append(f"  {mode['mode']:<10} {mode['state']:<8} {url}".rstrip())
    if any(host["modes"] for host in hosts):
        lines.append(f"The servers' CA is {authority_certificate(lab)}")
    return "\n".join(lines)
