"""What a firmware image says about itself."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

from smmlab.firmware.rom.cbfs import CbfsFile, cbfs_files
from smmlab.firmware.rom.descriptor import Descriptor, parse_descriptor

MIB = 1 << 20
# What is compiled in only where a host asks for it: options of firmware-builds/glue/Kconfig.
LASTING_KEY = "LASTING_KEY"
INTEGRITY_MONITOR, INTEGRITY_REFUSE = "INTEGRITY_MONITOR", "INTEGRITY_REFUSE"
SLEEP_GUARD = "SLEEP_GUARD"
_FEATURES = (LASTING_KEY, INTEGRITY_MONITOR, INTEGRITY_REFUSE, SLEEP_GUARD)
LOCK_OPTION = "SMMLAB_FLASH_LOCK"
_JUMP = re.compile(rb"(\x90|\xfa|\x0f\x09)*[\xe9\xea\xeb]")
_TOP_SWAP = 64 << 10


@dataclass(frozen=True)
class Image:
    data: bytes = field(repr=False)

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    @cached_property
    def files(self) -> dict[str, CbfsFile]:
        return cbfs_files(self.data)

    @cached_property
    def descriptor(self) -> Descriptor | None:
        return parse_descriptor(self.data)

    @cached_property
    def config(self) -> dict[str, str]:
        """The options that coreboot stored, without CONFIG_. Defaults may be absent."""
        return self._settings("config")

    @property
    def build_id(self) -> str | None:
        """None unless the image is a build of ours, as for `enclave_hash`."""
        return self._settings("smmlab").get("build_id")

    @property
    def enclave_hash(self) -> str | None:
        return self._settings("smmlab").get("enclave_hash")

    @property
    def word_bits(self) -> int | None:
        """The word size of its signer."""
        return {"32": 32, "64": 64}.get(self._settings("smmlab").get("word_bits", ""))

    @property
    def flavour(self) -> str | None:
        """None for an ordinary build."""
        return self._settings("smmlab").get("flavour")

    @property
    def features(self) -> tuple[str, ...]:
        return features_of(self.config)

    @property
    def locks_flash(self) -> bool:
        """Whether a laptop that has booted it cannot be written from inside."""
        return self.config.get(LOCK_OPTION) == "y"

    @property
    def is_blank(self) -> bool:
        """Every byte is the same, as in a new chip or a read through a bad contact."""
        return self.data == self.data[:1] * len(self.data)

    @property
    def is_coreboot(self) -> bool:
        return any(name.endswith("/ramstage") for name in self.files)

    @property
    def has_reset_vector(self) -> bool:
        """An x86 starts at 16 bytes from the end, where there is room for little but a jump."""
        return bool(_JUMP.match(self.data[-16:]))

    @property
    def has_both_bootblocks(self) -> bool:
        """With top swap set, the chipset starts from the 64 KiB below the last.

        Any other data may look like a jump, so the two reset vectors must be the same.
        """
        return self.has_reset_vector and self.data[-_TOP_SWAP - 16 : -_TOP_SWAP] == self.data[-16:]

    def _settings(self, name: str) -> dict[str, str]:
        return parse_settings(self.files[name].text() if name in self.files else "")


def features_of(config: Mapping[str, str]) -> tuple[str, ...]:
    return tuple(name for name in _FEATURES if config.get(f"SMMLAB_{name}") == "y")


def parse_settings(text: str) -> dict[str, str]:
    """Lines of NAME=VALUE, as in a .config, without CONFIG_ and quotes."""
    lines = re.findall(r"^(?:CONFIG_)?(\w+)=(.*)$", text, re.M)
    return {name: value.strip('"') for name, value in lines}
