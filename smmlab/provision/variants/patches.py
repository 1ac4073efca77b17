"""Making and applying patches to smmlab's C sources, with git."""

import tempfile
from pathlib import Path, PurePath

from smmlab.core.errors import LabError, UsageError
from smmlab.core.process import run_git, run_program
from smmlab.firmware.source_tree import SOURCE_FOLDERS, copy_sources

# A real commit's diff has these too, and no build reads them.
_NOT_BUILT = ("docs/*", "tests/*", "*/tests/*", "*.md", "*/.*", ".*")

# The running smmlab reads its own.
_NOT_VARIED = ("instruments/counter/*", "*/board.yml", "*/flavour.yml", "*/mode.yml")


def diff_of_edits(unedited: Path, edited: Path) -> str:
    """`unedited` is an archive, so that a later smmlab's own changes are not undone."""
    with tempfile.TemporaryDirectory(prefix="smmlab-variant-") as scratch:
        old, new, repository = (Path(scratch, name) for name in ("old", "new", "git"))
        old.mkdir()
        run_program(["tar", "--extract", "--file", unedited], cwd=old)
        copy_sources(edited, new)
        run_git(["init", "--bare", repository], cwd=old)
        trees = []
        for folder in (old, new):
            place = [f"--git-dir={repository}", "--work-tree=."]
            run_git([*place, "add", "--all", "--force"], cwd=folder)
            trees.append(run_git([*place, "write-tree"], cwd=folder).strip())
        return run_git(["diff", "--binary", "--no-renames", *trees], cwd=repository)


def apply_patch(tree: Path, title: str, text: str) -> None:
    apply = ["apply", "--whitespace=nowarn", *(f"--exclude={each}" for each in _NOT_BUILT)]
    try:
        listing = run_git([*apply, "--numstat", "-z"], cwd=tree, stdin=text)
        paths = [line.rpartition("\t")[2] for line in listing.split("\0") if line]
        if outside := [path for path in paths if path.partition("/")[0] not in SOURCE_FOLDERS]:
            raise UsageError(
                f"it changes {outside[0]}, and a variant can change only "
                f"{', '.join(SOURCE_FOLDERS)}. Make it with `git diff` at the top of smmlab's "
                "tree. A patch to coreboot belongs in the variant's folder coreboot"
            )
        if fixed := [path for path in paths if any(map(PurePath(path).match, _NOT_VARIED))]:
            raise UsageError(
                f"it changes {fixed[0]}. Every variant has the instruction counter, boards, "
                "flavours and modes that the running smmlab defines"
            )
        run_git(apply, cwd=tree, stdin=text)
    except LabError as error:
        raise UsageError(f"{title} does not apply: {error}") from None
    # It would bring the controller's own files into the tree.
    if link := next(filter(Path.is_symlink, tree.rglob("*")), None):
        raise UsageError(f"{title} makes {link.relative_to(tree)} a link, which is not allowed")
