import subprocess

import pytest

from smmlab.core.commit import COMMIT_VARIABLE, own_commit


def git(folder, *arguments):
    named = ["-c", "user.name=test", "-c", "user.email=test@example.org"]
    return subprocess.check_output(["git", "-C", folder, *named, *arguments], text=True).strip()


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.delenv(COMMIT_VARIABLE, raising=False)
    root = tmp_path / "checkout"
    for name in ("enclave/sign.c", "experiments/bulk.yml", "inventory.ini"):
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("first")
    git(root, "init", "--quiet")
    git(root, "add", ".")
    git(root, "commit", "--quiet", "--message", "First")
    return root


@pytest.mark.parametrize(
    ("written", "suffix"),
    [
        ("enclave/sign.c", "-dirty"),
        ("enclave/new.c", "-dirty"),
        ("experiments/bulk.yml", "-dirty"),
        ("experiments/mine.yml", ""),
        ("inventory.ini", ""),
    ],
)
def test_a_checkout_says_whether_its_sources_were_edited(checkout, written, suffix):
    (checkout / written).write_text("second")
    assert own_commit(checkout) == git(checkout, "rev-parse", "HEAD") + suffix


def test_a_worktree_has_its_own_commit(checkout, tmp_path):
    git(checkout, "worktree", "add", "--quiet", "--detach", tmp_path / "other")
    git(checkout, "commit", "--quiet", "--allow-empty", "--message", "Second")
    assert own_commit(tmp_path / "other") == git(checkout, "rev-parse", "HEAD~")


def test_a_copy_within_another_repository_has_no_commit(checkout, monkeypatch):
    (checkout / "site-packages").mkdir()
    monkeypatch.setenv("GIT_DIR", str(checkout / ".git"))  # as in a git hook
    assert own_commit(checkout / "site-packages") is None


def test_an_exported_tree_is_told_its_commit(tmp_path, monkeypatch):
    monkeypatch.setenv(COMMIT_VARIABLE, "c0ffee")
    assert own_commit(tmp_path) == "c0ffee"


@pytest.mark.parametrize(
    ("origin", "commit"), [('{"vcs_info": {"commit_id": "c0ffee"}}', "c0ffee"), ("{}", None)]
)
def test_an_installed_copy_has_only_the_commit_that_pip_recorded(checkout, origin, commit):
    (checkout / "smmlab-1.0.dist-info").mkdir()
    (checkout / "smmlab-1.0.dist-info/RECORD").write_text("smmlab/__init__.py,,")
    (checkout / "smmlab-1.0.dist-info/direct_url.json").write_text(origin)
    assert own_commit(checkout) == commit
