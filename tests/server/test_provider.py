"""The provider's module in other programs, with the key in the daemon."""

import base64
import contextlib
import hashlib
import json
import os
import signal
import socket
import ssl
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import load_pem_private_key

from smmlab.core.modes import BIN_DIR
from smmlab.core.places import ASSETS
from smmlab.core.process import find_program
from tests.server.nginx_config import NGINX_CONFIG

pytestmark = pytest.mark.parametrize("lab", ["plain"], indirect=True)
VERSIONS = [ssl.TLSVersion.TLSv1_2, ssl.TLSVersion.TLSv1_3]


class Site:
    def __init__(self, lab):
        self.lab, self.flags = lab, lab.key_flags("process")
        self.reference, self.certificate = lab.folder / "site.ref", lab.folder / "site.crt"
        self.reference.write_text(lab.ctl("reference", *self.flags))
        deployed = (ASSETS / "roles/server/templates/openssl.cnf.j2").read_text()
        config = lab.folder / "openssl.cnf"
        config.write_text(deployed.replace(BIN_DIR, str(lab.build)))
        self.environment = {**os.environ, "OPENSSL_CONF": str(config)}
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]

    def openssl(self, *arguments, status=0):
        command = ["openssl", *arguments]
        done = subprocess.run(
            command, env=self.environment, capture_output=True, text=True, timeout=20
        )
        assert done.returncode == status, done.stderr
        return done

    def request(self, *flags, **options):
        return self.openssl(
            "req", "-new", "-key", self.reference, "-subj", "/CN=localhost", *flags, **options
        )

    def signatures(self):
        return json.loads(self.lab.ctl("info", *self.flags))["signatures"]

    def start(self, *command):
        process = subprocess.Popen(command, env=self.environment, stdout=subprocess.DEVNULL)
        self.lab.cleanup.callback(process.wait, 20)
        self.lab.cleanup.callback(process.terminate)
        eventually(lambda: socket.create_connection(("127.0.0.1", self.port)).close())
        return process

    def fetch(self, version=ssl.TLSVersion.TLSv1_3):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_verify_locations(self.certificate)
        context.minimum_version = context.maximum_version = version
        plain = socket.create_connection(("127.0.0.1", self.port), 20)
        with context.wrap_socket(plain, server_hostname="localhost") as client:
            client.sendall(b"GET / HTTP/1.0\r\n\r\n")
            return client.recv(65536)


def eventually(attempt):
    for _ in range(200):
        with contextlib.suppress(OSError):
            return attempt()
        time.sleep(0.1)
    return attempt()


@pytest.fixture
def site(lab):
    return Site(lab)


def test_openssl_req_signs_in_the_daemon(lab, site):
    request = x509.load_pem_x509_csr(site.request("-verify").stdout.encode())
    assert request.is_signature_valid
    assert request.public_key() == load_pem_private_key(lab.key.read_bytes(), None).public_key()
    assert site.signatures() == 1
    assert "PUBLIC KEY" in site.openssl("pkey", "-in", site.reference, "-pubout").stdout
    assert "PRIVATE" not in site.openssl("pkey", "-in", site.reference, status=1).stdout


def test_ordinary_keys_still_work(lab, site):
    site.openssl("req", "-new", "-verify", "-key", lab.key, "-subj", "/CN=x")
    site.openssl("genpkey", "-algorithm", "EC", "-pkeyopt", "group:P-384")
    assert site.signatures() == 0


def test_s_server_signs_each_handshake_in_the_daemon(site):
    site.request("-x509", "-out", site.certificate)
    keys = ["-key", site.reference, "-cert", site.certificate]
    site.start("openssl", "s_server", "-accept", f"127.0.0.1:{site.port}", "-www", *keys)
    for version in VERSIONS:
        assert site.fetch(version).startswith(b"HTTP/1.0 200")
    assert site.signatures() == 1 + len(VERSIONS)


def test_nginx_workers_share_the_key_through_an_outage_and_a_new_key(lab, site):
    site.request("-x509", "-out", site.certificate)
    config = lab.folder / "nginx.conf"
    config.write_text(NGINX_CONFIG.format(user="nobody nogroup", folder=lab.folder, port=site.port))
    nginx = site.start(find_program("nginx"), "-e", "stderr", "-c", config, "-g", "daemon off;")
    with ThreadPoolExecutor(8) as clients:
        pages = list(clients.map(site.fetch, VERSIONS * 20))
    assert len({page.rpartition(b"worker ")[2] for page in pages}) == 2
    assert site.signatures() == 1 + len(pages)

    lab.daemon.kill()
    with pytest.raises(ssl.SSLError, match="INTERNAL_ERROR"):
        site.fetch()
    daemon = lab.keyd()
    assert b"worker" in site.fetch()
    assert "no key daemon" in (lab.folder / "error.log").read_text()

    daemon.stop()
    lab.key.unlink()
    lab.ctl("keygen", lab.key)
    lab.keyd()
    site.request("-x509", "-out", site.certificate)
    nginx.send_signal(signal.SIGHUP)
    assert b"worker" in eventually(site.fetch)


@pytest.mark.parametrize("digest", [hashes.SHA1(), hashes.SHA256(), hashes.SHA512()])
def test_streams_and_bare_digests_are_signed(lab, site, digest):
    public = load_pem_private_key(lab.key.read_bytes(), None).public_key()
    file, bare, signature = lab.root / "large", lab.folder / "digest", lab.folder / "signature"
    bare.write_bytes(hashlib.new(digest.name, file.read_bytes()).digest())
    pkeyutl = ["pkeyutl", "-inkey", site.reference, "-in"]
    for command in (
        ["dgst", f"-{digest.name}", "-sign", site.reference, "-out", signature, file],
        [*pkeyutl, bare, "-out", signature],
        [*pkeyutl, bare, "-out", signature, "-pkeyopt", f"digest:{digest.name}"],
        [*pkeyutl, file, "-out", signature, "-rawin", "-digest", digest.name],
    ):
        site.openssl(*command)
        public.verify(signature.read_bytes(), file.read_bytes(), ec.ECDSA(digest))
    verify = ["dgst", f"-{digest.name}", "-prverify", site.reference, "-signature", signature]
    site.openssl(*verify, file)
    site.openssl(*verify, bare, status=1)
    assert site.signatures() == 4


def test_cms_and_ca_sign(lab, site, monkeypatch):
    monkeypatch.chdir(lab.folder)
    site.request("-x509", "-sha384", "-out", site.certificate)
    signer = ["-signer", site.certificate, "-inkey", site.reference]
    for flags in ([], ["-noattr"], ["-md", "sha384", "-stream"]):
        site.openssl("cms", "-sign", *signer, "-in", "root/index.html", "-out", "mail", *flags)
        assert (
            site.openssl("cms", "-verify", "-CAfile", "site.crt", "-in", "mail").stdout == "hello"
        )

    Path("index").touch()
    Path("ca.cnf").write_text(
        "[ca]\ndefault_ca = lab\n[lab]\ndatabase = index\nnew_certs_dir = .\nrand_serial = yes\n"
        "default_md = default\ndefault_days = 1\npolicy = any\n[any]\ncommonName = supplied\n"
    )
    site.openssl("req", "-new", "-key", lab.key, "-subj", "/CN=leaf", "-out", "leaf.csr")
    ca = ["ca", "-batch", "-config", "ca.cnf", "-keyfile", site.reference, "-cert", "site.crt"]
    site.openssl(*ca, "-in", "leaf.csr", "-out", "leaf.crt")
    site.openssl(*ca, "-gencrl", "-crldays", "1", "-out", "list.crl")
    authority, leaf = (
        x509.load_pem_x509_certificate(Path(n).read_bytes()) for n in ("site.crt", "leaf.crt")
    )
    leaf.verify_directly_issued_by(authority)
    assert x509.load_pem_x509_crl(Path("list.crl").read_bytes()).is_signature_valid(
        leaf.public_key()
    )


@pytest.mark.parametrize("version", ["1.2", "1.3"])
def test_a_tls_client_proves_its_certificate(lab, site, version):
    site.request("-x509", "-out", site.certificate)
    server = ["-key", lab.key, "-cert", site.certificate, "-CAfile", site.certificate]
    demand = ["-Verify", "1", "-verify_return_error", "-accept", f"127.0.0.1:{site.port}"]
    site.start("openssl", "s_server", "-www", *server, *demand)
    curl = ["curl", "-sS", "--noproxy", "*", "-k", "--tls-max", version, "--cert", site.certificate]
    page = subprocess.check_output(
        [*curl, "--key", site.reference, f"https://127.0.0.1:{site.port}"], env=site.environment
    )
    assert b"Client certificate" in page
    assert site.signatures() == 2


def test_what_it_cannot_do_is_an_error_with_its_cause(lab, site):
    site.request("-x509", "-out", site.certificate)
    key, page, stays = site.reference, lab.root / "index.html", "its private half stays"
    for command, cause in [
        (["dgst", "-md5", "-sign", key, page], "SHA-224 to SHA-512, not"),
        (["pkeyutl", "-inkey", key, "-in", page, "-pkeyopt", "digest:sha256"], "32 bytes, not 5"),
        (["pkey", "-in", key], stays),
        (["ec", "-in", key], stays),
        (["pkcs8", "-topk8", "-nocrypt", "-in", key], stays),
        (["pkcs12", "-export", "-passout", "pass:", "-inkey", key, "-in", site.certificate], stays),
    ]:
        assert cause in site.openssl(*command, status=1).stderr
    site.openssl("pkeyutl", "-derive", "-inkey", key, "-peerkey", site.certificate, status=1)
    key.chmod(0o600)
    sshd = [find_program("sshd"), "-t", "-f", "/dev/null", "-h", key]
    for command in (["ssh-keygen", "-y", "-f", key], sshd):
        done = subprocess.run(command, env=site.environment, capture_output=True, text=True)
        assert done.returncode in (1, 255)
        assert "Give it smmlab-pkcs11.so" in done.stderr


def test_ctl_signs_a_file_and_never_with_a_throwaway_key(lab, site):
    public = load_pem_private_key(lab.key.read_bytes(), None).public_key()
    file, sign = lab.root / "large", [lab.build / "smmlab-ctl", "sign"]
    for words in ([*site.flags, file], [file, *site.flags], [*site.flags, "-"]):
        signature = subprocess.check_output([*sign, *words], input=file.read_bytes())
        public.verify(signature, file.read_bytes(), ec.ECDSA(hashes.SHA256()))
    for words, cause in [
        (["--mode", "process", file], "name one with --key"),
        (site.flags, "FILE is required"),
        ([*site.flags, file, file], "unknown argument"),
        ([*site.flags, lab.root], "Is a directory"),
        ([*site.flags, lab.root / "absent"], "No such file"),
    ]:
        assert cause in lab.refusal("ctl", "sign", *words)


def test_a_reference_that_replaced_its_own_key_is_refused(lab, site):
    lab.key.write_text(lab.ctl("reference", "--mode", "inprocess", "--key", lab.key))
    assert "not another reference" in site.openssl("pkey", "-in", lab.key, status=1).stderr


def test_a_bad_reference_is_named(lab, site):
    def encoded(version, mode, key):
        body = bytes([2, 1, version, 12, len(mode)]) + mode + bytes([12, len(key)]) + key
        der = base64.b64encode(bytes([0x30, len(body)]) + body).decode()
        return f"-----BEGIN SMMLAB KEY-----\n{der}\n-----END SMMLAB KEY-----\n"

    site.reference.write_text(encoded(1, b"process", bytes(lab.socket)))
    site.request()
    for fields, complaint in [
        ((2, b"process", b"/x"), "has version 2"),
        ((1, b"sgx", b""), "unknown mode 'sgx'"),
        ((1, b"process", b""), "needs its path"),
        ((1, b"process", b"/a\0b"), "damaged"),
        ((1, b"process", bytes(lab.status)), "no key daemon"),
    ]:
        site.reference.write_text(encoded(*fields))
        assert complaint in site.request(status=1).stderr
    assert "needs its path" in lab.refusal("ctl", "reference", "--mode", "process")
