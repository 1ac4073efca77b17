"""The summaries in saved h2load output: what it printed, or the JSON of its --output-file."""

import hashlib
import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple

from pydantic import BaseModel, Field

from smmlab.core.text import escape_controls
from smmlab.experiment.importer.input_file import MAX_TEXT_BYTES, InputFile
from smmlab.results.h2load_summary import CLIENT_RATES, Summary, SummaryError, parse_summary
from smmlab.results.records import first_cause

_COLOUR = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_STARTING = re.compile(r"\bstarting benchmark\.\.\.(?![.\w])")
_RUNNING = re.compile(r"\b(?:spawning thread #|progress: \d|Application protocol: |Protocol: TLS)")
_ON_ONE_LINE = re.compile(r"finished in [\d.]+(?:us|ms|s), .{0,80}requests: \d+ total")
# Other programs that share a log also say "finished in".
_FINISHED = re.compile(r"\bfinished in [\d.]+(?:us|ms|s), ")
_PARTS = re.compile(r"\b(requests|status codes|traffic): \d[^,]{0,40} (?:total|2xx),")
_LAST_ROW = re.compile(r"\brequest *: *\d")
_TABLE = re.compile(r"\b(?:min +max|UDP datagram|time (?:for|to) |connect *:|TTFB *:|req/s[ (]).*")

Count = Annotated[int, Field(ge=0, lt=1 << 64)]
Amount = Annotated[float, Field(ge=0, lt=1e15)]


class SavedSummary(NamedTuple):
    summary: Summary
    text: str  # only the summary: the command above it may hold a password

    @property
    def fingerprint(self) -> str:
        """The same for a run's text and its JSON, and whatever was pasted around either."""
        s = self.summary
        times = (s.seconds, s.request_time_min, s.request_time_max, s.request_time_mean)
        counts = (s.total, s.succeeded, s.failed, s.responses_2xx, s.body_bytes)
        facts = (f"{s.requests_per_second:.2f}", *counts, *map(_as_printed, times))
        return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


def _as_printed(seconds: float) -> str:
    if seconds < 1e-3:
        return f"{int(round(seconds * 1e6, 3))}us"
    hundredths = int(round(seconds * (100 if seconds >= 1 else 100_000), 6) + 0.5)
    return f"{hundredths}{'s' if seconds >= 1 else 'ms'}"


def read_summaries(source: InputFile) -> list[SavedSummary]:
    """Returns no summaries if the file is not h2load's."""
    lines = list(source.lines(longest=MAX_TEXT_BYTES))
    for number, line in enumerate(lines, 1):
        if _ON_ONE_LINE.search(line):
            raise source.error(
                "h2load's output is all on one line here, as Ansible and JSON quote it with \\n. "
                "Save the output itself: redirect h2load to a file, or write the task's stdout to "
                "one with Ansible's copy module",
                number,
            )
    if "".join(lines[:100]).lstrip().startswith("{"):
        return list(_from_json(source, "".join(lines)))
    tidy = [escape_controls(" ".join(_COLOUR.sub("", line[:2000]).split())) for line in lines]
    return list(_from_text(source, tidy))


def _from_text(source: InputFile, lines: list[str]) -> Iterator[SavedSummary]:
    starts = [index for index, line in enumerate(lines) if _FINISHED.search(line)]
    begin = 0
    for start, limit in zip(starts, [*starts[1:], len(lines)], strict=False):
        _require_no_fragment(source, lines, range(begin, start), summary_follows=True)
        limit = next((i for i in range(start, limit) if _STARTING.search(lines[i])), limit)
        end = next((i + 1 for i in range(start, limit) if _LAST_ROW.search(lines[i])), limit)
        try:
            parse_summary("\n".join(lines[start:end]))
        except SummaryError as error:
            raise source.error(error, start + error.line + 1) from error
        _require_no_fragment(source, lines, range(start, end), allowed_parts=1)
        # What it says of its clients and of TLS stands above the summary.
        begin = max((i for i in range(begin, start) if _STARTING.search(lines[i])), default=begin)
        rates = filter(CLIENT_RATES.search, lines[end:limit])
        summary = parse_summary("\n".join([*lines[start:end], *rates, *lines[begin:start][::-1]]))
        while end < limit and _TABLE.search(lines[end]) and not _FINISHED.search(lines[end]):
            end += 1
        yield SavedSummary(summary, "".join(f"{line}\n" for line in lines[start:end] if line))
        begin = end
    _require_no_fragment(source, lines, range(begin, len(lines)))


def _require_no_fragment(
    source: InputFile,
    lines: list[str],
    span: range,
    summary_follows: bool = False,
    allowed_parts: int = 0,
) -> None:
    """A summary that was passed over would be a repetition lost in silence."""
    seen: list[str] = []
    for index in span:
        if part := _PARTS.search(lines[index]):
            if seen.count(part[1]) == allowed_parts:
                cause = "this summary of h2load's has no whole 'finished in' line above it"
                raise source.error(cause, index + 1)
            seen.append(part[1])
    begun = [index for index in span if _STARTING.search(lines[index])]
    # A script may announce h2load in the same words, but then nothing of h2load's follows.
    lost = [one for one, next_ in pairwise(begun) if any(map(_RUNNING.search, lines[one:next_]))]
    if not summary_follows:
        lost += begun[-1:]
    if lost:
        cause = "h2load starts here, but its summary is missing: it was stopped, or cut off"
        raise source.error(cause, lost[0] + 1)


class _Requests(BaseModel):
    total: Count
    succeeded: Count
    failed: Count


class _Traffic(BaseModel):
    data: Count


class _Times(BaseModel):
    min: Amount
    max: Amount
    mean: Amount


class _Rates(_Times):
    samples: list[Amount] = []  # one for each client


class _Performance(BaseModel):
    request: _Times
    request_per_second: _Rates | None = Field(None, exclude=True)


class _Measurements(BaseModel):
    duration: Amount
    request_per_second: Amount
    requests: _Requests
    status_codes: dict[str, Count]
    traffic: _Traffic
    performance: _Performance


class _Output(BaseModel):
    version: Literal["v1"]
    measurements: _Measurements


def _from_json(source: InputFile, text: str) -> Iterator[SavedSummary]:
    """h2load ends its file without a line break, so joined files run together."""
    decoder, filled, place = json.JSONDecoder(), re.compile(r"\S"), 0
    while found := filled.search(text, place):
        try:
            content, place = decoder.raw_decode(text, found.start())
            output = _Output.model_validate(content)
        except json.JSONDecodeError as error:
            raise source.error(
                f"the JSON is cut short or damaged: {error.msg}", error.lineno
            ) from error
        except (ValueError, RecursionError) as error:
            line = text.count("\n", 0, found.start()) + 1
            raise source.error(f"this is not h2load's JSON: {first_cause(error)}", line) from error
        yield SavedSummary(
            _summary(output.measurements), escape_controls(output.model_dump_json()) + "\n"
        )


def _summary(measured: _Measurements) -> Summary:
    times, codes = measured.performance.request, measured.status_codes
    rates = measured.performance.request_per_second
    return Summary(
        seconds=measured.duration,
        requests_per_second=measured.request_per_second,
        total=measured.requests.total,
        succeeded=measured.requests.succeeded,
        failed=measured.requests.failed,
        responses_2xx=codes.get("2xx", 0),
        other_responses=sum(count for code, count in codes.items() if code != "2xx"),
        body_bytes=measured.traffic.data,
        request_time_min=times.min,
        request_time_max=times.max,
        request_time_mean=times.mean,
        clients=len(rates.samples) if rates and rates.samples else None,
        client_rate_max=rates.max if rates else 0,
        client_rate_mean=rates.mean if rates else 0,
    )
