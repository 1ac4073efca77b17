"""smmlab as pip installs it, far from any checkout."""

import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from smmlab.core.places import ASSETS
from smmlab.hosts.vm import qemu
from tests.labs import DrivenLab
from tests.web.browser import browser_page, press, serving

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1800)]


def contents(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("kind", ["wheel", "git"])
def test_an_installed_smmlab_runs_a_lab_that_can_move(kind, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    venv, source = tmp_path / "a venv", f"git+file://{ASSETS}"
    subprocess.run(["/usr/bin/python3", "-m", "venv", venv], check=True)
    if kind == "wheel":
        build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
        subprocess.run(build, cwd=ASSETS, check=True)
        (source,) = tmp_path.glob("*.whl")
    subprocess.run([venv / "bin/python", "-m", "pip", "install", "-q", source], check=True)
    (package,) = venv.glob("lib/*/site-packages/smmlab")
    installed = contents(package)

    class InstalledLab(DrivenLab):
        def command(self, *arguments):
            return [venv / "bin/smmlab", "-C", self.root, *arguments]

    old, new = (InstalledLab(tmp_path / name / "my lab") for name in ("old", "new"))
    subprocess.run([venv / "bin/smmlab", "init", old.root], check=True, cwd="/")
    old.inventory.write_text("[vm]\nvm1 server_modes=nginx,smm\n")
    try:
        old.run("doctor")
        old.run("up", cwd="/")
        with serving(old) as address, browser_page() as page:
            page.goto(address)
            expect(page.get_by_role("heading", name="vm1 (emulated) up")).to_be_visible()
            expect(page.locator(".tabs")).to_have_css("border-bottom-style", "solid")
            expect(page.locator(".tabs")).to_have_css("display", "flex")  # from the report's style
            press(page, "link", "Results")
            expect(page.locator(".charts svg").first).to_be_visible()
        old.run("down")
        # As an archive that knows no modes would carry it.
        new.root.parent.mkdir()
        subprocess.run(["cp", "-r", "--no-preserve=mode", old.root, new.root], check=True)
        samples, authority = old.samples(), (old.state / "ca/ca.crt").read_bytes()
        shutil.rmtree(old.root)
        assert "writing" not in new.run("up", "--no-run").stdout
        assert (new.state / "ca/ca.crt").read_bytes() == authority
        assert b"smmlab" in new.fetch(new.urls()["smm"])
        assert new.samples() == samples != []
        assert "vm1" in new.run("restore", "--list").stdout
        new.run("attest")
    finally:
        for lab in (old, new):
            qemu.stop(lab, "vm1")
    assert contents(package) == installed
