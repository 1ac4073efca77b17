"""Labs driven through the command line, as a user drives them."""

import csv
import io
import json
import ssl
import subprocess
import sys
import urllib.request
from contextlib import contextmanager

from smmlab.core.places import Lab
from smmlab.hosts.vm import qemu
from smmlab.hosts.vm.network import ssh_config
from smmlab.provision.deploy.authority import authority_certificate

# Tests that were started in the background would otherwise pass on a deafness to Ctrl-C.
SMMLAB = ["env", "--default-signal=INT", sys.executable, "-P", "-m", "smmlab"]


class DrivenLab(Lab):
    def command(self, *arguments):
        return [*SMMLAB, "-C", str(self.root), *map(str, arguments)]

    def run(self, *arguments, status=0, **options):
        done = subprocess.run(
            self.command(*arguments),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            **options,
        )
        assert done.returncode == status, done.stdout + done.stderr
        assert "Traceback" not in done.stderr
        return done

    def status(self, host="vm1"):
        (found,) = json.loads(self.run("status", "--json", "--limit", host).stdout)
        return found

    def samples(self, *runs):
        return list(csv.DictReader(io.StringIO(self.run("export", *runs).stdout)))

    def ssh(self, command, host="vm1", check=True):
        argv = ["ssh", "-F", str(ssh_config(self, host)), "-oBatchMode=yes", host, command]
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert not check or done.returncode == 0, done.stderr
        return done

    def ask(self, command, host="vm1"):
        return json.loads(self.ssh(f"/opt/smmlab/bin/smmlab-ctl {command}", host).stdout)

    def urls(self, host="vm1"):
        return {mode["mode"]: mode["url"] for mode in self.status(host)["modes"]}

    def fetch(self, url, version=ssl.TLSVersion.TLSv1_3):
        context = ssl.create_default_context(cafile=authority_certificate(self))
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        context.minimum_version = context.maximum_version = version
        handlers = urllib.request.ProxyHandler({}), urllib.request.HTTPSHandler(context=context)
        with urllib.request.build_opener(*handlers).open(url, timeout=30) as response:
            return response.read()


@contextmanager
def new_lab(folder, inventory=None):
    subprocess.run([*SMMLAB, "init", str(folder)], check=True, capture_output=True)
    lab = DrivenLab(folder)
    if inventory is not None:
        lab.inventory.write_text(inventory)
    try:
        yield lab
    finally:
        for host in (lab.state / "hosts").glob("*"):
            qemu.stop(lab, host.name)
            (host / "disk.img").unlink(missing_ok=True)
