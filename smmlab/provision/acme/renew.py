"""Keeping a host's ACME certificate current, and its users reloaded."""

import hashlib
from datetime import UTC, datetime
from functools import partial

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric.types import CertificatePublicKeyTypes

from smmlab.core.errors import HostLostError, LabError, UsageError
from smmlab.core.files import HostFile
from smmlab.core.modes import CONFIG_DIR, all_modes
from smmlab.hosts.deployed import read_deployment
from smmlab.hosts.host import Host
from smmlab.hosts.sync import differing, write_files
from smmlab.provision.acme.challenge import answer_challenges
from smmlab.provision.acme.settings import AcmeSettings
from smmlab.provision.deploy.authority import proven_key
from smmlab.provision.deploy.certificates import require_key_of_enclave
from smmlab.provision.deploy.references import reference_file

CERTIFICATE = f"{CONFIG_DIR}/acme.crt"
_RELOADED = f"{CONFIG_DIR}/acme.reloaded"
_MODE = "smm"
# A unit that is down may have failed on the old certificate, after the key had changed.
_RELOAD = """
for unit; do
  if [ "$(systemctl show --property=LoadState --value -- "$unit")" = not-found ]; then
    echo "there is no unit $unit" >&2; exit 1
  elif systemctl --quiet is-active -- "$unit" || systemctl --quiet is-failed -- "$unit"; then
    systemctl reload-or-restart -- "$unit" && echo "$unit" || exit
  fi
done
"""
_RENEW_WITH_LEFT, _FAIL_WITH_LEFT = 1 / 3, 1 / 6  # of a certificate's life


def why_due(host: Host, settings: AcmeSettings) -> str | None:
    """Why `renew` would order a certificate, if it would."""
    return _why_due(_installed(host), settings, proven_key(_request(host, settings)))


def renew(host: Host, settings: AcmeSettings) -> list[str]:
    """Returns what it did. Until a new certificate is whole on the host, the old one stays."""
    request, chain, done = _request(host, settings), _installed(host), []
    key = proven_key(request)
    if reason := _why_due(chain, settings, key):
        try:
            chain = _order(host, settings, request)
        except (HostLostError, UsageError):
            raise
        except LabError as error:
            failure = f"it got no certificate by ACME: {error}"
            failure += f"\nIts old certificate stays, but {reason}" if chain else ""
            if _why_due(chain, settings, key, _FAIL_WITH_LEFT):
                raise LabError(failure) from None
            host.say(failure)  # a server's outage need not cost a night's measurements
        else:
            write_files(host.shell, [HostFile(f"{CERTIFICATE}.new", chain)])
            host.shell.run(["mv", "--force", f"{CERTIFICATE}.new", CERTIFICATE]).check()
            done.append(f"got {CERTIFICATE}, as {reason}")
    return done + _reload(host, chain, settings.acme_reload)


def expiry(host: Host) -> datetime | None:
    leaf = _leaf(_installed(host))
    return leaf.not_valid_after_utc if leaf else None


def _reload(host: Host, chain: bytes, units: list[str]) -> list[str]:
    """With a stamp of its own, so that the next command finishes one that ended before this."""
    stamp = [HostFile(_RELOADED, " ".join([hashlib.sha256(chain).hexdigest(), *units]).encode())]
    if not differing(host.shell, stamp):
        return []
    ran = host.shell.run(["sh", "-c", _RELOAD, "sh", *units], timeout=180)
    reloaded = ran.check("a unit of acme_reload does not take the certificate").stdout.split()
    write_files(host.shell, stamp)
    return [f"reloaded {', '.join(reloaded)}"] if reloaded else []


def _installed(host: Host) -> bytes:
    return host.shell.run(["cat", CERTIFICATE]).output


def _heading(settings: AcmeSettings) -> bytes:
    """PEM's readers skip it."""
    return f"From {settings.acme_directory}\n".encode()


def _leaf(chain: bytes) -> x509.Certificate | None:
    try:
        return x509.load_pem_x509_certificates(chain)[0]
    except ValueError:
        return None


def _why_due(
    chain: bytes,
    settings: AcmeSettings,
    key: CertificatePublicKeyTypes,
    left: float = _RENEW_WITH_LEFT,
) -> str | None:
    leaf = _leaf(chain)
    if leaf is None:
        return "it had none"
    if leaf.public_key() != key:
        return "the key has changed"
    if not _has_names(leaf.extensions, settings):
        return "acme_names has changed"
    if not chain.startswith(_heading(settings)):
        return "acme_directory has changed"
    start, end = leaf.not_valid_before_utc, leaf.not_valid_after_utc
    if datetime.now(UTC) > end - (end - start) * left:
        return f"it was due for renewal, and is valid until {end:%Y-%m-%d %H:%M} UTC"
    return None


def _has_names(extensions: x509.Extensions, settings: AcmeSettings) -> bool:
    listed = [e.value for e in extensions if isinstance(e.value, x509.SubjectAlternativeName)]
    return len(listed) == 1 and set(listed[0]) == set(settings.names)


def _request(host: Host, settings: AcmeSettings) -> bytes:
    """Signed in SMM."""
    deployment = read_deployment(host)
    if _MODE not in deployment.mode_names:
        raise UsageError(
            f"{host.name} has an acme_directory, but only the key of mode {_MODE} gets such a "
            f"certificate, and {deployment.unavailable.get(_MODE, 'that is not deployed')}"
        )
    names = ",".join(
        f"{'IP' if isinstance(name, x509.IPAddress) else 'DNS'}:{name.value}"
        for name in settings.names
    )
    openssl = ["env", f"OPENSSL_CONF={CONFIG_DIR}/openssl.cnf", "openssl", "req", "-new"]
    flags = ["-key", reference_file(all_modes()[_MODE]), "-subj", "/"]
    made = host.shell.run([*openssl, *flags, "-addext", f"subjectAltName={names}"], timeout=180)
    return made.check("the key in SMM signs no certificate request").output


def _order(host: Host, settings: AcmeSettings, request: bytes) -> bytes:
    from smmlab.provision.acme.order import order_certificate  # its libraries are slow to load

    parsed = x509.load_pem_x509_csr(request)
    if len(parsed.subject) or not _has_names(parsed.extensions, settings):
        raise LabError("the host's request has other names than acme_names")
    require_key_of_enclave(host, request)
    answer = partial(answer_challenges, host, settings.acme_http_port)
    chain = _heading(settings) + order_certificate(host.lab, settings, request, answer)
    if _why_due(chain, settings, parsed.public_key()):
        raise LabError("the server's certificate is for another key or other names, or is too old")
    return chain
