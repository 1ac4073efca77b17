"""The controller's sessions against swtpm, with all that the host would see of them."""

import socket
import subprocess
from contextlib import ExitStack
from types import SimpleNamespace

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from smmlab.core.errors import LabError
from smmlab.provision.sleep_guard import tpm_key
from smmlab.provision.sleep_guard.handler import read_point
from smmlab.provision.sleep_guard.passwords import authorisation
from smmlab.provision.sleep_guard.tpm_key import WrongPasswordError
from smmlab.provision.tpm_quotes.verify import point_of
from tests.server.swtpm import start_swtpm

RIGHT, WRONG = (authorisation(word, b"salt") for word in ("right", "wrong"))
LOCKOUT = b"only the controller has this"
RETRY = bytes.fromhex("0000000a00000922")
OWN = ec.derive_private_key(7, ec.SECP256R1())


class Tpm:
    def __init__(self, port):
        self.port, self.seen, self.alter = port, b"", lambda answer: answer
        self.public = tpm_key.replace_key(self, RIGHT, bytes(64), LOCKOUT, 2)

    def send(self, _, message):
        with socket.create_connection(("127.0.0.1", self.port)) as connection:
            connection.sendall(message)
            answer = connection.recv(4096)
        self.seen += message + answer
        if answer.endswith(RETRY):  # Linux's driver sends it again
            return self.send(_, message)
        return self.alter(answer)

    def guess(self, password):
        try:
            return tpm_key.shared_secret(self, self.public, password, point_of(OWN.public_key()))
        finally:
            self.close_sessions()

    def close_sessions(self):
        """On a host, Linux does this."""
        subprocess.run(["tpm2_flushcontext", "--loaded-session"], check=True)


@pytest.fixture
def tpm(tmp_path, monkeypatch):
    with ExitStack() as cleanup:
        yield Tpm(start_swtpm(SimpleNamespace(folder=tmp_path, cleanup=cleanup), monkeypatch))


def test_the_right_password_gives_the_secret_and_the_host_sees_neither(tpm):
    secret = tpm.guess(RIGHT)
    assert secret == OWN.exchange(ec.ECDH(), read_point(tpm_key.point_in(tpm.public)))
    assert tpm.public in tpm.seen
    assert not [hidden for hidden in (secret, RIGHT, LOCKOUT) if hidden in tpm.seen]


def test_the_tpm_counts_guesses_and_only_the_controller_can_reset_them(tpm):
    for spent in (1, 2):
        with pytest.raises(WrongPasswordError):
            tpm.guess(WRONG)
        assert tpm_key.wrong_guesses(tpm) == spent
    with pytest.raises(WrongPasswordError):
        tpm.guess(RIGHT)
    assert tpm_key.why_it_cannot_unwrap(tpm, tpm.public, 2) == "no guesses are left"
    tpm_key.reset_guesses(tpm, tpm.public, LOCKOUT)
    with pytest.raises(WrongPasswordError):
        tpm.guess(WRONG)
    by_root = subprocess.run(["tpm2_dictionarylockout", "--clear-lockout"], capture_output=True)
    assert b"authorization HMAC check failed" in by_root.stderr
    assert tpm_key.wrong_guesses(tpm) == 1


def test_either_half_of_a_deletion_defeats_the_right_password(tpm):
    assert tpm_key.why_it_cannot_unwrap(tpm, tpm.public, 2) is None
    tpm_key.extend_key_pcr(tpm, b"deleted")
    assert "PCRs have changed" in tpm_key.why_it_cannot_unwrap(tpm, tpm.public, 2)
    with pytest.raises(LabError, match="its PCRs have changed"):
        tpm.guess(RIGHT)
    for _ in range(2):
        tpm_key.remove_key(tpm)
    with pytest.raises(LabError, match="no longer has the key"):
        tpm.guess(RIGHT)
    assert "no longer has the key" in tpm_key.why_it_cannot_unwrap(tpm, tpm.public, 2)
    assert tpm_key.wrong_guesses(tpm) == 0


def test_a_new_enrolment_gives_another_key_and_needs_the_lockout_password(tpm):
    assert tpm_key.replace_key(tpm, RIGHT, bytes(64), LOCKOUT, 2) != tpm.public
    with pytest.raises(LabError, match="lockout password is not this lab's"):
        tpm_key.replace_key(tpm, RIGHT, bytes(64), b"another", 2)


def test_an_answer_that_the_host_changed_is_refused(tpm):
    tpm.alter = lambda answer: answer[:20] + b"xx" + answer[22:] if len(answer) > 100 else answer
    with pytest.raises(LabError, match="changed on the way"):
        tpm.guess(RIGHT)
