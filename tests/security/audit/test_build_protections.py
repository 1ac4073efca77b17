import pytest

from smmlab.core.files import write_json
from smmlab.core.places import Lab
from smmlab.results.outgoing.messages import own_words
from tests.security.audit.laptop import X200, Laptop
from tests.security.audit.test_platform_locks import lock

ALL = ["fixed-smram", "lock-check", "apic-check", "empty-idt", "smrr", "cached-tseg", "flash-lock"]


def reading(folder, inspection, build_id="0123456789abcdef"):
    lab = Lab(folder)
    manifest = {"build_id": build_id, "inspection": inspection}
    write_json(lab.firmware / "x200-libreboot/manifest.json", manifest)
    return lock(Laptop(X200, lab=lab), "every protection")


@pytest.mark.parametrize("lacks", [[], ["smrr", "cached-tseg"], ALL])
def test_the_audit_names_what_the_running_build_lacks(tmp_path, lacks):
    has = [name for name in ALL if name not in lacks]
    holds, detail = reading(tmp_path, {"protections": has, "lacks": lacks})

    assert holds is (not lacks)
    assert [name for name in ALL if f"lacks {name}," in own_words(detail)] == lacks


def test_another_builds_manifest_or_an_older_one_says_nothing(tmp_path):
    assert reading(tmp_path, {"protections": ALL, "lacks": []}, "f" * 16)[0] is None
    assert reading(tmp_path, {"tseg": True})[0] is None
