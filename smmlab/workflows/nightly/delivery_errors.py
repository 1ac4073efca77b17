"""Why a notification was not delivered, in the server's own words but without the secret."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from smmlab.core.text import printable
from smmlab.results.outgoing.withheld import WITHHELD

_LONGEST_ANSWER = 300
_WORD = re.compile(r"[^\W_]+")
# A shorter match is as likely to be chance.
_SHORTEST_PART = 8


class RefusalError(Exception):
    def __init__(self, summary: str, answer: bytes = b"", *, lasting: bool) -> None:
        """It is `lasting` if trying again is pointless."""
        super().__init__(summary)
        self.answer = answer.decode(errors="replace")
        self.lasting = lasting

    def explain(self, secrets: Iterable[str]) -> str:
        """Servers repeat what they were sent, escaped in many ways, so it goes word by word."""
        hidden = {word for secret in secrets for word in _WORD.findall(unquote(secret))}

        def shown(found: re.Match[str]) -> str:
            return WITHHELD if any(_overlap(found[0], word) for word in hidden) else found[0]

        answer = " ".join(_WORD.sub(shown, unquote(self.answer)).split())
        return printable(f"{self}: {answer[:_LONGEST_ANSWER]}" if answer else str(self))


def _overlap(one: str, other: str) -> bool:
    shorter, longer = sorted((one, other), key=len)
    return one == other or (len(shorter) >= _SHORTEST_PART and shorter.lower() in longer.lower())


def http_refusal(status: int, answer: bytes) -> RefusalError:
    lasting = status < 500 and status != 429
    return RefusalError(f"the server answered {status}", answer, lasting=lasting)
