"""Moving a host from one variant to the next during a run, and back to the shipped build."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from smmlab.core.errors import HostLostError, LabError, NotAvailableError
from smmlab.hosts.deployed import read_deployment
from smmlab.hosts.host import Host
from smmlab.hosts.provenance import provenance
from smmlab.measure.controls import VariantFailedError
from smmlab.measure.host_controls import HostControls
from smmlab.provision.flash.transaction import RolledBackError
from smmlab.provision.variants.install import (
    Builds,
    NotTriedError,
    VariantBuildError,
    VariantInstaller,
)
from smmlab.results.audits import VariantAudit
from smmlab.results.inspections import read_inspections
from smmlab.results.records import DEFAULT_VARIANT, VARIANT, Run
from smmlab.results.store import run_folder


@dataclass(frozen=True)
class VariantSteps:
    """What a run with variants needs from outside this package."""

    installer: VariantInstaller
    # Given a run's id and the variant that is running, it returns the problems that it found.
    audit: Callable[[str, str], list[str]] | None
    # Called with a run's id as soon as its samples are taken, as the rest takes a minute more.
    show_answer: Callable[[str], None]


class HostVariants:
    """The host must be on the shipped build at first."""

    def __init__(
        self, host: Host, controls: HostControls, steps: VariantSteps, run: Run, builds: Builds
    ) -> None:
        self._host, self._controls, self._steps = host, controls, steps
        self._run, self._builds = run, builds
        self._folder = run_folder(host.lab, run.id)
        self._current: str | None = DEFAULT_VARIANT  # None after a write that went wrong
        self._unaudited = set(run.plan.variants if steps.audit and not run.bisection else ())
        self.problems: list[str] = []
        for _, audit in read_inspections(host.lab, VariantAudit, [run.id]):
            if audit.host == host.name:
                self._note_audit(audit.variant, audit.problems)

    def use(self, name: str) -> Mapping[str, object] | None:
        """Returns the host's provenance, or None if it runs that variant already."""
        if name == self._current:
            return None
        self._change_to(name, then_quiet=True)
        found = provenance(self._host, self._controls.facts, read_deployment(self._host))
        if name == DEFAULT_VARIANT:
            return found
        commit = self._run.variants[name].commit
        return {**found, VARIANT: name, **({"commit": commit} if commit else {})}

    @contextmanager
    def restore_afterwards(self) -> Iterator[None]:
        """A host that is lost, or whose chip has failed, is left for `up`."""
        try:
            yield
        except HostLostError:
            raise
        except Exception:
            self._unaudited.clear()
            with suppress(LabError):  # the first cause is the one to report
                self._restore()
            raise
        self._steps.show_answer(self._run.id)
        self._audit_those_measured_earlier()
        self._restore()

    def _audit_those_measured_earlier(self) -> None:
        """An interruption may have come between a variant's last sample and its audit."""
        samples = self._folder.read_samples(self._host.name) if self._unaudited else ()
        measured = {self._run.plan.variant_of(s.factors) for s in samples if s.status == "valid"}
        for name in sorted((measured & self._unaudited) - {self._current}):
            with suppress(VariantFailedError):
                self._change_to(name, then_quiet=False)

    def _note_audit(self, name: str, problems: list[str]) -> None:
        self._unaudited.discard(name)
        self.problems += [f"with the variant {name}, {each}" for each in problems]

    def _restore(self) -> None:
        if self._current == DEFAULT_VARIANT:
            self._leave(then_quiet=False)
        elif self._current:
            self._change_to(DEFAULT_VARIANT, then_quiet=False)
        if self._current:
            self._steps.installer.restore_fallback()
            self._folder.set_on_variant(self._host.name, is_on=False)

    def _leave(self, *, then_quiet: bool) -> None:
        """The audit comes last, to see what the handshakes have left in memory."""
        try:
            self._controls.restore(then_quiet=then_quiet)
        except HostLostError:
            raise
        except LabError:  # servers that a variant has broken must not keep it on the host
            if self._current == DEFAULT_VARIANT:
                raise
        if self._steps.audit and self._current in self._unaudited:
            self._note_audit(self._current, self._steps.audit(self._run.id, self._current))

    def _change_to(self, name: str, *, then_quiet: bool) -> None:
        build = self._builds[name]
        if isinstance(build, NotAvailableError):
            raise build
        if isinstance(build, VariantBuildError):
            raise VariantFailedError(str(build))
        self._leave(then_quiet=then_quiet)
        self._host.say(f"changing to the variant {name}")
        self._folder.set_on_variant(self._host.name, is_on=True)
        former, self._current = self._current, None
        try:
            self._steps.installer.install(name, build)
        except NotTriedError as error:
            self._current = former
            raise VariantFailedError(str(error)) from None
        except RolledBackError as error:
            self._current = former
            if name == DEFAULT_VARIANT:
                raise
            with suppress(VariantFailedError):
                self._start_servers(then_quiet=then_quiet)
            raise VariantFailedError(f"this variant does not boot: {error}") from None
        self._current = name
        self._start_servers(then_quiet=then_quiet)

    def _start_servers(self, *, then_quiet: bool) -> None:
        try:
            self._controls.start_servers(then_quiet=then_quiet)
        except LabError as error:
            if isinstance(error, HostLostError) or self._current == DEFAULT_VARIANT:
                raise
            self._unaudited.discard(str(self._current))
            raise VariantFailedError(f"this variant's servers do not start: {error}") from None
