"""Which keys get certificates, on a made-up host whose TPM is honest about its PCRs."""

import json
import time
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from smmlab.core.errors import LabError
from smmlab.core.files import write_atomically
from smmlab.core.modes import all_modes
from smmlab.core.places import Lab
from smmlab.hosts import deployed, flashed
from smmlab.hosts.facts import parse_facts
from smmlab.hosts.kinds import Laptop
from smmlab.measure import host_controls
from smmlab.provision.deploy import authority, certificates
from smmlab.provision.deploy.authority import Authority
from smmlab.provision.tpm_quotes import key_check
from smmlab.provision.tpm_quotes.enrolment import pin_file
from smmlab.provision.tpm_quotes.verify import point_of
from tests.provision.test_quotes import EXPECTED, KEY, evidence, firmware, sha

SMM, SOFTWARE = all_modes()["smm"], all_modes()["openssl"]


def new_key():
    return ec.generate_private_key(ec.SECP256R1())


def request_for(key):
    request = x509.CertificateSigningRequestBuilder(x509.Name([])).sign(key, hashes.SHA256())
    return request.public_bytes(Encoding.PEM)


class Machine:
    def __init__(self, lab, name="x200a", enrolled=True):
        self.host = Laptop(lab, name, "192.0.2.1", self, print, None)
        self.keys, self.installed = {SOFTWARE: new_key()}, {}
        self.stages, self.has_tpm, self.boots = {}, True, 0
        self.boot(new_key())
        self.flash(EXPECTED.measurements)
        if enrolled:
            pin = KEY.public_key().public_bytes(Encoding.PEM, PublicFormat.SubjectPublicKeyInfo)
            write_atomically(pin_file(self.host), pin)

    def boot(self, key):
        self.keys[SMM] = self.measured = key
        self.boots += 1

    def flash(self, measurements, build_id="b", left_alone=False):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(flashed, "measurements", lambda _: dict(measurements))
            rom = SimpleNamespace(build_id=build_id, features=())
            flashed.note_rom(self.host, rom, left_alone=left_alone)

    def run(self, _argv, **_):
        files = {f"./{mode.name}.csr": request_for(key) for mode, key in self.keys.items()}
        files |= {**self.installed, "/proc/sys/kernel/random/boot_id": b"%d\n" % self.boots}
        lines = (
            name.encode() + b":" + line
            for name, content in files.items()
            for line in content.splitlines(keepends=True)
        )
        output = b"".join(lines)
        return SimpleNamespace(check=lambda: SimpleNamespace(output=output))

    def gather(self, nonce):
        return evidence(firmware(point_of(self.measured.public_key()), **self.stages), nonce=nonce)

    def certify(self):
        found = certificates.certificates(self.host, [SMM, SOFTWARE])
        self.installed = {file.path: file.content for file in found.values()}
        return {mode: x509.load_pem_x509_certificate(file.content) for mode, file in found.items()}


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setattr(key_check, "gather", Machine.gather)
    monkeypatch.setattr(key_check, "read_facts", lambda machine: machine)
    return Lab(tmp_path)


def days_left(certificate):
    return round((certificate.not_valid_after_utc - datetime.now(UTC)) / timedelta(days=1))


def test_the_enclaves_key_gets_a_week_and_a_lasting_key_a_year(lab):
    machine = Machine(lab)
    first = machine.certify()
    assert (days_left(first[SMM]), days_left(first[SOFTWARE])) == (7, 365)
    assert machine.certify() == first
    machine.boot(new_key())
    second = machine.certify()
    assert second[SMM].public_key() == machine.measured.public_key()
    assert second[SOFTWARE] == first[SOFTWARE]


def test_a_short_certificate_is_renewed_while_days_of_it_are_left(lab, monkeypatch):
    machine = Machine(lab)
    with monkeypatch.context() as patch:
        then = datetime.now(UTC) - timedelta(hours=25)
        patch.setattr(authority, "datetime", SimpleNamespace(now=lambda _: then))
        old = machine.certify()
    new = machine.certify()
    assert (days_left(old[SMM]), days_left(new[SMM])) == (6, 7)
    assert new[SOFTWARE] == old[SOFTWARE]


def install_year_long(machine):
    names = certificates.certificate_names(machine.host)
    issued = Authority(machine.host.lab).issue(request_for(machine.keys[SMM]), names)
    machine.installed[deployed.certificate_file(SMM)] = issued


def test_a_year_long_certificate_of_a_one_boot_key_is_replaced(lab):
    machine = Machine(lab)
    install_year_long(machine)
    assert days_left(machine.certify()[SMM]) == 7


@pytest.mark.parametrize("brings_a_certificate", [False, True])
def test_a_swapped_key_gets_no_certificate(lab, brings_a_certificate):
    machine = Machine(lab)
    machine.keys[SMM] = new_key()
    if brings_a_certificate:
        install_year_long(machine)
    with pytest.raises(LabError, match=r"mode smm gets no certificate.*server has another key"):
        machine.certify()


def test_hiding_the_tpm_spares_an_enrolled_host_nothing(lab):
    machine = Machine(lab)
    machine.has_tpm = False
    with pytest.raises(LabError, match="though it had one"):
        machine.certify()


def test_only_a_rom_that_the_lab_flashed_can_vouch_for_a_key(lab):
    machine = Machine(lab)
    machine.stages = {"payload": b"own"}
    with pytest.raises(LabError, match="another ROM has booted"):
        machine.certify()

    digest = sha(b"own").hex()
    machine.flash({**EXPECTED.measurements, "fallback/payload": digest})
    machine.flash(EXPECTED.measurements, left_alone=True)  # as `up` does, for the same build id
    assert machine.certify()

    machine.flash(EXPECTED.measurements)
    machine.boot(new_key())
    with pytest.raises(LabError, match="another ROM has booted"):
        machine.certify()


def test_a_lost_record_of_the_rom_spares_a_host_nothing(lab):
    machine = Machine(lab)
    (machine.host.state / "flashed-roms.json").unlink()
    with pytest.raises(LabError, match="no record of the ROM"):
        machine.certify()


@pytest.mark.parametrize(("enrolled", "measurements"), [(False, EXPECTED.measurements), (True, {})])
def test_a_host_that_cannot_attest_is_taken_at_its_word(lab, enrolled, measurements):
    machine = Machine(lab, enrolled=enrolled)
    machine.flash(measurements)
    machine.keys[SMM] = new_key()
    assert days_left(machine.certify()[SMM]) == 7


@pytest.mark.parametrize("enrolled", [False, True])
def test_a_key_of_another_boot_or_host_is_refused(lab, enrolled):
    one, other = Machine(lab, enrolled=enrolled), Machine(lab, "x200b", enrolled)
    one.certify()
    other.boot(one.measured)
    with pytest.raises(LabError, match="shown as the key of x200a"):
        other.certify()
    one.boot(one.measured)
    with pytest.raises(LabError, match="shown in an earlier boot"):
        one.certify()


def test_a_lasting_key_may_come_back_but_not_as_the_enclaves(lab):
    one, other = Machine(lab, enrolled=False), Machine(lab, "x200b", enrolled=False)
    other.keys[SOFTWARE] = one.keys[SMM] = one.keys[SOFTWARE]
    with pytest.raises(LabError, match="outside the enclave"):
        one.certify()
    assert other.certify()
    assert len(json.loads((lab.state / "shown-keys.json").read_text())) == 2


def test_a_run_of_many_days_renews_between_repetitions(monkeypatch):
    served, now = [], time.time()
    monkeypatch.setattr(host_controls, "serve", served.append)
    monkeypatch.setattr(host_controls, "read_facts", lambda _: parse_facts("", "x86_64"))
    monkeypatch.setattr(host_controls, "time", SimpleNamespace(time=lambda: now))
    controls = host_controls.HostControls(SimpleNamespace(host=SimpleNamespace(shell=None)), {})
    warmed_up = []
    for day in range(1, 10):
        now += 24 * 3600
        if controls.boot_with("") is not None:
            warmed_up.append(day)
    assert (warmed_up, len(served)) == ([4, 8], 2)
