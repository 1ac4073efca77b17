"""The stages of a night that touch hosts. A host that fails one is left out of the next."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from smmlab.ansible.playbook import INTERRUPTED, Outcome, hold_lab, run_playbook, variables_flag
from smmlab.core.errors import LabError
from smmlab.core.host_kinds import group_list
from smmlab.core.units import duration_label
from smmlab.firmware.rom.image import INTEGRITY_MONITOR
from smmlab.hosts.flashed import flashed_features
from smmlab.report.analysis.gaps import cannot_count
from smmlab.report.analysis.scans import grade_periods, has_fallen
from smmlab.report.analysis.select_studies import studies_of
from smmlab.report.text.wording import tally
from smmlab.results.attestations import Attestation
from smmlab.results.inspections import read_inspections
from smmlab.results.integrity_checks import IntegrityCheck
from smmlab.results.scans import Scan
from smmlab.workflows.nightly.record import NightRecord
from smmlab.workflows.nightly.settings import Settings

# Whatever the inventory says: only flash_unattended lets a night write to a laptop.
# An edit to the sources during a night does not stop it: it goes on with what it has deployed.
_UNATTENDED = {"flash_yes": False, "report_later": True, "server_just_deployed": True}


@dataclass
class HostStages:
    record: NightRecord
    settings: Settings
    deadline: float
    flags: Sequence[str] = ()  # Ansible's
    measured: bool = False  # whether any host gave a valid sample

    def run(self, limit: str | None) -> None:
        wait = max(0.0, min(self.settings.wait, self.deadline - time.monotonic()))
        holding = hold_lab(self.record.lab, limit=limit, wait=wait, flags=self.flags)
        with self.record.stage("converge"), holding:
            with self.record.stage("integrity"):
                self._integrity_as_found(limit)
            # What this cannot mend, converging will report.
            revived = self._play("converge", "revive", {}, limit)
            outcome = self._play("converge", "converge", {}, limit)
            if not outcome.hosts:
                raise LabError(f"no host was chosen from the group {group_list()}")
            hosts = self._noted("converge", outcome, outcome.hosts, _remarks(revived))
            for stage in (self._health, self._measure, self._scan, self._audit, self._attest):
                name = stage.__name__.removeprefix("_")
                with self.record.stage(name):
                    if not hosts:
                        self.record.note(name, "skipped", "no host is left")
                    else:
                        hosts = stage(hosts)
            with self.record.stage("integrity"):
                self._integrity(outcome.hosts)

    def _health(self, hosts: list[str]) -> list[str]:
        outcome = self._play("health", "health", {}, ",".join(hosts))
        return self._noted("health", outcome, hosts, _remarks(outcome))

    def _measure(self, hosts: list[str]) -> list[str]:
        variables = {
            "bench_experiments": self.settings.experiments,
            "bench_quick": self.settings.quick,
            "bench_repetitions": 0,
            "bench_like": "",
            "bench_resume": [],
            "bench_night": self.record.night.id,
        }
        outcome = self._play("measure", "run", variables, ",".join(hosts))
        studies = studies_of(self.record.lab, outcome.runs) if outcome.runs else []
        self.measured = any(study.valid_count for study in studies)
        details, silent = {}, {}
        for host in hosts:
            own = [study for study in studies if study.host == host]
            details[host] = "\n".join(f"{study.title}: {tally(study)}" for study in own)
            only_lacks_counter = bool(own) and all(map(cannot_count, own))
            if not any(study.valid_count for study in own) and not only_lacks_counter:
                silent[host] = f"No valid samples: {own[0].why_empty if own else 'no run began'}"
        self._noted("measure", outcome, hosts, details, silent)
        lost = {study.host for study in studies if study.failures and not study.finished}
        return [host for host in hosts if host not in lost]

    def _scan(self, hosts: list[str]) -> list[str]:
        if self.settings.scan == "off":
            self.record.note("scan", "skipped", "it is turned off")
            return hosts
        outcome = self._play("scan", "scan", {"scan_depth": self.settings.scan}, ",".join(hosts))
        history = read_inspections(self.record.lab, Scan)
        grades: dict[str, str] = {}
        falls: dict[str, str] = {}
        for run, scan in history:
            if run in outcome.answers.get("scan_run", []) and scan.rating and scan.host:
                grades[scan.host] = f"{grades.get(scan.host, '')}{scan.mode}: {scan.rating.grade}\n"
                past = grade_periods(history, scan.subject)
                if has_fallen(past) and past[-1].since.run == run:
                    fall = f"{scan.mode}'s grade fell from {past[-2].grade} to {past[-1].grade}\n"
                    falls[scan.host] = falls.get(scan.host, "") + fall
        self._noted("scan", outcome, hosts, grades, falls)
        return hosts

    def _audit(self, hosts: list[str]) -> list[str]:
        if self.settings.audit:
            self._noted("audit", self._play("audit", "audit", {}, ",".join(hosts)), hosts)
        else:
            self.record.note("audit", "skipped", "it is turned off")
        return hosts

    def _attest(self, hosts: list[str]) -> list[str]:
        outcome = self._play("attest", "attest", {"attest_enrol": False}, ",".join(hosts))
        found = map(Attestation.model_validate, outcome.answers.get("attestation", []))
        spared = {each.host: each.reason for each in found if each.outcome == "not available"}
        for host, reason in sorted(spared.items()):
            self.record.note("attest", "skipped", reason or "", host)
        self._noted("attest", outcome, [host for host in hosts if host not in spared])
        return hosts

    def _integrity_as_found(self, limit: str | None) -> None:
        """Converging restarts a stopped monitor, and a reboot would clear what it has found."""
        lab = self.record.lab
        hosts = [folder.name for folder in lab.state.glob("hosts/*")]
        if not any(INTEGRITY_MONITOR in flashed_features(lab, host) for host in hosts):
            return
        outcome = self._play("integrity", "integrity", {}, limit)
        for found in map(IntegrityCheck.model_validate, outcome.answers.get("integrity", [])):
            if found.has_failed and found.build:  # converging may yet bring the others up
                detail = f"Before the night began, {found.reason}"
                self.record.note("integrity", "failed", detail, found.host)

    def _integrity(self, hosts: Sequence[str]) -> None:
        """Of hosts that were left out too, as a changed kernel may be why they failed."""
        lab = self.record.lab
        watched = [host for host in hosts if INTEGRITY_MONITOR in flashed_features(lab, host)]
        if watched:
            outcome = self._play("integrity", "integrity", {}, ",".join(watched))
            self._noted("integrity", outcome, watched)

    def _play(
        self, stage: str, playbook: str, variables: Mapping[str, object], limit: str | None
    ) -> Outcome:
        if time.monotonic() >= self.deadline:
            raise LabError(f"not started, as {self._budget_ran_out}")
        outcome = run_playbook(
            self.record.lab,
            playbook,
            {},
            # They come last, so that the user's -e cannot change them.
            flags=[*self.flags, variables_flag({**variables, **_UNATTENDED})],
            limit=limit,
            deadline=self.deadline,
        )
        if outcome.runs:
            self.record.amend(runs=(*self.record.night.runs, *outcome.runs))
        if outcome.exit_status == INTERRUPTED and not outcome.timed_out:
            self.record.note(stage, "failed", f'interrupted at "{outcome.step}"')
            raise KeyboardInterrupt
        if outcome.exit_status and not outcome.failures and not outcome.timed_out:
            raise LabError(f'Ansible stopped at "{outcome.step or "the start"}": {outcome.log}')
        return outcome

    def _noted(
        self,
        stage: str,
        outcome: Outcome,
        hosts: Sequence[str],
        details: Mapping[str, str] | None = None,
        faults: Mapping[str, str] | None = None,
    ) -> list[str]:
        """Returns the hosts that passed."""
        passed = []
        for host in sorted(hosts):
            causes = [
                f"{each.step}: {each.message}" for each in outcome.failures if each.host == host
            ]
            if outcome.timed_out and not causes:
                causes.append(f'Stopped at "{outcome.step}", as {self._budget_ran_out}')
            if host not in outcome.hosts and not causes:
                causes.append("Not reached, as a step that all hosts share failed")
            causes += [faults[host]] if faults and host in faults else []
            more = (details or {}).get(host, "")
            if more in "".join(causes):
                more = ""
            detail = "\n".join([*causes, more]).strip()
            self.record.note(stage, "failed" if causes else "passed", detail, host)
            if not causes:
                passed.append(host)
        return passed

    @property
    def _budget_ran_out(self) -> str:
        return f"the budget of {duration_label(self.settings.budget)} ran out"


def _remarks(outcome: Outcome) -> dict[str, str]:
    remarks = dict(cast(list[tuple[str, str]], outcome.answers.get("remark", [])))
    return remarks | {failure.host: failure.message for failure in outcome.failures}
