"""Real servers on loopback, and a testbed that points at them."""

import dataclasses
import getpass
import socket
import subprocess
import time
from contextlib import ExitStack

import pytest
import yaml

from smmlab.core.places import Lab
from smmlab.experiment.load import load_experiment
from smmlab.hosts.shell import Session
from smmlab.measure.conditions import RetryLimits
from smmlab.measure.controls import CrashReport
from smmlab.measure.new_run import start_run
from smmlab.measure.runner import measure_host
from smmlab.measure.testbed import HostPaths, LoadHost, Testbed
from smmlab.results.store import run_folder

NGINX_CONF = """
daemon off;
user {user};
worker_processes 2;
pid {folder}/nginx.pid;
events {{}}
http {{
  log_format smmlab
    '$connection $connection_requests $ssl_session_reused $ssl_protocol $status $body_bytes_sent';
  {formats}
  access_log {folder}/access.log smmlab buffer=256k;
  client_body_temp_path {folder}; proxy_temp_path {folder}; fastcgi_temp_path {folder};
  uwsgi_temp_path {folder}; scgi_temp_path {folder};
  server {{
    listen 127.0.0.1:{port} ssl http2 {listen};
    ssl_certificate {folder}/cert.pem;
    ssl_certificate_key {folder}/key.pem;
    ssl_protocols {protocols};
    ssl_session_tickets {tickets};
    keepalive_requests 1000000;
    root {root};
    {extra}
  }}
}}
"""


class NotedControls:
    """This machine is never changed. What is asked for is noted, and a test may act on it."""

    def __init__(self):
        self.boots = [""]
        self.tunings = []

    def boot_with(self, arguments):
        if arguments == self.boots[-1]:
            return None
        self.boots.append(arguments)
        return {"kernel_arguments": arguments}

    def tune(self, mode, wanted):
        self.tunings.append(wanted)
        return False

    def check_for_crash(self, mode):
        return CrashReport()


class Rig:
    """A lab with one host, which is this machine."""

    def __init__(self, folder, stack):
        self.folder = folder
        self.stack = stack
        self.lab = Lab(folder / "lab")
        self.lab.experiments.mkdir(parents=True)
        self.web_root = folder / "www"
        self.web_root.mkdir()
        self.shell = stack.enter_context(Session("here"))
        self.sysfs = folder / "sys"
        self.ports = {}
        self.progress = []
        self.controls = NotedControls()
        self.bin_dir = "/nonexistent"

    def free_port(self):
        with socket.create_server(("127.0.0.1", 0)) as listener:
            return listener.getsockname()[1]

    def start(self, argv, ready):
        process = self.stack.enter_context(subprocess.Popen(argv))
        self.stack.callback(process.terminate)
        deadline = time.monotonic() + 20
        while not ready.exists():
            assert process.poll() is None
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return process

    def runtime_dir(self, mode):
        (self.folder / mode).mkdir(exist_ok=True)
        return self.folder / mode

    def start_nginx(
        self,
        tickets="off",
        protocols="TLSv1.2 TLSv1.3",
        extra="",
        formats="",
        name="nginx",
        listen="",
    ):
        folder = self.runtime_dir(name)
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=t"
        files = ["-keyout", "key.pem", "-out", "cert.pem"]
        subprocess.run([*request.split(), *files], cwd=folder, check=True, capture_output=True)
        self.ports[name] = self.free_port()
        configuration = NGINX_CONF.format(
            user=getpass.getuser(),
            folder=folder,
            port=self.ports[name],
            root=self.web_root,
            tickets=tickets,
            protocols=protocols,
            extra=extra,
            listen=listen,
            formats=formats,
        )
        (folder / "nginx.conf").write_text(configuration)
        argv = ["/usr/sbin/nginx", "-e", folder / "error.log", "-c", folder / "nginx.conf"]
        return self.start(argv, folder / "nginx.pid")

    def testbed(self, load_shell=None, load_host="here", ports=None, **changes):
        folders = {mode: str(self.runtime_dir(mode)) for mode in self.ports}
        load = LoadHost(load_host, load_shell or self.shell, "127.0.0.1", ports or self.ports)
        testbed = Testbed(
            host="here",
            shell=self.shell,
            controls=self.controls,
            load=load,
            inside=load,
            outside=load,
            unavailable={},
            platform="loopback",
            emulated=False,
            provenance={"kernel": "this one"},
            paths=HostPaths(str(self.bin_dir), str(self.web_root), folders, str(self.sysfs)),
        )
        return dataclasses.replace(testbed, **changes)

    def start_run(self, modes=("nginx",), repetitions=1, hosts=("here",), settings=(), **factors):
        content = {
            "tool": "h2load",
            "factors": {"mode": list(modes), "size": 1024, "tls": 1.2, "concurrency": 2, **factors},
            "repetitions": repetitions,
            "baseline": modes[0],
            "settings": {"sample_seconds": 0.03, **dict(settings)},
        }
        self.start_experiment(yaml.safe_dump(content), hosts)

    def start_experiment(self, text, hosts=("here",)):
        (self.lab.experiments / "trial.yml").write_text(text)
        (plan,) = load_experiment("trial", self.lab).full_plans
        self.run_id = start_run(self.lab, plan, hosts, seed=1)
        self.stored = run_folder(self.lab, self.run_id)

    def measure(self, limits=None, **changes):
        testbed, say = self.testbed(**changes), self.progress.append
        return measure_host(self.lab, self.run_id, testbed, say, limits or RetryLimits())

    def samples(self):
        return list(self.stored.read_samples())


@pytest.fixture
def rig(tmp_path_factory):
    # A short path, as a socket's address holds only 108 bytes.
    with ExitStack() as stack:
        yield Rig(tmp_path_factory.mktemp("rig"), stack)
