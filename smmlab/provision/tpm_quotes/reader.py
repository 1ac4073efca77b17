"""Reading a binary structure that may end too soon."""

from typing import Literal

from smmlab.core.errors import LabError


class Reader:
    def __init__(self, what: str, data: bytes, order: Literal["big", "little"]) -> None:
        self._what, self._data, self._at = what, data, 0
        self._order: Literal["big", "little"] = order

    @property
    def is_done(self) -> bool:
        return self._at == len(self._data)

    def take(self, size: int) -> bytes:
        if self._at + size > len(self._data):
            raise LabError(f"{self._what} is {'cut short' if self._data else 'missing'}")
        self._at += size
        return self._data[self._at - size : self._at]

    def number(self, size: int) -> int:
        return int.from_bytes(self.take(size), self._order)

    def sized(self, size_of_size: int) -> bytes:
        return self.take(self.number(size_of_size))
