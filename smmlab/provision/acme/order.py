"""One order, through Certbot's ACME library."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from datetime import datetime, timedelta

import requests
from acme import challenges, client, errors, messages
from cryptography.hazmat.primitives.asymmetric import ec
from josepy.errors import Error as JoseError
from josepy.jwa import ES256
from josepy.jwk import JWKEC

from smmlab import __version__
from smmlab.core.errors import LabError
from smmlab.core.files import locked, write_atomically
from smmlab.core.places import Lab
from smmlab.core.stored_files import read_stored
from smmlab.provision.acme.settings import AcmeSettings
from smmlab.provision.deploy.authority import parse_private_key, private_key_pem

Answer = Callable[[Mapping[str, str]], AbstractContextManager[None]]
_ORDER_TIME = timedelta(minutes=3)
_REQUEST_SECONDS = 30
_ATTEMPTS = 3


def order_certificate(lab: Lab, settings: AcmeSettings, request: bytes, answer: Answer) -> bytes:
    """Returns the chain. `answer` serves each text at its path meanwhile."""
    try:
        for _ in range(_ATTEMPTS - 1):
            try:
                return _order(lab, settings, request, answer)
            except messages.Error as error:
                if error.code != "badNonce":  # of which the library forgives only one in a row
                    raise
        return _order(lab, settings, request, answer)
    except (errors.Error, requests.RequestException, JoseError, ValueError) as error:
        raise LabError(f"{settings.acme_directory} {_describe(error)}") from None


def _describe(error: Exception) -> str:
    if isinstance(error, errors.ValidationError):
        failed = [each for authz in error.failed_authzrs for each in authz.body.challenges]
        return "refused the challenge: " + "; ".join(f"{e.error.detail}" for e in failed if e.error)
    if isinstance(error, errors.IssuanceError):
        error = error.error
    if isinstance(error, messages.Error):
        return f"refused the order: {error.detail or error}"
    if isinstance(error, errors.TimeoutError):
        return f"did not finish the order in {_ORDER_TIME.seconds} s"
    if isinstance(error, requests.exceptions.SSLError):
        return f"is not trusted, so check acme_ca_file: {error}"
    return f"does not answer as an ACME server: {error}"


def _order(lab: Lab, settings: AcmeSettings, request: bytes, answer: Answer) -> bytes:
    server = _log_in(lab, settings)
    order = server.new_order(request)
    pending = [each.body for each in order.authorizations]
    asked = [_http_challenge(each) for each in pending if each.status != messages.STATUS_VALID]
    with answer({each.chall.path: each.chall.validation(server.net.key) for each in asked}):
        for each in asked:
            server.answer_challenge(each, each.chall.response(server.net.key))
        deadline = datetime.now() + _ORDER_TIME  # noqa: DTZ005 - as the library takes it
        return str(server.poll_and_finalize(order, deadline).fullchain_pem).encode()


def _http_challenge(authorization: messages.Authorization) -> messages.ChallengeBody:
    for each in authorization.challenges:
        if isinstance(each.chall, challenges.HTTP01):
            return each
    raise LabError(f"the ACME server offers no HTTP challenge for {authorization.identifier.value}")


def _log_in(lab: Lab, settings: AcmeSettings) -> client.ClientV2:
    trusted = str(lab.root / settings.acme_ca_file) if settings.acme_ca_file else True
    network = client.ClientNetwork(
        JWKEC(key=_account_key(lab, settings.acme_directory)),
        alg=ES256,
        verify_ssl=trusted,  # type: ignore[arg-type] # it is passed on to requests
        user_agent=f"smmlab/{__version__}",
        timeout=_REQUEST_SECONDS,
    )
    server = client.ClientV2(
        client.ClientV2.get_directory(settings.acme_directory, network), network
    )
    account = messages.NewRegistration.from_data(
        email=settings.acme_contact, terms_of_service_agreed=True
    )
    try:
        server.new_account(account)
    except errors.ConflictError as existing:
        known = messages.RegistrationResource(uri=existing.location, body=messages.Registration())
        known = server.query_registration(known)
        if known.body.contact != account.contact:
            server.update_registration(known, messages.Registration(contact=account.contact))
    return server


def _account_key(lab: Lab, directory: str) -> ec.EllipticCurvePrivateKey:
    """It never leaves the controller, so a host cannot order for itself under this account."""
    path = lab.state / "acme" / f"{hashlib.sha256(directory.encode()).hexdigest()[:16]}.key"
    with locked(path.with_name(".lock")):
        key = read_stored(path, parse_private_key, "Put it back, or delete it for a new account")
        if key is None:
            key = ec.generate_private_key(ec.SECP256R1())
            write_atomically(path, private_key_pem(key), mode=0o600)
    return key
