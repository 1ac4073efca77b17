"""The key modes, one folder each under server/modes, and where their files live on a host."""

from functools import cache
from typing import Literal

from pydantic import BaseModel, ConfigDict

from smmlab.core.asset_definitions import definitions
from smmlab.core.errors import UsageError

BIN_DIR = "/opt/smmlab/bin"
LIB_DIR = "/opt/smmlab/lib"
TPM_PROGRAM = f"{BIN_DIR}/smmlab-tpm"
CONFIG_DIR = "/etc/smmlab"
WEB_ROOT = "/srv/smmlab"
PROXY_PORT = 8439


class Mode(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    port: int
    summary: str
    exposed_to: tuple[str, ...]  # the audit's vantages that must find the key; no other may
    program: Literal["smmlab-httpd", "nginx"] = "smmlab-httpd"
    key_holder: Literal["server", "daemon", "firmware", "tpm"] = "server"
    uses_enclave: bool = True

    @property
    def is_in_firmware(self) -> bool:
        return self.key_holder == "firmware"

    @property
    def unit(self) -> str:
        return f"smmlab@{self.name}.service"


@cache
def all_modes() -> dict[str, Mode]:
    """Every mode by name, in the order of their ports."""
    found = definitions(Mode, "server/modes/*/mode.yml").values()
    holders = {PROXY_PORT: "the proxy"}
    for mode in found:
        if (holder := holders.setdefault(mode.port, mode.name)) != mode.name:
            raise UsageError(f"mode {mode.name} and {holder} both have port {mode.port}")
    return {mode.name: mode for mode in sorted(found, key=lambda mode: mode.port)}
