"""What is taken out of results before they leave the lab."""

import os
import re
from functools import lru_cache
from pathlib import Path

from smmlab.places import ASSETS, Lab, cache_dir
from smmlab.results.records import Plan

WITHHELD = "(withheld)"
_WORDS = (
    r"(?:pass(?:word|wd|phrase)|secret|token|credentials?|(?:api|access|secret|private)[_-]?key)"
)
_SECRET_NAME = re.compile(rf"(?:^|[_-]|\b){_WORDS}$", re.IGNORECASE)
# Anything shorter is as likely to be a word of the results.
_SHORTEST_SECRET = 8
_PATTERNS = [
    (re.compile(pattern, re.IGNORECASE), replacement)
    for pattern, replacement in (
        (r"(?s)-----BEGIN [A-Z ]{0,30}PRIVATE KEY.*?(?:-----END [A-Z ]{0,50}-----|\Z)", WITHHELD),
        (r"(://)[^\s/]{1,500}@", rf"\1{WITHHELD}@"),
        (r"\b((?:authorization|cookie|x-api-key): *)[^\n'\"]+", rf"\1{WITHHELD}"),
        (
            rf"""({_WORDS}["']? ?[=:] ?|--{_WORDS} )("[^"\n]*"|'[^'\n]*'|[^\s&'"]+)""",
            rf"\1{WITHHELD}",
        ),
        (r"(?<![\w.])/(?:home|Users)/[^/\s'\":]+", "~"),
    )
]


class Redactor:
    def __init__(self, lab: Lab) -> None:
        places = {ASSETS: "SMMLAB", cache_dir(): "CACHE", lab.root: "LAB", Path.home(): "~"}
        exact = {str(path): name for path, name in places.items() if path.name}
        self._exact = exact | {
            value: WITHHELD
            for name, value in os.environ.items()
            if _SECRET_NAME.search(name) and len(value) >= _SHORTEST_SECRET
        }
        longest_first = sorted(self._exact, key=len, reverse=True)
        self._any_exact = re.compile(
            "|".join(
                rf"(?<![\w.]){re.escape(text)}(?![\w-])" if text in exact else re.escape(text)
                for text in longest_first
            )
        )
        self.text = lru_cache(maxsize=4096)(self._text)

    def _text(self, text: str) -> str:
        text = self._any_exact.sub(lambda found: self._exact[found[0]], text)
        for pattern, replacement in _PATTERNS:
            text = pattern.sub(replacement, text)
        return text

    def stand_ins(self, plan: Plan) -> dict[str, str]:
        """For the levels that hold a secret. They are numbered, so that cells stay apart."""
        levels = [(f.name, level) for f in plan.factors for level in f.levels]
        found: dict[str, str] = {}
        for factor, level in (*levels, *plan.fixed.items()):
            if not isinstance(level, str) or level in found:
                continue
            named = _SECRET_NAME.search(factor) and len(level) >= _SHORTEST_SECRET
            shown = WITHHELD if named else self.text(level)
            if shown != level:
                found[level] = f"{shown} #{len(found) + 1}"
        return found
