"""Reading the summary that h2load prints, from version 1.6 on. Its table changed in 1.69."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from smmlab.core.units import SHORT_TIME_UNITS
from smmlab.results.records import Metric

METRICS = {
    "requests_per_second": Metric(
        label="Requests a second", unit="1/s", better="higher", main=True
    ),
    "requests_succeeded": Metric(label="Requests that succeeded", unit="1"),
    "requests_failed": Metric(label="Requests that failed", unit="1", better="lower"),
    "request_time_mean": Metric(
        label="Mean time for a request, without its handshake", unit="s", better="lower"
    ),
    "body_bytes_per_second": Metric(label="Body bytes a second", unit="B/s", better="higher"),
}

_COUNT = r"(\d{1,20})"
_NUMBER = r"(\d{1,20}(?:\.\d{1,20})?)"
_DURATION = rf"{_NUMBER}(us|ms|s)"
CLIENT_RATES = re.compile(r"\breq/s(?: \(client\))? *:(.*)")
# How far h2load's figures may disagree through its start-up and shutdown alone.
_DURATION_SLACK = 1.02
_RATE_SLACK = 1.1
_ROUNDING = 0.005


class SummaryError(ValueError):
    """The text is not a whole summary. `line` counts from 0, and is the last if one is absent."""

    def __init__(self, cause: str, text_before: str) -> None:
        super().__init__(cause)
        self.line = text_before.count("\n")


@dataclass(frozen=True)
class Summary:
    seconds: float
    requests_per_second: float
    total: int
    succeeded: int
    failed: int
    responses_2xx: int
    other_responses: int
    body_bytes: int
    request_time_min: float
    request_time_max: float
    request_time_mean: float
    tls_version: str | None = None
    cipher: str | None = None
    key_exchange: str | None = None
    protocol: str | None = None
    clients: int | None = None
    timed: bool | None = None  # by --duration, and not by a count of requests
    warm_up: bool = False  # as stated above the summary
    client_rate_max: float = 0
    client_rate_mean: float = 0
    gave_up: bool = False  # some client could make no more requests

    @property
    def counts_warm_up(self) -> bool:
        """Then its duration and body bytes include the warm-up, and its requests do not."""
        longest = self.succeeded / max(self.requests_per_second - _ROUNDING, 1e-9)
        return self.warm_up or self.seconds > longest * _DURATION_SLACK + _ROUNDING

    @property
    def stopped_early(self) -> bool:
        """A timed run counts no failure for a lost client, and divides by the whole duration.

        Each client's own rate is over its own life, so theirs then add up to more than the run's.
        """
        together = (self.client_rate_mean - _ROUNDING) * (self.clients or 1)
        least = max(together, self.client_rate_max)
        too_fast = least > self.requests_per_second * _RATE_SLACK + _ROUNDING
        return self.gave_up or (too_fast and self._is_timed())

    def _is_timed(self) -> bool:
        """Where that is not stated, a rate over a whole number of seconds shows it."""
        if self.timed is not None or not self.requests_per_second:
            return bool(self.timed)
        seconds = max(1, round(self.succeeded / self.requests_per_second))
        return abs(self.succeeded / seconds - self.requests_per_second) <= _ROUNDING

    def metrics(self) -> dict[str, float]:
        # The printed duration is rounded to 10 ms, but the rate comes from the exact one.
        values = {
            "requests_per_second": self.requests_per_second,
            "requests_succeeded": self.succeeded,
            "requests_failed": self.failed,
        }
        if self.succeeded:
            values["request_time_mean"] = self.request_time_mean
        if self.succeeded and not self.counts_warm_up:
            per_request = self.body_bytes / self.succeeded
            values["body_bytes_per_second"] = round(per_request * self.requests_per_second, 2)
        return values


def parse_summary(text: str) -> Summary:
    """A line may have anything before it, such as an indent, a quote mark or a log's time."""
    counts = rf"{_COUNT} total,.{{0,80}} {_COUNT} succeeded, {_COUNT} failed"
    requests = _required(text, "requests", "requests: ", counts)
    finished = _required(text, "finished in", "finished in ", rf"{_DURATION}, {_NUMBER} req/s")
    classes = ", ".join(f"{_COUNT} {first}xx" for first in "2345")
    codes = _required(text, "status codes", "status codes: ", classes)
    # The earliest versions print "4096 bytes data", and the others "4.00KB (4096) data".
    traffic = _required(text, "traffic", "traffic: ", rf".{{0,200}}[( ]{_COUNT}(?:\)| bytes) data")
    least, most, mean = _request_times(text, "min", "max", "mean")
    threads = dict(re.findall(rf"\bspawning thread #{_COUNT}: {_COUNT} total client", text))
    warm_up = re.search(rf"Timing-based test with {_NUMBER}s of warm-up", text)
    rates = _client_rates(text)
    return Summary(
        seconds=_seconds(finished),
        requests_per_second=float(finished[3]),
        total=int(requests[1]),
        succeeded=int(requests[2]),
        failed=int(requests[3]),
        responses_2xx=int(codes[1]),
        other_responses=sum(map(int, codes.groups()[1:])),
        body_bytes=int(traffic[1]),
        request_time_min=least,
        request_time_max=most,
        request_time_mean=mean,
        tls_version=_stated(text, "Protocol", r"(?:TLS|SSL)v[\d.]{1,3}"),
        cipher=_stated(text, "Cipher", r"[A-Z\d_-]{1,60}"),
        key_exchange=_stated(text, "Server Temp Key", r"(?:[\w-]{1,40} ){1,2}\d{1,5} bits"),
        protocol=_stated(text, "Application protocol", r"h[23](?:c|-\d\d)?|(?:http|spdy)/[\d.]+"),
        clients=sum(map(int, threads.values())) if "0" in threads else None,
        timed=warm_up is not None if threads else None,
        warm_up=warm_up is not None and float(warm_up[1]) > 0,
        client_rate_max=rates.get("max", 0),
        client_rate_mean=rates.get("mean", 0),
        gave_up="Process Request Failure" in text,
    )


def _required(text: str, name: str, start: str, rest: str) -> re.Match[str]:
    if found := re.search(rf"\b{start}{rest}", text):
        return found
    if begun := re.search(rf"\b{start}", text):
        raise SummaryError(f"h2load's '{name}' line is cut short or changed", text[: begun.end()])
    raise SummaryError(f"h2load's output has no '{name}' line", text.rstrip())


def _stated(text: str, name: str, shape: str) -> str | None:
    """Returns None if the line is absent, or another of h2load's threads printed into it."""
    found = re.search(rf"\b{name}: ({shape})[\s\"',]*$", text, re.MULTILINE)
    return found[1] if found else None


def _client_rates(text: str) -> dict[str, float]:
    """The row of the clients' rates, by column heading. A paste may lack the row."""
    headings, row = _required(text, "min max", "min +max ", ".*"), CLIENT_RATES.search(text)
    cells = zip(headings[0].split(), row[1].split() if row else (), strict=False)
    return {name: float(cell) for name, cell in cells if re.fullmatch(_NUMBER, cell)}


def _request_times(text: str, *columns: str) -> Iterator[float]:
    headings = _required(text, "min max", "min +max ", ".*")
    row = re.compile(r"\brequest *:(.*)").search(text, headings.end())
    if row is None:
        raise SummaryError("h2load's output has no 'time for request' line", text.rstrip())
    times = dict(zip(headings[0].split(), row[1].split(), strict=False))
    for column in columns:
        duration = re.fullmatch(_DURATION, times.get(column, ""))
        if duration is None:
            cause = f"h2load's output has no {column} time for a request"
            raise SummaryError(cause, text[: row.start()])
        yield _seconds(duration)


def _seconds(duration: re.Match[str]) -> float:
    return round(float(duration[1]) * SHORT_TIME_UNITS[duration[2]], 9)
