"""Making a set of files on a host match, in a few commands however many there are."""

import gzip
from collections.abc import Sequence

from smmlab.core.files import HostFile, tar_archive
from smmlab.hosts.probe import read_files, regular_file_state
from smmlab.hosts.shell import Shell


def differing(shell: Shell, files: Sequence[HostFile]) -> list[HostFile]:
    found = {path: each.state for path, each in read_files(shell, [f.path for f in files]).items()}
    return [f for f in files if found.get(f.path) != regular_file_state(f.content, f.mode)]


def sync_files(shell: Shell, files: Sequence[HostFile]) -> list[str]:
    """Write the files that differ, owned by root, and return their paths."""
    return write_files(shell, differing(shell, files))


def write_files(shell: Shell, changed: Sequence[HostFile]) -> list[str]:
    if not changed:
        return []
    # tar unlinks a file before it writes, so a running program can be replaced.
    unpack = ["tar", "--extract", "--gzip", "--touch", "--directory=/"]
    shell.run(unpack, stdin=gzip.compress(tar_archive(changed)), timeout=300).check()
    paths = [file.path for file in changed]
    shell.run(["sync", "--", *paths]).check()
    return paths
