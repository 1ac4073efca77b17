"""Reaching a host's sleep guard and its TPM, through smmlab-sleep."""

from pydantic import BaseModel, ValidationError

from smmlab.core.errors import LabError
from smmlab.core.modes import BIN_DIR
from smmlab.hosts.shell import Shell
from smmlab.provision.tpm_quotes.evidence import Hex

_PROGRAM = f"{BIN_DIR}/smmlab-sleep"
_NOT_FOUND = 127


class _Answer(BaseModel):
    answer: Hex
    nanoseconds: int


class Relay:
    """`seconds` adds up the time that the guard and the TPM took, by the host's clock."""

    def __init__(self, shell: Shell) -> None:
        self.shell = shell
        self.seconds = {"guard": 0.0, "tpm": 0.0}

    def open_tpm(self) -> None:
        """In the shell itself. When that ends, Linux frees whatever it left in the TPM."""
        opening = ["eval", "[ -c /dev/tpmrm0 ] && exec 7<>/dev/tpmrm0"]
        self.shell.run(opening, brief=True).check("its TPM cannot be opened")

    def send(self, target: str, message: bytes) -> bytes:
        done = self.shell.run([_PROGRAM, target, message.hex()], brief=True)
        if done.status == _NOT_FOUND:
            raise LabError(f"it has no {_PROGRAM}. Run `smmlab up`")
        try:
            said = _Answer.model_validate_json(done.check("the sleep guard failed").stdout)
        except ValidationError:
            raise LabError(f"the answer of {_PROGRAM} is garbled: {done.stdout[:100]!r}") from None
        self.seconds[target] += said.nanoseconds / 1e9
        return said.answer
