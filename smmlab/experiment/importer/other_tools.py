"""Naming the benchmark whose output was given in place of h2load's."""

import re

from smmlab.experiment.importer.input_file import MAX_TEXT_BYTES, InputFile
from smmlab.results.export.csv_table import FIXED_COLUMNS

_SIGNS = {
    "ab (ApacheBench)": r"This is ApacheBench|Complete requests:|\[#/sec\]|Percentage served,",
    "wrk": r"Thread Stats +Avg|\d threads and \d+ connections|Transfer/sec:",
    "hey or oha": r"Slowest:\s+\d|Status code distribution:|response-time,DNS",
    "siege": r"\*\* SIEGE|Transaction rate:|\"transaction_rate\"",
    "vegeta": r"Requests +\[total, rate|\"latencies\": ?\{",
    "k6": r"http_req_duration",
    "bombardier": r"Bombarding http|Reqs/sec +\d",
    "autocannon": r"Req/Bytes counts sampled",
    "httperf": r"Connection rate: [\d.]+ conn/s",
    "JMeter": r"timeStamp,elapsed,|summary = +\d+ in ",
    "Locust": r"Type,Name,Request Count|# reqs +# fails",
    "openssl speed or s_time": r"sign/s +verify/s|bytes per second processed|connections/user sec",
}
_H2LOAD = re.compile(r"finished in \S+ [\d.]+ req/s")


def refuse_other_tools(source: InputFile) -> None:
    """A log that holds h2load's output too is read for that."""
    text = "".join(source.lines(MAX_TEXT_BYTES))
    if _H2LOAD.search(text):
        return
    for tool, sign in _SIGNS.items():
        if found := re.search(sign, text):
            raise source.error(
                f"this is the output of {tool}, and smmlab reads only h2load's. Put its figures in "
                f"a CSV table with the header {','.join(FIXED_COLUMNS)}, "
                "or let an experiment run it as your own tool",
                text.count("\n", 0, found.start()) + 1,
            )
