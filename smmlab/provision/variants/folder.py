"""Reading a folder under variants/ into the record that a run keeps."""

import hashlib
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator

from smmlab.core.errors import UsageError, unknown
from smmlab.core.places import ASSETS, Lab
from smmlab.core.yaml_document import Document
from smmlab.firmware.commits import find_ref
from smmlab.firmware.flavours import all_flavours
from smmlab.firmware.source_tree import SOURCE_FOLDERS
from smmlab.provision.variants.patches import diff_of_edits
from smmlab.results.records import COREBOOT_PATCHES, DEFAULT_VARIANT, Patch, Variant

SETTINGS = "variant.yml"
SOURCE = "source"
UNEDITED = "unedited.tar.gz"
_MAX_PATCH_BYTES = 1 << 20
_PASSED_OVER = ("README*", "*.md", ".*", "*~")
_TRUTH = {"true": "y", "yes": "y", "on": "y", "false": "n", "no": "n", "off": "n"}
_OPTION = re.compile(r'(?:CONFIG_)?([A-Z0-9_]+) *= *(?:"([\w ./,:+-]*)"|([\w ./,:+-]+))', re.ASCII)


def _option_lines(given: object) -> list[str]:
    if isinstance(given, dict):
        given = [f"{name}={value}" for name, value in given.items()]
    lines = [_option_line(str(text)) for text in (given if isinstance(given, list) else [given])]
    if len({line.partition("=")[0] for line in lines}) < len(lines):
        raise ValueError("an option is given twice")
    return lines


def _option_line(text: str) -> str:
    if not (found := _OPTION.fullmatch(text)):
        raise ValueError(f"cannot read {text[:60]!r}; write options such as CONFIG_DEBUG_SMI=y")
    name, quoted, bare = found.groups(default="")
    value = _TRUTH.get(bare.lower(), bare)
    if re.fullmatch(r"[yn]|-?[0-9]+|0x[0-9a-f]+", value.lower()):
        return f"CONFIG_{name}={value.lower()}"
    return f'CONFIG_{name}="{quoted or bare}"'


class _Settings(BaseModel):
    ref: str | None = None
    repository: str | None = None
    word_bits: Literal["32", "64"] | None = None
    flavour: str | None = None
    coreboot_options: Annotated[list[str], BeforeValidator(_option_lines)] = []


def variant_folders(lab: Lab) -> dict[str, Path]:
    """The lab's own take the place of the shipped examples."""
    places = (ASSETS / "examples" / "variants", lab.variants)
    return {path.name: path for place in places for path in sorted(place.glob("[!.]*/"))}


def load_variant(lab: Lab, name: str) -> Variant:
    folders = variant_folders(lab)
    if name not in folders:
        raise UsageError(
            f"{unknown('variant', name, [DEFAULT_VARIANT, *folders])}\n"
            f"A variant is a folder in {lab.variants}, which `smmlab variant new {name}` makes"
        )
    return read_variant(lab, folders[name])


def read_variant(lab: Lab, folder: Path) -> Variant:
    _refuse_unread_files(folder)
    settings = _read_settings(folder / SETTINGS)
    try:
        commit = find_ref(lab, settings.ref, settings.repository)[1] if settings.ref else None
    except UsageError as error:
        raise UsageError(f"{folder / SETTINGS}: {error}") from None
    patches = list(_patches(folder))
    if sum(len(patch.text or "") for patch in patches) > _MAX_PATCH_BYTES:
        raise _too_large(folder)
    return Variant(
        commit=commit,
        repository=settings.repository,
        word_bits=int(settings.word_bits) if settings.word_bits else None,
        flavour=settings.flavour,
        coreboot_options=settings.coreboot_options,
        patches=patches,
    )


def _refuse_unread_files(folder: Path) -> None:
    """A change that is not built would be measured as making no difference."""
    own = (SETTINGS, SOURCE, UNEDITED, COREBOOT_PATCHES)
    others = [path for path in folder.iterdir() if path.name not in own]
    for path in sorted(folder.glob(f"{SOURCE}/*")):
        if path.name not in SOURCE_FOLDERS and not any(map(path.match, _PASSED_OVER)):
            raise UsageError(
                f"{path} would not be built. {SOURCE}/ holds {', '.join(SOURCE_FOLDERS)}"
            )
    for path in sorted([*others, *folder.glob(f"{COREBOOT_PATCHES}/*")]):
        if not any(map(path.match, ("*.patch", *_PASSED_OVER))):
            raise UsageError(
                f"{path} would not be built. A variant holds {SETTINGS}, {SOURCE}/, *.patch, "
                f"{COREBOOT_PATCHES}/*.patch and a README"
            )


def _read_settings(path: Path) -> _Settings:
    if not path.exists():
        return _Settings()
    document = Document(path, example="word_bits: 32", may_be_empty=True)
    settings = document.validated(_Settings, document.content)
    if settings.flavour and settings.flavour not in all_flavours():
        raise document.error(("flavour",), unknown("flavour", settings.flavour, all_flavours()))
    if settings.repository and not settings.ref:
        raise document.error(("repository",), "it needs a ref beside it")
    return settings


def _patches(folder: Path) -> Iterator[Patch]:
    yield from _patch_files(folder, "")
    if (folder / SOURCE).exists():
        if not (folder / UNEDITED).is_file():
            raise UsageError(
                f"{folder} lacks {UNEDITED}, by which the edits in {SOURCE}/ are found. Move "
                f"{SOURCE}/ away, run `smmlab variant new {folder.name}`, and copy your edits back"
            )
        if absent := [name for name in SOURCE_FOLDERS if not (folder / SOURCE / name).is_dir()]:
            raise UsageError(f"{folder / SOURCE} lacks {absent[0]}/, which is in {UNEDITED}")
        if edits := diff_of_edits(folder / UNEDITED, folder / SOURCE):
            yield _patch(f"{SOURCE}/", edits)
    yield from _patch_files(folder, f"{COREBOOT_PATCHES}/")


def _patch_files(folder: Path, prefix: str) -> Iterator[Patch]:
    for path in sorted(folder.glob(f"{prefix}[!.]*.patch")):
        if path.stat().st_size > _MAX_PATCH_BYTES:
            raise _too_large(folder)
        try:
            text = path.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise UsageError(
                f"{path} is not UTF-8 text. Write it with `git diff --output`"
            ) from None
        yield _patch(prefix + path.name, text.removesuffix("\n") + "\n")


def _patch(name: str, text: str) -> Patch:
    return Patch(name=name, sha256=hashlib.sha256(text.encode()).hexdigest(), text=text)


def _too_large(folder: Path) -> UsageError:
    return UsageError(
        f"the patches and edits of {folder} are over the limit of {_MAX_PATCH_BYTES >> 20} MiB. "
        "Commit a larger change, and name it as `ref`"
    )
