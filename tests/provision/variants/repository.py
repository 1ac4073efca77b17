"""A git repository of the C sources, whose commits a test chooses."""

import subprocess

from smmlab.core.places import ASSETS
from smmlab.firmware.source_tree import SOURCE_FOLDERS, copy_sources


class Repository:
    def __init__(self, path, *, real=False):
        self.path = path
        if real:
            copy_sources(ASSETS, path)
        for folder in () if real else SOURCE_FOLDERS:
            (path / folder).mkdir(parents=True)
            (path / folder / "Makefile").write_text("all:\n")
        self.git("init", "--quiet")
        self.first = self.commit("First")

    def git(self, *arguments):
        who = ["-c", "user.name=Test", "-c", "user.email=test@localhost"]
        return subprocess.check_output(["git", *who, *arguments], cwd=self.path, text=True)

    def commit(self, title, files=()):
        for name, text in dict(files).items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--message", title)
        return self.git("rev-parse", "HEAD").strip()
