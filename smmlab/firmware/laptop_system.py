"""What a prepared laptop has, whether the role puts it there or the image comes with it."""

from smmlab.core.packages import package_list
from smmlab.core.places import ASSETS

OVERLAY = ASSETS / "roles" / "laptop" / "files"
KERNEL_ARGUMENT = "iomem=relaxed"


def laptop_packages() -> list[str]:
    return [*package_list("host"), *package_list("laptop_packages")]
