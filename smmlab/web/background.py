"""Slow answers are worked out in threads and kept, so that no page waits long for one."""

import logging
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any, Generic, TypeVar

from smmlab.core.errors import LabError
from smmlab.results.damage import Damage, collected_damage

Value = TypeVar("Value")
WAIT_SECONDS = 0.5
_MOST_KEPT = 40


@dataclass(frozen=True)
class Answer(Generic[Value]):
    """While it is `pending`, the value is an older one, a draft, or None."""

    value: Value | None = None
    error: str = ""
    damage: list[Damage] = field(default_factory=list)
    pending: bool = True
    time: datetime = field(default_factory=lambda: datetime.now(UTC))


@dataclass
class _Work:
    version: object
    answer: Answer[Any]
    done: threading.Event = field(default_factory=threading.Event)


class Background:
    def __init__(self) -> None:
        self._work: OrderedDict[Hashable, _Work] = OrderedDict()
        self._lock = threading.Lock()

    def get(
        self,
        key: Hashable,
        version: object,
        make: Callable[[], Iterable[Value]],
        wait: float | None = WAIT_SECONDS,
    ) -> Answer[Value]:
        """`make` yields any drafts, and then the value. It runs again if `version` has changed."""
        with self._lock:
            work = self._work.get(key)
            if work is None or (work.version != version and work.done.is_set()):
                older = replace(work.answer, pending=True, error="") if work else Answer()
                work = self._work[key] = _Work(version, older)
                threading.Thread(target=_run, args=(work, make), daemon=True).start()
            self._work.move_to_end(key)
            if len(self._work) > _MOST_KEPT:
                self._work.popitem(last=False)
        work.done.wait(wait)
        return work.answer if work.version == version else replace(work.answer, pending=True)

    def peek(self, key: Hashable) -> Answer[Any]:
        """What is known, however old. It starts nothing."""
        work = self._work.get(key)
        return work.answer if work else Answer()

    def forget(self, key: Hashable) -> None:
        with self._lock:
            self._work.pop(key, None)


def _run(work: _Work, make: Callable[[], Iterable[object]]) -> None:
    has_older = work.answer.value is not None  # which is better to look at than a draft
    value, cause = None, ""
    with collected_damage() as damage:
        try:
            for value in make():
                if not has_older:
                    work.answer = Answer(value)
        except (LabError, OSError) as error:
            value, cause = None, str(error)
        except Exception:  # a page must not wait for ever
            logging.getLogger(__name__).exception("A page could not be made")
            value, cause = None, "smmlab has a fault here. Its terminal has the details."
    work.answer = Answer(value, cause, damage, pending=False)
    work.done.set()
