"""nginx as a reverse proxy in front of every mode's server, for the length of a run."""

from smmlab.core.errors import NotAvailableError
from smmlab.core.files import HostFile
from smmlab.core.modes import PROXY_PORT, all_modes
from smmlab.hosts import deployed
from smmlab.hosts.host import Host
from smmlab.hosts.obstacles import listening_ports, port_in_use
from smmlab.hosts.sync import sync_files
from smmlab.measure.controls import ProxyTls, Tuning
from smmlab.measure.server_counters import NGINX_LOG_FORMAT
from smmlab.measure.tuning import nginx_directives

_NAME = deployed.PROXY_UNIT.removesuffix(".service")
_RUNTIME = f"/run/{_NAME}"
_FILES = f"{deployed.TUNING_DIR}/proxy"
_CONFIGURATION = """\
user www-data;
worker_processes 1;
pid {runtime}/nginx.pid;
error_log syslog:server=unix:/dev/log warn;
events {{ worker_connections 4096; }}
http {{
{temporary}
log_format smmlab '{log_format}';
access_log {runtime}/access.log smmlab buffer=1m;
keepalive_requests 1000000;
ssl_session_tickets off;
server {{
listen {port} ssl http2;
ssl_certificate {files}.crt;
ssl_certificate_key {files}.key;
ssl_protocols TLSv{hop.tls};
ssl_prefer_server_ciphers on;
{front}
proxy_max_temp_file_size 0;
proxy_ssl_protocols TLSv{hop.tls};
proxy_ssl_conf_command {suites} {hop.cipher};
proxy_ssl_conf_command Groups {groups};
proxy_ssl_session_reuse {reuse};
{locations}
}}
}}
"""


def start_proxy(host: Host, hop: ProxyTls) -> None:
    """It has a throwaway key of its own: what is measured is the key behind it."""
    sync_files(host.shell, [HostFile(f"{_FILES}.conf", _configuration(hop).encode())])
    certify = ["openssl", "req", "-x509", "-subj", "/CN=proxy", "-key", f"{_FILES}.key"]
    unit = ["systemd-run", "--collect", f"--unit={_NAME}", "--service-type=forking"]
    unit += [
        f"-pRuntimeDirectory={_NAME}",
        f"-pPIDFile={_RUNTIME}/nginx.pid",
        "-pLimitNOFILE=65536",
    ]
    host.shell.run(["systemctl", "stop", deployed.PROXY_UNIT])
    if PROXY_PORT in listening_ports(host.shell):
        raise NotAvailableError(port_in_use(PROXY_PORT))
    host.shell.run([deployed.CTL, "keygen", f"{_FILES}.key"]).check()
    host.shell.run([*certify, "-out", f"{_FILES}.crt"]).check()
    host.shell.run([*unit, "/usr/sbin/nginx", "-e", "stderr", "-c", f"{_FILES}.conf"]).check()


def _configuration(hop: ProxyTls) -> str:
    old = hop.tls == "1.2"
    front = Tuning(
        hop.cipher if old else None, None if old else hop.cipher, hop.groups, hop.resumption
    )
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    return _CONFIGURATION.format(
        runtime=_RUNTIME,
        files=_FILES,
        port=PROXY_PORT,
        hop=hop,
        log_format=NGINX_LOG_FORMAT,
        temporary="\n".join(f"{kind}_temp_path {_RUNTIME}/{kind};" for kind in kinds),
        front=nginx_directives(front),
        suites="CipherString" if old else "Ciphersuites",
        groups=":".join(hop.groups),
        reuse="on" if hop.resumption else "off",
        locations="\n".join(
            f"location /{mode.name}/ {{ proxy_pass https://127.0.0.1:{mode.port}/; }}"
            for mode in all_modes().values()
        ),
    )
