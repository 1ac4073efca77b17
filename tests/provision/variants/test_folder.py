"""From a folder under variants/ to the tree that is built."""

import json
import zipfile

import pytest

from smmlab.core.boards import find_board
from smmlab.core.errors import UsageError
from smmlab.core.places import ASSETS, Lab
from smmlab.experiment.load import load_experiment
from smmlab.experiment.with_variants import with_variants
from smmlab.firmware.cache import content_key
from smmlab.firmware.source_tree import SOURCE_FOLDERS
from smmlab.measure.new_run import start_run
from smmlab.provision.variants.folder import load_variant
from smmlab.provision.variants.new import make_variant
from smmlab.provision.variants.of_runs import variants_to_repeat
from smmlab.provision.variants.tree import variant_tree
from smmlab.results.export.bundle_write import write_bundle
from smmlab.results.records import Variant
from smmlab.results.store import read_runs, run_folder
from tests.labs import new_lab
from tests.provision.variants.repository import Repository
from tests.results.fake_runs import fill

SECRET = "an_unpublished_idea"


def adding(path, line=SECRET):
    return (
        f"diff --git a/{path} b/{path}\nnew file mode 100644\n--- /dev/null\n+++ b/{path}\n"
        f"@@ -0,0 +1 @@\n+{line}\n"
    )


@pytest.fixture
def lab(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    return Lab(tmp_path / "Ada's lab")


def write(lab, files):
    for name, content in files.items():
        path = lab.variants / "mine" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())


def tree_of(lab, board="q35"):
    return variant_tree(lab, load_variant(lab, "mine"), find_board(board))


def key(tree):
    return content_key([tree / folder for folder in SOURCE_FOLDERS])


def test_what_is_edited_is_what_gets_built(lab, tmp_path, monkeypatch):
    # Within a repository, git would pass over the patch's paths without a word.
    Repository(tmp_path)
    (tmp_path / "gitconfig").write_text("[diff]\nnoprefix = true\n[color]\nui = always\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    source = make_variant(lab, "mine", Variant())
    assert load_variant(lab, "mine") == Variant()
    assert key(tree_of(lab)) == key(ASSETS)

    signing = source / "enclave/src/op_sign.c"
    signing.write_text(signing.read_text() + "/* no newline */")
    (source / "enclave/src/new file.h").write_text("/* caf\N{LATIN SMALL LETTER E WITH ACUTE} */\n")
    (source / "server/table.bin").write_bytes(bytes(range(256)))
    (source / "firmware-builds/check-config.sh").unlink()
    (source / "enclave/build").mkdir()
    (source / "enclave/build/left.o").write_bytes(b"\0" * (2 << 20))
    assert key(tree_of(lab)) == key(source) != key(ASSETS)


def test_edits_follow_a_ref_without_undoing_its_later_commits(lab, tmp_path):
    repository = Repository(tmp_path / "repository")
    write(lab, {"variant.yml": f"ref: HEAD\nrepository: {repository.path}\n"})
    source = make_variant(lab, "mine", Variant())
    (source / "server/Makefile").write_text("edited:\n")
    commit = repository.commit("Later", {"enclave/later.c": "later"})
    assert load_variant(lab, "mine").commit == commit
    assert (tree_of(lab) / "enclave/later.c").read_text() == "later"
    assert (tree_of(lab) / "server/Makefile").read_text() == "edited:\n"

    repository.commit("In the way", {"server/Makefile": "theirs:\n"})
    with pytest.raises(UsageError, match=r"(?s)source/ does not apply.*server/Makefile:1"):
        tree_of(lab)


def test_a_patch_as_it_is_really_saved_gives_the_same_variant(lab):
    patch = adding("enclave/src/a.h")
    write(lab, {"a.patch": patch, "README.md": "mine", ".DS_Store": "", "a.patch~": "old"})
    clean = load_variant(lab, "mine")
    for saved in (patch.replace("\n", "\r\n").encode("utf-8-sig"), patch.rstrip()):
        write(lab, {"a.patch": saved})
        assert load_variant(lab, "mine") == clean
    built = key(tree_of(lab))
    write(lab, {"a.patch": adding("docs/a.md") + patch + adding("enclave/tests/a.c")})
    assert key(tree_of(lab)) == built != key(ASSETS)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"variant.yml": "wordbits: 32"}, "line 1: wordbits: .* did you mean word_bits"),
        ({"variant.yml": "\nword_bits: 16"}, "line 2: word_bits"),
        ({"variant.yml": "flavour: unlock"}, "did you mean unlocked"),
        ({"variant.yml": "coreboot_options: ['A=$(id)']"}, "cannot read"),
        ({"variant.yml": "coreboot_options: [A=y, CONFIG_A=n]"}, "given twice"),
        ({"variant.yml": "ref: main\nrepository: absent"}, "not a git repository"),
        ({"variant.yaml": "word_bits: 32"}, "variant.yaml would not be built"),
        ({"coreboot/a.diff": ""}, "a.diff would not be built"),
        ({"source/enclave/a.c": ""}, "lacks unedited.tar.gz"),
        ({"source/notes.c": ""}, "notes.c would not be built"),
        ({"a.patch": adding("instruments/counter/a.c")}, "has the instruction counter"),
        ({"a.patch": adding("server/modes/mine/mode.yml")}, "it changes server/modes/mine"),
        ({"a.patch": ""}, "a.patch does not apply"),
        ({"a.patch": adding("enclave/a").encode("utf-16")}, "not UTF-8"),
        ({"a.patch": "x" * (2 << 20)}, "over the limit of 1 MiB"),
        ({"a.patch": adding("smmlab/cli/a.py")}, "it changes smmlab/cli/a.py"),
        ({"a.patch": adding("src/lib/a.c")}, "belongs in the variant's folder coreboot"),
        ({"a.patch": adding("enclave/a").replace("100644", "120000")}, "makes enclave/a a link"),
    ],
)
def test_a_change_that_would_not_be_built_is_refused(lab, files, cause):
    write(lab, files)
    with pytest.raises(UsageError, match=cause):
        tree_of(lab)


@pytest.mark.parametrize(
    "options",
    [
        "[CONFIG_DEBUG_SMI=y, CONFIG_SMM_MODULE_STACK_SIZE=0x9000, 'CONFIG_A=\"b c\"']",
        "{DEBUG_SMI: true, CONFIG_SMM_MODULE_STACK_SIZE: 0x9000, A: b c}",
    ],
)
def test_options_and_coreboots_patches_reach_only_the_hosts_own_board(lab, options):
    patch = adding("src/a.c")
    write(lab, {"variant.yml": f"coreboot_options: {options}", "coreboot/my fix.patch": patch})
    recipes = tree_of(lab, "x200") / "firmware-builds"
    stated = (recipes / "coreboot.defconfig").read_text()
    stated += (recipes / "boards/x200/defconfig").read_text()
    assert stated.endswith('SMI=y\nCONFIG_SMM_MODULE_STACK_SIZE=0x9000\nCONFIG_A="b c"\n')
    assert stated.count("STACK_SIZE") == 1
    assert "CONFIG_A=" not in (recipes / "boards/q35/defconfig").read_text()
    last = max(recipes.glob("patches/*"))
    assert (last.name, last.read_text()) == ("variant-000-my-fix.patch", patch)


def test_new_with_an_examples_name_starts_from_that_example(lab):
    make_variant(lab, "32-bit", Variant())
    assert load_variant(lab, "32-bit") == Variant(word_bits=32)


def test_new_loses_nothing(lab):
    write(lab, {"a.patch": adding("enclave/a.h")})
    source = make_variant(lab, "mine", Variant())
    assert (source / "enclave/a.h").read_text() == f"{SECRET}\n"
    (source / "enclave/a.h").write_text("edited\n")
    with pytest.raises(UsageError, match="exists already"):
        make_variant(lab, "mine", Variant())
    assert (tree_of(lab) / "enclave/a.h").read_text() == "edited\n"


def test_patches_leave_only_when_asked_and_are_built_only_once_copied(lab, tmp_path):
    with new_lab(lab.root) as ours, new_lab(tmp_path / "theirs") as theirs:
        files = {"a.patch": adding("enclave/a.h"), "coreboot/b.patch": adding("src/b.c")}
        write(ours, {**files, "variant.yml": "word_bits: 32\ncoreboot_options: DEBUG_SMI=y"})
        (plan,) = load_experiment("handshake", ours).quick_plans
        plan = with_variants(plan, ["default", "mine"], "trial").model_copy(
            update={"repetitions": 1}
        )
        variant = load_variant(ours, "mine")
        name = start_run(ours, plan, ["vm1"], variants={"mine": variant})
        run = fill(run_folder(ours, name), lambda *_: 1).read_run()
        write(ours, {"a.patch": adding("enclave/a.h", "edited since")})
        assert variants_to_repeat(ours, run) == {"mine": variant}

        def bundle(*flags):
            path = tmp_path / f"bundle{len(flags)}.zip"
            with path.open("wb") as stream:
                write_bundle(ours, stream, with_patches=bool(flags))
            with zipfile.ZipFile(path) as archive:
                return path, archive.read(f"runs/{name}/run.json").decode()

        (_, plain), (whole, _) = bundle(), bundle("--patches")
        assert SECRET not in plain
        assert json.loads(plain)["variants"]["mine"]["patches"][0]["sha256"] == (
            variant.patches[0].sha256
        )
        bare = Variant.model_validate(json.loads(plain)["variants"]["mine"])
        with pytest.raises(UsageError, match="only the hash of the patch"):
            make_variant(theirs, "mine", bare)
        assert not (theirs.variants / "mine").exists()

        theirs.run("import", whole)
        ((_, imported),) = read_runs(theirs)
        with pytest.raises(UsageError, match="code that would run as root"):
            variants_to_repeat(theirs, imported)
        theirs.run("variant", "new", "mine", "--from", name)
        assert variants_to_repeat(theirs, imported)["mine"].recipe == variant.recipe
        write(theirs, {"source/enclave/a.h": "another\n"})
        with pytest.raises(UsageError, match="is not the variant mine of run"):
            variants_to_repeat(theirs, imported)
