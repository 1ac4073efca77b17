"""Whose chip is under the clip, as far as the lab's records and backups can tell."""

import hashlib
from enum import IntEnum

from smmlab.core.errors import LabError
from smmlab.core.places import Lab
from smmlab.firmware.rom.gbe import PLACEHOLDER_MAC, mac_address
from smmlab.firmware.rom.image import Image
from smmlab.hosts.host import Host
from smmlab.provision.flash import backups
from smmlab.provision.flash.record import Journal, Record


class _Evidence(IntEnum):
    """Evidence that a chip is a certain host's, from the weakest to the strongest."""

    NONE = 0
    RECORD_DAMAGED = 1
    HALF_WRITTEN = 2
    BACKUP = 3
    BUILD = 4
    CONTENTS = 5
    MAC = 6


_REASONS = {
    _Evidence.RECORD_DAMAGED: "may be that of {host}, whose record {record} is damaged",
    _Evidence.HALF_WRITTEN: "may be that of {host}, which this programmer left half written",
    _Evidence.BACKUP: "holds what the lab backed up from {host}",
    _Evidence.BUILD: "holds the build that {host} runs",
    _Evidence.CONTENTS: "holds what the lab last saw on {host}",
    _Evidence.MAC: "has the MAC address of {host}",
}


def fingerprint(image: Image) -> str:
    """A digest that survives a boot, which may store memory timings outside its files."""
    if not image.is_coreboot:
        return image.sha256
    digest = hashlib.sha256(f"{len(image.data)} {mac_address(image.data)}".encode())
    for name, file in image.files.items():
        digest.update(f"{name} {file.offset} {len(file.stored)}".encode())
        digest.update(file.stored)
    return digest.hexdigest()


def identifiers(image: Image) -> list[str]:
    """For `Record.holds`. The build id may outlast a write that was cut short."""
    return [fingerprint(image), *filter(None, [image.build_id])]


def check_not_another_hosts(
    host: Host, contents: Image, programmer: str, running_build: str | None
) -> None:
    """Refuse a chip that has stronger evidence of being another host's than of being this one's.

    `running_build` is the build that this host ran before it was turned off for the clip.
    """
    own_record = Journal(host.lab, host.name).record
    own = _evidence(host.lab, host.name, contents, programmer)
    if own != _Evidence.MAC and own_record.rejected == fingerprint(contents):
        raise _refusal(host, "holds what a rollback found in place of the ROM just written")
    if running_build and running_build == contents.build_id:
        own = max(own, _Evidence.BUILD)
    # With no contents on record, its build is all that the lab can know of it.
    if own == _Evidence.BUILD and not own_record.holds:
        own = _Evidence.CONTENTS
    recorded = {path.parent.name for path in host.lab.host_state("").glob("*/flash.json")}
    for other in sorted({*recorded, *backups.hosts_with_backups(host.lab)} - {host.name}):
        evidence = _evidence(host.lab, other, contents, programmer)
        if evidence > own:
            record = Journal(host.lab, other).path
            raise _refusal(host, _REASONS[evidence].format(host=other, record=record))
    is_vendors = contents.has_reset_vector and not contents.files
    if own == _Evidence.NONE and is_vendors and _holds_a_build(own_record):
        raise _refusal(host, f"holds a vendor BIOS, but {host.name} last held the lab's firmware")


def _holds_a_build(record: Record) -> bool:
    written = record.unconfirmed
    return bool(record.booted_build or (written and written.verified and written.build_id))


def _refusal(host: Host, reason: str) -> LabError:
    return LabError(
        f"the chip {reason}: is the clip on another laptop? Nothing was written. Move the clip to "
        f"{host.name}. If it is there already, as when a host was renamed or two hold the same "
        f"firmware, run `flash` or `restore` with --clip-on {host.name}"
    )


def _evidence(lab: Lab, host: str, contents: Image, programmer: str) -> _Evidence:
    record = Journal(lab, host).record
    written = record.unconfirmed
    mac = mac_address(contents.data)
    has_own_mac = mac not in (None, PLACEHOLDER_MAC)
    if has_own_mac and any(mac_address(b.data) == mac for b in backups.whole_backups(lab, host)):
        return _Evidence.MAC
    if fingerprint(contents) in record.holds:
        return _Evidence.CONTENTS
    if has_own_mac:
        return _Evidence.NONE
    builds = (record.booted_build, written and written.build_id, *record.holds)
    if contents.build_id and contents.build_id in builds:
        return _Evidence.BUILD
    if not contents.is_blank and backups.has_backup_of(lab, host, contents):
        return _Evidence.BACKUP
    if written and not written.verified and written.programmer == programmer:
        return _Evidence.HALF_WRITTEN
    if record.damaged and contents.is_coreboot:
        return _Evidence.RECORD_DAMAGED
    return _Evidence.NONE
