"""Building variants for one host, and putting them on it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from smmlab.core.errors import HostLostError, LabError, NotAvailableError, UsageError
from smmlab.core.files import locked
from smmlab.core.places import ASSETS
from smmlab.firmware.cache import content_key
from smmlab.firmware.rom.image import Image
from smmlab.firmware.server import build_server, server_build_name
from smmlab.firmware.settings import FirmwareSettings
from smmlab.firmware.source_tree import use_source_tree
from smmlab.hosts.facts import read_facts
from smmlab.hosts.flashed import note_rom
from smmlab.hosts.host import Host
from smmlab.provision.deploy.record import replace_programs
from smmlab.provision.flash.first_failure import FirstFailure
from smmlab.provision.flash.flasher import Flasher
from smmlab.provision.flash.record import Journal
from smmlab.provision.flash.rom_file import read_rom
from smmlab.provision.flash.transaction import FlashError, RolledBackError
from smmlab.provision.variants.tree import variant_tree
from smmlab.results.records import DEFAULT_VARIANT, Run, Variant


class VariantBuildError(UsageError):
    """A variant does not apply, compile or pass its inspection."""

    def __init__(self, variant: str, cause: str) -> None:
        super().__init__(f"the variant {variant} cannot be built: {cause}")
        self.variant = variant


class NotTriedError(LabError):
    """An earlier failure speaks against a variant, so the host was left as it was."""


@dataclass(frozen=True)
class Build:
    tree: Path
    rom: Image | None  # None on a host whose firmware is left alone
    server: Path


Builds = Mapping[str, Build | NotAvailableError | VariantBuildError]


class VariantInstaller:
    """`flasher` makes one anew, which reads the host's record. `clips` is as for its `flash`."""

    def __init__(
        self, host: Host, firmware: FirmwareSettings, flasher: Callable[[], Flasher], clips: Path
    ) -> None:
        self._host, self._firmware, self._flasher, self._clips = host, firmware, flasher, clips
        self._libreboot = firmware.firmware_source == "libreboot"
        self._installed = DEFAULT_VARIANT

    def build(self, variants: Mapping[str, Variant]) -> Builds:
        """The default, and then each of them."""
        host = self._host
        if self._journal.record.own_rom and not self._firmware.is_stock:
            raise UsageError(
                f"{host.name} runs a ROM of your own, which a variant would replace. "
                f"`smmlab up --no-run --limit {host.name}` puts the lab's build on it"
            )
        release = read_facts(host.shell).release
        default = self._build(ASSETS, "", Variant(), release)
        builds = {n: self._build_variant(n, v, release, default) for n, v in variants.items()}
        return {DEFAULT_VARIANT: default, **builds}

    def require_same_default(self, run: Run) -> None:
        """A resumed run begins by writing the default, which today's sources give."""
        host, usual = self._host, self._firmware
        began = next((each.build for each in run.setups.values() if each.host == host.name), None)
        if began is None:
            return
        word_bits = usual.server_word_bits(has_enclave=not usual.is_stock)
        servers = server_build_name(read_facts(host.shell).release, word_bits), str(None)
        same_rom = usual.is_stock or any(n in began["firmware"] for n in usual.build_ids(host.lab))
        if not same_rom or began["server_build"] not in servers:
            raise UsageError(
                f"run {run.id} cannot go on with {host.name}, as the sources or the inventory no "
                "longer give the build that it began on. Put them back, or run `smmlab up "
                f"--no-run` and start anew with `smmlab run --like {run.id}`"
            )

    def check(self, builds: Builds, writes: int) -> None:
        """Makes every check of flashing that needs no access to the chip."""
        roms: dict[Image, tuple[str, Path]] = {}
        for name, build in builds.items():
            if isinstance(build, Build) and build.rom:
                roms.setdefault(build.rom, (name, build.tree))
        if len(roms) < 2:
            return
        self._flasher().require_consent_to_repeat(writes)
        for rom, (name, tree) in roms.items():
            try:
                with use_source_tree(tree):
                    self._flasher().check_beforehand(rom, libreboot=self._libreboot)
            except LabError as error:
                if name == DEFAULT_VARIANT or isinstance(error, HostLostError):
                    raise
                raise VariantBuildError(name, str(error)) from None

    def undo_unconfirmed_write(self) -> bool:
        """For a silent host, whose chip may hold a variant that does not boot."""
        if self._firmware.is_stock or not self._journal.record.unconfirmed:
            return False
        self._flash(DEFAULT_VARIANT, read_rom(self._firmware.install(self._host.lab).rom))
        return True

    def install(self, name: str, build: Build) -> None:
        """It leaves the servers to be started."""
        self._refuse_after_failure(name, writing=False)
        if build.rom:
            with use_source_tree(build.tree):
                self._flash(name, build.rom)
        self._installed = name
        replace_programs(self._host, build.server)

    def note_hang(self) -> None:
        """The variant that a host hung on is not tried again."""
        self._failure_of(self._installed).note(self._host.name)

    def restore_fallback(self) -> None:
        self._journal.end_variants()

    @property
    def _journal(self) -> Journal:
        return Journal(self._host.lab, self._host.name, self._host.say)

    def _failure_of(self, name: str) -> FirstFailure:
        return FirstFailure(self._clips, f"variant-{name}")

    def _refuse_after_failure(self, name: str, *, writing: bool) -> None:
        if name == DEFAULT_VARIANT:  # nothing may keep a host from returning
            return
        if failed := self._failure_of(name).host:
            raise NotTriedError(f"not tried, because {failed} hung or did not boot with it")
        if writing and (failed := FirstFailure(self._clips).host):
            raise NotTriedError(f"not flashed, because {failed} failed first")

    def _flash(self, name: str, rom: Image) -> None:
        # Hosts are measured side by side, and may share a programmer.
        with locked(self._clips / "turn"):
            left_alone = self._flasher().skip_if_current(rom, own=False, may_boot=False) is not None
            if not left_alone:
                self._refuse_after_failure(name, writing=True)
                self._write(name, rom)
        note_rom(self._host, rom, left_alone=left_alone)

    def _write(self, name: str, rom: Image) -> None:
        if name != DEFAULT_VARIANT:
            self._journal.begin_variants()
        try:
            self._flasher().flash(rom, libreboot=self._libreboot, clips=self._clips)
        except RolledBackError:
            self._failure_of(name).note(self._host.name)
            raise
        except FlashError:
            FirstFailure(self._clips).note(self._host.name)
            raise

    def _build_variant(
        self, name: str, variant: Variant, release: str, default: Build
    ) -> Build | NotAvailableError | VariantBuildError:
        board = None if self._firmware.is_stock else self._firmware.board
        try:
            tree = variant_tree(self._host.lab, variant, board)
            if reason := self._obstacle(tree, variant):
                return NotAvailableError(reason)
            build = self._build(tree, name, variant, release)
        except LabError as error:
            # The sandbox has the sources under /src.
            return VariantBuildError(name, str(error).replace(" /src/", " "))
        if variant.patches and not variant.commit and replace(build, tree=ASSETS) == default:
            return NotAvailableError("this variant's patches change nothing that this host runs")
        return build

    def _obstacle(self, tree: Path, variant: Variant) -> str | None:
        if self._firmware.is_stock:
            has_patch = any(patch.is_for_coreboot for patch in variant.patches)
            if variant.flavour or variant.coreboot_options or has_patch:
                return "this variant changes coreboot, and this host keeps its stock firmware"
        elif variant.flavour or _recipes(tree) != _recipes(ASSETS):
            changes = "this variant changes how coreboot is built, and this host"
            if self._libreboot:
                return f"{changes} runs Libreboot"
            if not self._flasher().can_undo_failed_boot:
                return f"{changes} has no flash_rescue_programmer to roll it back with"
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
