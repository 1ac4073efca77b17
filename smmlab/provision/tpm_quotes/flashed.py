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
    has_lasting_key: bool = False


def flashed_roms(lab: Lab, host: str) -> list[FlashedRom] | None:
    advice = "Delete it, and run `smmlab up`, or `smmlab flash --rom` for a ROM of your own"
    return read_json(lab.host_state(host) / _FILE, list[FlashedRom], advice)


def has_lasting_key(host: Host) -> bool:
    return any(rom.has_lasting_key for rom in flashed_roms(host.lab, host.name) or ())


def note_rom(host: Host, rom: Image, *, left_alone: bool) -> None:
    """A host is left alone for its build id, which a user's edited ROM shares with the build."""
    noted = FlashedRom(
        build_id=rom.build_id,
        measurements=measurements(rom),
        has_lasting_key=LASTING_KEY in rom.features,
    )
    earlier = (flashed_roms(host.lab, host.name) or []) if left_alone else []
    kept = [each for each in earlier if each.build_id == noted.build_id and each != noted]
    write_json(host.state / _FILE, [each.model_dump() for each in (*kept, noted)])
