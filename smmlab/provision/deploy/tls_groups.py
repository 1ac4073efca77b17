"""The key exchange groups that nginx is given: those that our server offers by default."""

from smmlab.core.modes import CONFIG_DIR

NGINX_GROUPS_FILE = f"{CONFIG_DIR}/nginx-groups.conf"
_CLASSIC = "X25519:P-256:P-384"


def nginx_groups(release: str) -> str:
    """Debian 12's OpenSSL 3.0 has no ML-KEM, and no way to name a group as optional."""
    groups = _CLASSIC if release == "bookworm" else f"X25519MLKEM768/{_CLASSIC}"
    return f"ssl_ecdh_curve {groups};\n"
