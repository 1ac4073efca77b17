"""The slow first steps, side by side: most are one process waiting for a mirror or dpkg."""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial

from smmlab.core.errors import LabError
from smmlab.firmware.apt import PINNED_RELEASE
from smmlab.firmware.build_root import build_root
from smmlab.firmware.cache import Entry, is_cached
from smmlab.firmware.coreboot import build_vm_rom
from smmlab.firmware.guest_image import build_image
from smmlab.firmware.server import build_server
from smmlab.firmware.sources import fetch_source, source_pins

Jobs = dict[str, Callable[[], Entry]]


def _jobs(*, guest: bool, usual_rom: bool) -> tuple[Jobs, Jobs]:
    """What must be fetched, and what is worth building ahead. `usual_rom` is a VM's default."""
    # The large entries are checked by what reads them, so an unchanged `up` need not.
    needed: Jobs = {"the build root": partial(build_root, check=False)}
    ahead: Jobs = {}
    if guest:
        needed["the guest image"] = partial(build_image, "vm", check=False)
        ahead["the server"] = partial(build_server, PINNED_RELEASE)
    if usual_rom:
        ahead["the VMs' firmware"] = build_vm_rom
    for name in source_pins():
        needed[f"the source of {name}"] = partial(fetch_source, name, check=False)
    return needed, ahead


def missing_from_cache(*, guest: bool, usual_rom: bool) -> list[str]:
    needed, ahead = _jobs(guest=guest, usual_rom=usual_rom)
    return [title for title, job in (needed | ahead).items() if not is_cached(job)]


def prefetch(*, guest: bool, usual_rom: bool, say: Callable[[str], None]) -> bool:
    """Fill the cache, and return whether anything was missing."""
    needed, ahead = _jobs(guest=guest, usual_rom=usual_rom)

    def run(title: str, job: Callable[[], Entry]) -> bool:
        started = time.monotonic()
        try:
            built = job().built
        except LabError as error:
            raise type(error)(f"could not get {title}: {error}") from None
        if built:
            say(f"{title} is ready ({time.monotonic() - started:.0f} s)")
        return built

    with ThreadPoolExecutor(max_workers=3) as fetchers, ThreadPoolExecutor() as builders:
        fetching = {title: fetchers.submit(run, title, job) for title, job in needed.items()}

        def build_early(title: str) -> bool:
            """A failure is left to the step of each host that needs the build."""
            with suppress(LabError):
                for input_title, future in fetching.items():
                    if input_title != "the guest image":
                        future.result()
                return run(title, ahead[title])
            return False

        built = list(builders.map(build_early, ahead))
        return any([*built, *(future.result() for future in fetching.values())])
