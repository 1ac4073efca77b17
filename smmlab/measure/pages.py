"""The pages of each size that the servers hand out."""

from collections.abc import Iterable

from smmlab.measure.testbed import Testbed

_MAKE_PAGES = """
set -e
cd "$1"
shift
for size; do
  page="$size.bin"
  if [ ! -f "$page" ] || [ "$(stat -c '%s %a' "$page")" != "$size 644" ]; then
    scratch=$(mktemp .page.XXXXXX)
    head -c "$size" /dev/urandom > "$scratch" || { rm -f "$scratch"; exit 1; }
    chmod 644 "$scratch"
    sync "$scratch"
    mv -f "$scratch" "$page"
  fi
done
"""


def page_path(size: int) -> str:
    return f"/{size}.bin"


def make_pages(testbed: Testbed, sizes: Iterable[int]) -> None:
    """They are synced, so that no write-back falls inside a sample."""
    if not (wanted := sorted(set(sizes))):
        return
    root = testbed.paths.web_root
    argv = ["sh", "-c", _MAKE_PAGES, "sh", root, *map(str, wanted)]
    testbed.shell.run(argv, timeout=600).check(f"cannot make the pages in {root} on {testbed.host}")
