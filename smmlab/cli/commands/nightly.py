import os
import sys

import click

from smmlab.ansible.playbook import INTERRUPTED
from smmlab.ansible.read_inventory import read_inventory
from smmlab.cli.ansible_flags import ansible_flags
from smmlab.cli.options import duration, host_options
from smmlab.core.commit import COMMIT_VARIABLE
from smmlab.core.errors import LabError, UsageError
from smmlab.core.places import Lab
from smmlab.results.schedule import store_schedule
from smmlab.workflows.nightly import checkout, start
from smmlab.workflows.nightly.record import NightRecord
from smmlab.workflows.nightly.settings import FILE_NAME, Settings, load_settings
from smmlab.workflows.nightly.timer import install_timer, uninstall_timer


@click.command()
@click.option("--budget", type=duration, help="End within this time, such as 4h.")
@click.option("--ref", metavar="REF", help="Build and run that commit of smmlab's repository.")
@click.option("--install", is_flag=True, help="Set up a systemd timer that runs this command.")
@click.option("--uninstall", is_flag=True, help="Remove that timer.")
@click.option("--test-notify", is_flag=True, help="Only send a test by webhook and mail.")
@host_options
@click.pass_obj
def command(
    lab: Lab,
    budget: float | None,
    ref: str | None,
    install: bool,
    uninstall: bool,
    test_notify: bool,
    limit: str | None,
    verbose: int,
) -> None:
    """Converge, measure, scan, audit, attest, report, check and notify, as nightly.yml says.

    It exits 1 if anything failed, or while a confirmed regression is not accepted.

    Example: smmlab nightly --install --budget 4h
    """
    if [install, uninstall, test_notify].count(True) > 1:
        raise click.UsageError("give one of --install, --uninstall and --test-notify")
    if uninstall:
        click.echo(uninstall_timer(lab))
        if lab.results.is_dir():
            store_schedule(lab, installed=False)
        return
    if not lab.inventory.exists():
        raise UsageError(f"{lab.root} is not a lab directory. Name one with -C DIR")
    try:
        settings, secret_variables = load_settings(lab)
    except UsageError as error:
        if not (install or test_notify):
            start.report_failed_start(lab, Settings(), error)
        raise
    if budget == 0:
        raise click.UsageError("--budget must be more than 0")
    settings = settings.model_copy(
        update={"budget": budget or settings.budget, "ref": ref or settings.ref}
    )
    stated = {"budget": budget and f"{budget:.3f}s", "ref": ref, "limit": limit}
    arguments = [f"--{name}={value}" for name, value in stated.items() if value]
    flags = ansible_flags()
    if install:
        if secret_variables:
            raise UsageError(
                f"a timer has no {secret_variables[0]}: in {FILE_NAME}, give it as {{file: PATH}}"
            )
        start.check_flags_in_files(flags, "a timer", can_ask=False)
        read_inventory(lab, flags)  # a vault that will not open should not wait for the night
        start.check_startable(lab, settings)
        click.echo(install_timer(lab, settings.at, [*arguments, *flags]))
        store_schedule(lab, installed=True)
    elif test_notify:
        _test_notifications(lab, settings)
    elif settings.ref and COMMIT_VARIABLE not in os.environ:
        start.check_flags_in_files(flags, "a night from a ref", can_ask=True)
        arguments += [*flags, *["-v"] * verbose]
        sys.exit(start.run_night_from_ref(lab, settings, settings.ref, arguments))
    else:
        start.detach_from_terminal(secret_variables)
        sys.exit(_run(lab, settings, limit, [*flags, *["-v"] * verbose]))


def _run(lab: Lab, settings: Settings, limit: str | None, flags: list[str]) -> int:
    from smmlab.workflows.nightly.cycle import run_night  # SciPy is slow to load

    os.chdir(lab.root)
    experiments = checkout.committed_experiments(lab, settings.experiments)
    record = NightRecord(lab, os.environ.get(COMMIT_VARIABLE))
    try:
        summary = run_night(
            record, settings.model_copy(update={"experiments": experiments}), limit, flags
        )
    except KeyboardInterrupt:
        click.echo(f"Interrupted. See {lab.results / record.night.id}", err=True)
        return INTERRUPTED
    text = summary.text(summary.review.alarms if summary.review else ())
    click.echo(f"\n{text}", err=not summary.passed)
    return 0 if summary.passed else 1


def _test_notifications(lab: Lab, settings: Settings) -> None:
    from smmlab.workflows.nightly.notify import channels

    title = f"smmlab {lab.name}: a test"
    senders = channels(lab, settings, title, f"{title}. Notifications reach you.", {})
    if not senders:
        raise UsageError(f"{lab.root / FILE_NAME} names no webhook and no mail")
    failures = []
    for name, send in senders.items():
        try:
            send()
            click.echo(f"Sent by {name}.")
        except LabError as error:
            failures.append(f"the {name} failed: {error}")
    if failures:
        raise LabError("; ".join(failures))
