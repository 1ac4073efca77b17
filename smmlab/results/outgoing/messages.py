"""Keeping smmlab's own words in a message, and withholding whatever it quotes.

The allowed phrases are the texts in smmlab's own code and playbooks, so a new message needs no
entry anywhere. What fills a message's gaps is kept only if it is a number or a known name.
"""

import errno
import os
import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import CodeType

from smmlab.core.inventory import shipped_roles
from smmlab.core.modes import all_modes
from smmlab.core.places import ASSETS
from smmlab.results.outgoing.withheld import WITHHELD

Phrase = tuple[str, ...]

_PACKAGE = Path(__file__).parents[2]
_PUNCTUATION = ".,;:()\"'`"
_CLAUSE_ENDS = (".", ",", ";", ":")
_LONGEST_PHRASE = 40
_NUMBER = re.compile(r"[-+]?\d[\d,]{0,14}(?:\.\d{1,9})?%?|0x[0-9a-f]{1,16}")
_SMALL_NUMBER = re.compile(r"\d{1,3}")
_LAB_NAME = re.compile(
    r"\d{8}T\d{6}Z-[\w.-]+"  # a run
    r"|smmlab-[a-z-]{1,20}(?:@[a-z-]{1,20})?(?:\.service)?"
    r"|TLSv1\.\d|[A-F][+-]?|(?:net::)?(?:ERR|SEC_ERROR|SSL_ERROR)_[A-Z_]{1,40}"
)
# Without the folders above it.
_LAB_FILE = re.compile(
    r"(?:\S*/)?((?:logs/[\w.-]+\.log|state/(?:[\w.-]+/){1,2}console\.log"
    r"|nightly\.yml|inventory\.ini|experiments/[\w.-]+\.yml)[.,;:]?)"
)
# What ssh, h2load and curl say of the commonest faults, beside the system's own errors.
_OTHERS_PHRASES = (
    "Could not resolve hostname",
    "Host key verification failed",
    "Name or service not known",
    "certificate verify failed",
    "Traceback (most recent call last)",
)


@lru_cache(maxsize=4096)
def own_words(text: str, names: frozenset[str] = frozenset(), *, quoted: bool = False) -> str:
    """`names` may appear in it. If it is `quoted`, even its first words may be another's."""
    lines: list[str] = []
    for number, line in enumerate(text.splitlines()):
        words = line.split()
        opening = 0 if quoted or number else _opening(words, names)
        shown = " ".join(_kept(words, opening, names))
        if shown != WITHHELD or not lines or not lines[-1].endswith(WITHHELD):
            lines.append(shown)
    return "\n".join(lines)


def _opening(words: Sequence[str], names: Collection[str]) -> int:
    """The length of the first clause if smmlab uses every word of it, and otherwise 0."""
    length = next((at for at, word in enumerate(words, 1) if word.endswith(":")), len(words))
    keys = [_key(word) for word in words[:length] if not _NUMBER.fullmatch(_key(word))]
    known = all(key in _vocabulary() or _is_name(key, names) for key in keys)
    quotes = any(word[0] in "'\"`" for word in words[:length])
    return length if keys and known and not quotes else 0


def _kept(words: Sequence[str], opening: int, names: Collection[str]) -> Iterator[str]:
    """After a colon, a quotation mark or an unknown word, the text may be another's."""
    keys = [_key(word) for word in words]
    yield from words[:opening]
    at, in_own_words, withholding = opening, False, False
    while at < len(words):
        if words[at][0] in "'\"":
            in_own_words = False
        length = _phrase_length(keys, at)
        ends_clause = at + length == len(words) or words[at + length - 1].endswith(_CLAUSE_ENDS)
        if in_own_words:
            is_value = _NUMBER.fullmatch(keys[at]) or _is_name(keys[at], names)
            length = length or int(bool(is_value))
        elif length < 3 and not (length == 2 and (ends_clause or not withholding)):
            is_heading = length == 1 and words[at].endswith(":") and keys[at].isalpha()
            length = int(not withholding and (is_heading or _opens_a_clause(keys, at, names)))
        if file := _LAB_FILE.fullmatch(words[at]):
            yield file[1]
            length, in_own_words, withholding = 1, file[1].endswith(","), False
        elif length:
            yield from words[at : at + length]
            in_own_words, withholding = not words[at + length - 1].endswith(":"), False
        else:
            if not withholding:
                yield WITHHELD
            length, in_own_words, withholding = 1, False, True
        at += length


def _opens_a_clause(keys: Sequence[str], at: int, names: Collection[str]) -> bool:
    """As in "vm1 is", "mode smm", "3 samples" and "only 1200"."""
    word, following = keys[at], "".join(keys[at + 1 : at + 2])
    if _is_name(word, names) or word == "only":
        return True
    if _SMALL_NUMBER.fullmatch(word):
        return _phrase_length(keys, at + 1) > 0
    return (word,) in _phrases() and _is_name(following, names)


def _is_name(key: str, names: Collection[str]) -> bool:
    return key in names or key in all_modes() or bool(_LAB_NAME.fullmatch(key))


def _key(word: str) -> str:
    return word.removesuffix("'s").strip(_PUNCTUATION)


def _phrase_length(keys: Sequence[str], at: int) -> int:
    """The number of words in the longest known phrase that starts there, or 0."""
    lengths = range(min(_LONGEST_PHRASE, len(keys) - at), 0, -1)
    return next((n for n in lengths if tuple(keys[at : at + n]) in _phrases()), 0)


@cache
def _vocabulary() -> frozenset[str]:
    return frozenset(word for phrase in _phrases() for word in phrase)


@cache
def _phrases() -> frozenset[Phrase]:
    lines = [line for text in _own_texts() for line in text.splitlines()]
    # A message's first clause is judged apart, which leaves what follows its colon.
    lines += [line.partition(": ")[2] for line in lines]
    return frozenset(tuple(filter(None, map(_key, line.split()))) for line in lines)


def _own_texts() -> Iterator[str]:
    yield from _OTHERS_PHRASES
    yield from map(os.strerror, errno.errorcode)
    for path in _PACKAGE.rglob("*.py"):
        yield from _constants(SourceFileLoader(path.stem, str(path)).get_code(path.stem))
    for folder in (ASSETS / "playbooks", ASSETS / "experiments", *shipped_roles()):
        for path in folder.rglob("*.yml"):
            for text in re.findall(r'(?:name: |msg: |echo ")(.*)', path.read_text()):
                yield from re.split(r'\{\{.*?\}\}|\$\(.*?\)|"', text)


def _constants(value: object) -> Iterator[str]:
    """The fixed parts of an f-string are constants of their own."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, CodeType):
        yield from _constants(value.co_consts)
    elif isinstance(value, tuple | frozenset):
        for each in value:
            yield from _constants(each)
