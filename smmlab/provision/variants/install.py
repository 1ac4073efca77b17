"""Building variants for one host, and putting them on it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from smmlab.core.errors import LabError, NotAvailableError, UsageError
from smmlab.core.files import locked
from smmlab.core.places import ASSETS
from smmlab.firmware.cache import content_key
from smmlab.firmware.rom.image import Image
from smmlab.firmware.server import build_server
from smmlab.firmware.settings import FirmwareSettings
from smmlab.firmware.source_tree import use_source_tree
from smmlab.hosts.facts import read_facts
from smmlab.hosts.host import Host
from smmlab.provision.deploy.record import replace_programs
from smmlab.provision.flash.flasher import Flasher
from smmlab.provision.flash.record import Journal, Record
from smmlab.provision.flash.rom_file import read_rom
from smmlab.provision.tpm_quotes.flashed import note_rom
from smmlab.provision.variants.tree import variant_tree
from smmlab.results.records import DEFAULT_VARIANT, Variant


class VariantBuildError(UsageError):
    """A variant does not apply, compile or pass its inspection."""

    def __init__(self, variant: str, cause: str) -> None:
        super().__init__(f"the variant {variant} cannot be built: {cause}")
        self.variant = variant


@dataclass(frozen=True)
class Build:
    tree: Path
    rom: Image | None  # None on a host whose firmware is left alone
    server: Path


Builds = Mapping[str, Build | NotAvailableError]


class VariantInstaller:
    """`flasher` makes one anew, which reads the host's record. `clips` is as for its `flash`."""

    def __init__(
        self, host: Host, firmware: FirmwareSettings, flasher: Callable[[], Flasher], clips: Path
    ) -> None:
        self._host, self._firmware, self._flasher, self._clips = host, firmware, flasher, clips
        self._libreboot = firmware.firmware_source == "libreboot"
        self._before = Record()

    def build(self, variants: Mapping[str, Variant]) -> Builds:
        """Each of them, and the default."""
        host = self._host
        self._before = Journal(host.lab, host.name).record
        if self._before.own_rom and not self._firmware.is_stock:
            raise UsageError(
                f"{host.name} runs a ROM of your own, which a variant would replace. "
                f"`smmlab up --no-run --limit {host.name}` puts the lab's build on it"
            )
        release = read_facts(host.shell).release
        builds = {name: self._build_variant(name, each, release) for name, each in variants.items()}
        return {DEFAULT_VARIANT: self._build(ASSETS, "", Variant(), release), **builds}

    def check(self, builds: Builds, writes: int) -> None:
        """Makes every check of flashing that needs no access to the chip."""
        trees = {b.rom: b.tree for b in builds.values() if isinstance(b, Build) and b.rom}
        if len(trees) > 1:
            self._flasher().require_consent_to_repeat(writes)
            for rom, tree in trees.items():
                with use_source_tree(tree):
                    self._flasher().check_beforehand(rom, libreboot=self._libreboot)

    def undo_unconfirmed_write(self) -> bool:
        """For a silent host, whose chip may hold a variant that does not boot."""
        host = self._host
        if self._firmware.is_stock or not Journal(host.lab, host.name).record.unconfirmed:
            return False
        self._flash(read_rom(self._firmware.install(host.lab).rom))
        return True

    def install(self, build: Build) -> None:
        """It leaves the servers to be started."""
        if build.rom:
            with use_source_tree(build.tree):
                self._flash(build.rom)
        replace_programs(self._host, build.server)

    def _flash(self, rom: Image) -> None:
        # Hosts are measured side by side, and may share a programmer.
        with locked(self._clips / "turn"):
            flasher = self._flasher()
            left_alone = flasher.skip_if_current(rom, own=False, may_boot=False) is not None
            if not left_alone:
                flasher.flash(rom, libreboot=self._libreboot, clips=self._clips)
        note_rom(self._host, rom, left_alone=left_alone)

    def restore_fallback(self) -> None:
        """So that a plain `restore` takes the backup that it would have, and not a variant."""
        journal = Journal(self._host.lab, self._host.name)
        if journal.record.fallback != self._before.fallback and not journal.record.unconfirmed:
            journal.update(fallback=self._before.fallback)

    def _build_variant(
        self, name: str, variant: Variant, release: str
    ) -> Build | NotAvailableError:
        board = None if self._firmware.is_stock else self._firmware.board
        try:
            tree = variant_tree(self._host.lab, variant, board)
            if reason := self._obstacle(tree, variant):
                return NotAvailableError(reason)
            return self._build(tree, name, variant, release)
        except LabError as error:
            # The sandbox has the sources under /src.
            raise VariantBuildError(name, str(error).replace(" /src/", " ")) from None

    def _obstacle(self, tree: Path, variant: Variant) -> str | None:
        has_patch = any(patch.is_for_coreboot for patch in variant.patches)
        if self._firmware.is_stock and (variant.flavour or variant.coreboot_options or has_patch):
            return "this variant changes coreboot, and this host keeps its stock firmware"
        if self._libreboot and (variant.flavour or _recipes(tree) != _recipes(ASSETS)):
            return "this variant changes how coreboot is built, and this host runs Libreboot"
        return None

    def _build(self, tree: Path, name: str, variant: Variant, release: str) -> Build:
        host, usual = self._host, self._firmware
        firmware = usual.model_copy(
            update={
                "firmware_flavour": variant.flavour or usual.firmware_flavour,
                "firmware_word_bits": str(variant.word_bits or usual.firmware_word_bits),
            }
        )
        firmware.check(host.name, host.check_board)
        word_bits = variant.word_bits or usual.server_word_bits(has_enclave=not usual.is_stock)
        with use_source_tree(tree):
            rom = None if usual.is_stock else read_rom(firmware.install(host.lab, name).rom)
            return Build(tree, rom, build_server(release, word_bits).path)


def _recipes(tree: Path) -> str:
    return content_key(tree / "firmware-builds")
