import pytest

from tests.security.scan.servers import NAME, identity


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return identity(tmp_path_factory.mktemp("scan") / "ca", "Test CA")


@pytest.fixture(scope="session")
def site(tmp_path_factory, authority):
    names = f"DNS:{NAME},IP:127.0.0.1,IP:::1,IP:192.0.2.7,IP:2001:db8::7"
    return identity(tmp_path_factory.mktemp("scan") / "site", NAME, issuer=authority, names=names)
