"""The parts of a host's own text that may leave: kernel arguments, configuration, raw output."""

import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import groupby

from smmlab.core.places import ASSETS
from smmlab.results.outgoing.withheld import WITHHELD, stand_in

_KERNEL_ARGUMENT = re.compile(
    r"default|ro|rw|quiet|splash|debug|threadirqs|no[a-z][a-z0-9_-]{1,24}"
    r"|cryptomgr\.notests|no_timer_check"
    r"|[\w.-]{1,40}=(?:(?:\d{1,3}[KMG]?|on|off|auto|force|full|none|nosmt|[yYnN])(?:[,-]|$))+"
    r"|BOOT_IMAGE=[\w/.+(),-]*vmlinu[xz][\w.+-]*"
    r"|(?:root|resume)=(?:/dev/[\w/-]+|(?:PART)?(?:UUID|LABEL)=[\w-]+)"
    r"|console=(?:tty|hvc)[A-Z]{0,3}\d+(?:,\d+\w{0,3})?"
    r"|(?:clocksource|cpufreq\.default_governor|idle|intel_iommu|intel_pstate|iomem|iommu|isolcpus"
    r"|l1tf|mds|mitigations|preempt|retbleed|rootfstype|spec_store_bypass_disable|spectre_v2"
    r"|spectre_v2_user|transparent_hugepage|tsc)=[a-z0-9_,-]{1,40}"
)
_H2LOAD_LINE = re.compile(
    r"starting benchmark\.\.\."
    r"|(?:TLS Protocol|Cipher|Server Temp Key|Application protocol): [\w ./-]{1,50}"
    r"|(?:finished|spawning thread|progress|requests?|status codes|traffic|time for|time to|req/s"
    r"|connect|TTFB| +min)"
    r"(?:[\d\s.,:%#()/+-]|[mu]?s|[KMG]?B|xx|in|req|request|total|client|started|done"
    r"|succeeded|failed|errored|timeout|headers|space savings|data|bytes|connect|st byte"
    r"|max|mean|median|sd|p9){0,300}"
)
_CHOICES = ("operation", "mode", "signer_hash", "built_signer_hash")


def kernel_arguments(text: str) -> str:
    words = text.split()
    return " ".join(word if _KERNEL_ARGUMENT.fullmatch(word) else stand_in(word) for word in words)


def nginx_configuration(text: str) -> str:
    """The lines that smmlab's template could have given."""
    lines = text.split("\n")
    return "\n".join(line if _is_of_the_template(line) else stand_in(line) for line in lines)


def _is_of_the_template(line: str) -> bool:
    return _nginx_words().issuperset(_words(line))


@cache
def _nginx_words() -> frozenset[str]:
    return frozenset(_words((ASSETS / "roles/server/templates/nginx.conf.j2").read_text()))


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text)


def raw_output(text: str) -> str:
    """h2load's summary, and the figures that smmlab's own programs print as JSON."""
    lines: list[str] = []
    for allowed, group in groupby(text.split("\n"), _is_measurement):
        lines += group if allowed else [WITHHELD]
    return "\n".join(lines)


def _is_measurement(line: str) -> bool:
    if not line.startswith("{"):
        return not line or bool(_H2LOAD_LINE.fullmatch(line))
    try:
        return not any(_texts(json.loads(line)))
    except (ValueError, RecursionError):
        return False


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, list):
        yield from (text for each in value for text in _texts(each))
    elif isinstance(value, dict):
        yield from _texts([each for name, each in value.items() if name not in _CHOICES])
