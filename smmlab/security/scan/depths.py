"""How far a scan goes. Every depth makes the checks that a rule of the rating needs."""

from dataclasses import dataclass

from smmlab.results.scans import Depth

_FOR_THE_GRADE = (
    *("--protocols", "--server-defaults", "--headers", "--heartbleed", "--ccs", "--ticketbleed"),
    *("--robot", "--renegotiation", "--crime", "--poodle", "--drown", "--client-simulation"),
)
_FEW = ("chrome_49_xpsp3", "chromium_137_win11", "ie_11_win7", "java_7u25")
_MORE = (
    *("android_442", "android_15", "firefox_49_xpsp3", "firefox_137_win11", "ie_8_xp"),
    *("safari_9_ios9", "safari_184_ios_184", "java_2106", "openssl_102e", "openssl_350"),
)
_ORDER = "the server's order of suites"
_GROUPS = "the list of groups (key exchange is rated on those negotiated)"


@dataclass(frozen=True)
class Checks:
    options: tuple[str, ...]
    clients: tuple[str, ...] | None  # None is all
    left_out: tuple[str, ...]
    deadline_seconds: int


CHECKS: dict[Depth, Checks] = {
    "quick": Checks((*_FOR_THE_GRADE, "--cipher-per-proto"), _FEW, (_GROUPS, _ORDER), 900),
    "standard": Checks(
        (*_FOR_THE_GRADE, "--cipher-per-proto", "--fs"), _FEW + _MORE, (_ORDER,), 1200
    ),
    "full": Checks((*_FOR_THE_GRADE, "--server-preference", "--fs"), None, (), 3600),
}
