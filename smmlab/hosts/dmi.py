"""What a machine calls itself in its DMI tables."""

import re
from dataclasses import dataclass

_LONGEST = 60
# What firmware says where its maker has filled nothing in.
_PLACEHOLDER = re.compile(
    r"(to be filled|default string|\$\(default|type\d ?-).*"
    r"|(system|base ?board|lenovo) (manufacturer?|product( name)?|name|version)"
    r"|not (applicable|available|defined|specified)|n/?a|none|unknown|undefined|invalid|empty"
    r"|o\.?e\.?m\.?|all series|super server|[\W_x]*|0?123456789?0?|0+",
    re.IGNORECASE,
)
_HYPERVISOR = re.compile(
    r"\b(qemu|kvm|bochs|vmware|virtualbox|xen|parallels|bhyve|virtual machine)\b", re.IGNORECASE
)
_THINKPAD_MAKERS = ("lenovo", "ibm")


@dataclass(frozen=True)
class Dmi:
    """Each field is the kernel's file of that name. Results show them, so add no serial number."""

    sys_vendor: str = ""
    product_name: str = ""
    product_version: str = ""
    board_vendor: str = ""
    board_name: str = ""

    @property
    def model(self) -> str:
        """The maker and the model, or else those of its board. Empty if it names neither."""
        vendor, product = _stated(self.sys_vendor), _stated(self.product_name)
        product = self._lenovo_model or product
        if not product:
            vendor, product = _stated(self.board_vendor) or vendor, _stated(self.board_name)
        names_its_maker = vendor and product.lower().startswith(vendor.lower())
        if not product or names_its_maker:
            return product
        return f"{vendor} {product}".strip()

    @property
    def names_a_hypervisor(self) -> bool:
        return bool(_HYPERVISOR.search(f"{self.sys_vendor} {self.product_name}"))

    def rules_out(self, thinkpad: str) -> bool:
        """Whether it is surely not that model. Not every firmware of a ThinkPad names the model."""
        if thinkpad.lower() in f"{self.product_name} {self.product_version}".lower():
            return False
        if self.sys_vendor.lower() in _THINKPAD_MAKERS:
            return bool(self._lenovo_model) or "think" in self.product_name.lower()
        return bool(self.model)

    @property
    def _lenovo_model(self) -> str:
        """Lenovo's PCs have a type number as their name, and their model as their version."""
        version = _stated(self.product_version)
        is_model = self.sys_vendor.lower() in _THINKPAD_MAKERS and re.match(r"[A-Z][a-z]+", version)
        return version if is_model else ""


def _stated(text: str) -> str:
    """A slash would split the platform's name."""
    if _PLACEHOLDER.fullmatch(text):
        return ""
    return " ".join(re.sub(r"[^ -~]|/", " ", text).split())[:_LONGEST]
