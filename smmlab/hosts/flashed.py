"""What the lab put on a host's chip, and so what its quotes must show. The host has no say."""

from pydantic import BaseModel

from smmlab.core.files import write_json
from smmlab.core.places import Lab
from smmlab.core.stored_files import read_json
from smmlab.firmware.rom.image import LASTING_KEY, Image
from smmlab.firmware.rom.measurements import measurements
from smmlab.hosts.host import Host

_FILE = "flashed-roms.json"


class FlashedRom(BaseModel):
    build_id: str | None
    measurements: dict[str, str]  # empty if it does not measure itself
    features: tuple[str, ...] = ()


def flashed_roms(lab: Lab, host: str) -> list[FlashedRom] | None:
    advice = "Delete it, and run `smmlab up`, or `smmlab flash --rom` for a ROM of your own"
    return read_json(lab.host_state(host) / _FILE, list[FlashedRom], advice)


def flashed_features(lab: Lab, host: str) -> set[str]:
    return {name for rom in flashed_roms(lab, host) or () for name in rom.features}


def has_feature(host: Host, name: str) -> bool:
    return name in flashed_features(host.lab, host.name)


def has_lasting_key(host: Host) -> bool:
    return has_feature(host, LASTING_KEY)


def note_rom(host: Host, rom: Image, *, left_alone: bool) -> None:
    """A host is left alone for its build id, which a user's edited ROM shares with the build."""
    noted = FlashedRom(
        build_id=rom.build_id,
        measurements=measurements(rom),
        features=rom.features,
    )
    earlier = (flashed_roms(host.lab, host.name) or []) if left_alone else []
    kept = [each for each in earlier if each.build_id == noted.build_id and each != noted]
    write_json(host.state / _FILE, [each.model_dump() for each in (*kept, noted)])
