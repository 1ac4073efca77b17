import subprocess

import pytest

from smmlab.core.places import Lab
from smmlab.hosts.keys import host_key, login_key
from smmlab.provision.deploy.authority import Authority


@pytest.mark.parametrize("make_key", [login_key, Authority, lambda lab: host_key(lab, "vm1")])
def test_git_adds_no_key_in_a_project_with_its_own_gitignore(tmp_path, make_key):
    (tmp_path / ".gitignore").write_text("*.retry\n")
    make_key(Lab(tmp_path))
    for words in (["init"], ["add", "."], ["ls-files"]):
        listed = subprocess.run(["git", *words], cwd=tmp_path, capture_output=True, check=True)
    assert listed.stdout.split() == [b".gitignore"]
    assert Lab(tmp_path).state.stat().st_mode & 0o077 == 0
