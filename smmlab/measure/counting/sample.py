"""Counting the instructions that a tool's sample takes, in place of timing it."""

import io
import itertools
import tarfile
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import PurePosixPath

from pydantic import JsonValue

from smmlab.measure.counting.block_counts import END_OF_SMI, KERNEL, SMM, USER, BlockCounts
from smmlab.measure.counting.symbols import Program, Symbols
from smmlab.measure.testbed import Testbed
from smmlab.measure.tool import Measurement
from smmlab.results.instruction_counts import FUNCTIONS, INSTRUCTIONS, INSTRUCTIONS_SMM
from smmlab.results.records import Cell, CellKey, cell_key

DISTURBED = "other programs ran in the guest, and are in the count"
# Of a sample's instructions. Such a program runs several times as many in the C library.
_OTHERS_SHARE = 2e-5
_ATTEMPTS = 5
_SETTLE_SECONDS = 5
_POLL_SECONDS = 0.02
_NAMED_FUNCTIONS = 100
# The lab's programs, and all that its running ones have mapped as code. The kernel's own library
# is in no file, and is the same in every process.
_PACK_PROGRAMS = """
cd "$(mktemp -d)" && trap 'rm -r "$PWD"' EXIT || exit
while read -r range _ _ _ _ name; do
  [ "$name" != '[vdso]' ] || dd if=/proc/$$/mem of=vdso bs=4096 status=none \
    skip=$((0x${range%-*} / 4096)) count=$(((0x${range#*-} - 0x${range%-*}) / 4096))
done </proc/$$/maps
{
  printf '%s\\n' vdso "$1"/smmlab-transitions
  grep -lsE " r-xp .* ($1/|/usr/sbin/nginx)" /proc/[0-9]*/maps | xargs -r grep -hs ' r-xp .* /' |
    grep -v '(deleted)$' | grep -o '/.*'
} | sort -u | tar --create --absolute-names --files-from -
"""


class SampleCounter:
    """`marked`: only between the marks that smmlab-transitions runs."""

    def __init__(self, testbed: Testbed, *, marked: bool) -> None:
        self._testbed, self._marked = testbed, marked
        self._symbols: Symbols | None = None
        self._counted = BlockCounts.none()
        self._profiled: set[CellKey] = set()

    def switch_on(self) -> Symbols:
        """Again before each sample, as a reboot switches it off."""
        if self._symbols is None:
            self._symbols = Symbols(self._programs(), self._testbed.controls.handler_elf())
        self._testbed.controls.start_counting(marked=self._marked)
        return self._symbols

    @contextmanager
    def window(self) -> Iterator[None]:
        before = self._when_idle()
        yield
        self._counted = self._when_idle().since(before)

    def measure(self, cell: Cell, take: Callable[[], Measurement], units: int) -> Measurement:
        """`take` makes that many requests or calls within a `window`, and checks them."""
        symbols = self.switch_on()
        for attempt in itertools.count(1):
            taken = take()
            if taken.faults:
                return replace(taken, metrics={}, flags=())
            counted = self._counted
            total = counted.instructions(USER, SMM, END_OF_SMI)
            others = symbols.instructions_of_others(counted)
            is_disturbed = others > total * _OTHERS_SHARE
            if not is_disturbed or attempt == _ATTEMPTS:
                break
        evidence = {**taken.evidence, "counts_taken": attempt, "other_programs": others}
        if not is_disturbed and cell_key(cell) not in self._profiled:
            self._profiled.add(cell_key(cell))
            evidence[FUNCTIONS] = _costliest(symbols.by_function(counted), units)
        totals = {
            INSTRUCTIONS: total,
            INSTRUCTIONS_SMM: counted.instructions(SMM, END_OF_SMI),
            "instructions_kernel": counted.instructions(KERNEL),
            "smis": counted.smis,
        }
        return Measurement(
            faults=[] if total else ["the counter saw no instructions"],
            metrics={name: count / units for name, count in totals.items()},
            evidence=evidence,
            raw_output=taken.raw_output,
            flags=[DISTURBED] if is_disturbed else [],
        )

    def _when_idle(self) -> BlockCounts:
        """A server, or sshd, has work left when its client is done."""
        deadline, last = time.monotonic() + _SETTLE_SECONDS, None
        while True:
            counts = BlockCounts.parse(self._testbed.controls.read_counts())
            total = counts.instructions(USER, SMM) if counts.is_idle else None
            if (total is not None and total == last) or time.monotonic() > deadline:
                return counts
            last = total
            time.sleep(_POLL_SECONDS)

    def _programs(self) -> list[Program]:
        argv = ["sh", "-c", _PACK_PROGRAMS, "sh", self._testbed.paths.bin_dir]
        packed = self._testbed.shell.run(argv, timeout=600)
        packed.check("cannot read the servers' programs")
        with tarfile.open(fileobj=io.BytesIO(packed.output)) as archive:
            files = {member.name: archive.extractfile(member) for member in archive}
            return [
                Program(PurePosixPath(n).name, file.read()) for n, file in files.items() if file
            ]


def _costliest(totals: Mapping[tuple[str, str], int], units: int) -> JsonValue:
    """By program, then function, for one request or call."""
    programs: dict[str, dict[str, JsonValue]] = defaultdict(dict)
    for (program, name), total in Counter(totals).most_common(_NAMED_FUNCTIONS):
        programs[program][name] = round(total / units, 1)
    return dict(programs)
