"""The places: read-only assets, the lab directory, the cache and the user's data directory."""

import os
from dataclasses import dataclass
from pathlib import Path

from smmlab.core.inventory_setting import stated_inventories

# Ansible finds the collection on Python's path. A checkout has only links there.
IMPORT_ROOT = Path(__file__).resolve().parents[2]
_COLLECTION = IMPORT_ROOT / "ansible_collections" / "smmlab" / "lab"
ASSETS = _COLLECTION if (_COLLECTION / "enclave").is_dir() else IMPORT_ROOT
# A checkout is a lab too, so its own copies of these files may have been edited.
NEW_LAB = IMPORT_ROOT / "smmlab" / "ansible" / "new_lab"
CONTROLLER = "localhost"
INVENTORY_NAMES = ("inventory.ini", "inventory.yml", "inventory.yaml")


def cache_dir() -> Path:
    """Everything here is keyed by content and safe to delete."""
    return _user_dir("XDG_CACHE_HOME", ".cache")


def data_dir() -> Path:
    """The folder for files that must outlast a lab directory."""
    return _user_dir("XDG_DATA_HOME", ".local/share")


def _user_dir(variable: str, default: str) -> Path:
    configured = Path(os.environ.get(variable, ""))
    return (configured if configured.is_absolute() else Path.home() / default) / "smmlab"


@dataclass(frozen=True)
class Lab:
    """A lab directory: what its user would keep, or carry to another controller."""

    root: Path

    @property
    def name(self) -> str:
        return self.root.name

    @property
    def inventories(self) -> list[Path]:
        """Files, folders and scripts, as Ansible takes them."""
        usual = [self.root / name for name in (*INVENTORY_NAMES, "inventory")]
        stated = stated_inventories(self.root)
        # A user may give the inventory another of its usual names, and leave ansible.cfg as it is.
        if not all(path in usual and not path.exists() for path in stated):
            return stated
        return [next(filter(Path.exists, usual), usual[0])]

    @property
    def inventory(self) -> Path:
        return self.inventories[0]

    @property
    def experiments(self) -> Path:
        return self.root / "experiments"

    @property
    def variants(self) -> Path:
        return self.root / "variants"

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def firmware(self) -> Path:
        return self.root / "firmware-builds" / "out"

    @property
    def backups(self) -> Path:
        return self.root / "backups"

    @property
    def logs(self) -> Path:
        return self.root / "logs"

    @property
    def state(self) -> Path:
        return self.root / "state"

    def host_state(self, host: str) -> Path:
        return self.state / "hosts" / host
