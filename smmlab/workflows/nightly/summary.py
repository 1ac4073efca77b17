"""A night in words: as a notification, a Markdown summary, JUnit XML and JSON."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from xml.etree import ElementTree

from smmlab.core.text import printable
from smmlab.core.units import duration_label
from smmlab.report.alarm_json import figures_json, review_json
from smmlab.report.history.alarms import Alarm, Review
from smmlab.report.history.night_figures import HostFigures
from smmlab.report.table_files import for_markdown
from smmlab.report.text import alarm_wording, night_wording
from smmlab.report.text.wording import when
from smmlab.results.nights import Night, Verdict
from smmlab.results.outgoing.withheld import WITHHELD

_MOST_LINES = 12


@dataclass(frozen=True)
class NightSummary:
    night: Night
    review: Review | None  # None if the history could not be read
    figures: Sequence[HostFigures] = ()

    @property
    def confirmed(self) -> Sequence[Alarm]:
        return self.review.confirmed if self.review else ()

    @property
    def unannounced(self) -> Sequence[Alarm]:
        return self.review.unannounced if self.review else ()

    @property
    def passed(self) -> bool:
        return not self.night.failures and not self.confirmed

    @property
    def title(self) -> str:
        verdict = night_wording.verdict(self.night, self.confirmed)
        return printable(f"smmlab {self.night.lab}: {verdict}")

    @property
    def figure_lines(self) -> list[str]:
        before = self.review.night_before(self.night) if self.review else None
        return [printable(night_wording.figures_line(each, before)) for each in self.figures]

    def facts(self) -> dict[str, object]:
        return {
            "night": self.night.id,
            "verdict": night_wording.verdict(self.night, self.confirmed),
            "figures": [figure for each in self.figures for figure in figures_json(each)],
            "failures": [each.model_dump(exclude={"status"}) for each in self.night.failures],
            "regressions": review_json(self.review)["regressions"] if self.review else [],
        }

    def text(self, alarms: Sequence[Alarm]) -> str:
        parts = [_paragraph(f"{each.title} failed", _lines(each)) for each in self.night.failures]
        parts += [_paragraph(alarm_wording.headline(a), alarm_wording.details(a)) for a in alarms]
        files = f"The night's files are in results/{self.night.id}/"
        top = "\n".join([self.title, *(f"  {line}" for line in self.figure_lines)])
        return "\n\n".join([top, *parts, files, *self._where_withheld])

    @property
    def _where_withheld(self) -> list[str]:
        if not any(WITHHELD in each.detail for each in self.night.verdicts):
            return []
        return [f"What is withheld here is in results/{self.night.id}/night.json"]

    def markdown(self) -> str:
        night = self.night
        built = f", built from {night.commit[:12]}" if night.commit else ""
        lines = [
            f"# {for_markdown(self.title)}",
            "",
            f"{when(night.started)}{built}.",
            "",
        ]
        if self.figures:
            lines += [*(f"- {for_markdown(line)}" for line in self.figure_lines), ""]
        lines += ["| Stage | Host | Result | Time | Detail |", "|---|---|---|--:|---|"]
        for each in night.verdicts:
            status = "**failed**" if each.status == "failed" else each.status
            host, detail = for_markdown(each.host or ""), for_markdown(" ".join(_lines(each)))
            took = duration_label(each.seconds)
            lines.append(f"| {each.stage} | {host} | {status} | {took} | {detail} |")
        for pointer in self._where_withheld:
            lines += ["", for_markdown(pointer)]
        for alarm in self.review.alarms if self.review else ():
            lines += ["", f"## {for_markdown(alarm_wording.headline(alarm))}", ""]
            lines += [f"- {for_markdown(line)}" for line in alarm_wording.details(alarm)]
        return "\n".join(lines) + "\n"

    def junit(self) -> bytes:
        verdicts = [*self.night.verdicts, *self._alarm_verdicts()]
        statuses = [each.status for each in verdicts]
        took = (self.night.finished or self.night.started) - self.night.started
        root = ElementTree.Element("testsuites")
        suite = ElementTree.SubElement(
            root,
            "testsuite",
            name=printable(f"smmlab {self.night.lab}"),
            timestamp=f"{self.night.started:%Y-%m-%dT%H:%M:%S}",
            time=f"{took.total_seconds():.1f}",
            tests=str(len(verdicts)),
            failures=str(statuses.count("failed")),
            skipped=str(statuses.count("skipped")),
            errors="0",
        )
        for each in verdicts:
            names = {"classname": printable(each.host or "lab"), "name": each.stage}
            case = ElementTree.SubElement(suite, "testcase", names, time=f"{each.seconds:.1f}")
            tag = {"failed": "failure", "skipped": "skipped", "passed": "system-out"}[each.status]
            lines = _lines(each)
            message = {} if each.status == "passed" else {"message": "".join(lines[:1])}
            ElementTree.SubElement(case, tag, message).text = "\n".join(lines)
        ElementTree.indent(root)
        document: bytes = ElementTree.tostring(root, "utf-8", xml_declaration=True)
        return document + b"\n"

    def _alarm_verdicts(self) -> Iterator[Verdict]:
        for alarm in self.review.alarms if self.review else ():
            yield Verdict(
                stage=f"regression {alarm.id}",
                host=",".join(alarm.hosts),
                status="skipped" if alarm.provisional else "failed",
                detail="\n".join([alarm_wording.headline(alarm), *alarm_wording.details(alarm)]),
            )


def _lines(verdict: Verdict) -> list[str]:
    lines = [printable(line) for line in verdict.detail.splitlines()]
    return (
        lines
        if len(lines) <= 2 * _MOST_LINES
        else [*lines[:_MOST_LINES], "...", *lines[-_MOST_LINES:]]
    )


def _paragraph(heading: str, lines: Sequence[str] | Iterator[str]) -> str:
    return "\n".join([printable(heading), *(f"  {printable(line)}" for line in lines)])
