import pytest

from smmlab.core.places import cache_dir
from smmlab.firmware.libreboot.additions import build_additions
from smmlab.firmware.libreboot.release import pinned_release
from smmlab.firmware.libreboot.sandbox import lbmk_root
from tests.sources import copy_of_the_project


@pytest.fixture(scope="session")
def shared_cache():
    build_additions(32)
    lbmk_root(pinned_release())
    return cache_dir()


@pytest.fixture
def own_cache(shared_cache, tmp_path, monkeypatch):
    """Has no firmware, so each test really builds. Only its owner can enter it."""
    folder = tmp_path / "Ada's cache" / "smmlab"
    folder.mkdir(parents=True, mode=0o700)
    for kind in ("additions", "roots", "sources"):
        (folder / kind).symlink_to(shared_cache / kind)
    monkeypatch.setenv("XDG_CACHE_HOME", str(folder.parent))
    return folder


@pytest.fixture
def pin_product(own_cache, tmp_path, monkeypatch):
    """Makes commands run a copy of smmlab that pins a stand-in, as nothing else can move a pin."""

    def pin(repository, commit):
        copy = copy_of_the_project(tmp_path / "product")
        pins, release = copy / "firmware-builds/libreboot/release.toml", pinned_release()
        text = pins.read_text().replace(release.repository, repository.as_uri())
        pins.write_text(text.replace(release.commit, commit[:10]))
        monkeypatch.setenv("PYTHONPATH", str(copy))

    return pin
