"""A tool in the lab's measuring_tools/, through the real runner and out of the lab."""

import hashlib
import io
import subprocess
import zipfile

import pytest

from smmlab.core.errors import UsageError
from smmlab.core.extensions import use_lab
from smmlab.experiment.earlier_run import earlier_run
from smmlab.results.export.csv_table import export_csv
from tests.docs.pages import extension_examples, write_examples
from tests.labs import DrivenLab

FILE = "measuring_tools/uptime.py"
SECRET = "hunter2-of-the-lab"
# The example, with a factor that takes any text, which it repeats in its raw output.
WITH_A_LOGIN = (
    extension_examples()[FILE]
    .replace("import one_of", "import TEXT, one_of")
    .replace("own_factors={", 'public=["room"], own_factors={"login": TEXT, "room": TEXT, ')
    .replace("raw_output=said", 'raw_output="requests: 31337"')
)


@pytest.fixture
def measured(rig):
    write_examples(rig.lab.root, FILE)
    (rig.lab.root / FILE).write_text(WITH_A_LOGIN)
    more = f"fixed: {{login: {SECRET}, room: attic}}\nrepetitions: 2\n"
    with use_lab(rig.lab):
        rig.start_experiment(extension_examples()["experiments/uptime.yml"] + more)
        assert rig.measure().valid == 4
    return rig


def test_a_run_records_the_tools_hash_and_is_not_resumed_with_another(measured):
    (setup,) = measured.stored.read_run().setups.values()
    assert setup.provenance["tool_sha256"] == hashlib.sha256(WITH_A_LOGIN.encode()).hexdigest()
    (measured.lab.root / FILE).write_text(WITH_A_LOGIN.replace("float(", "2 * float("))
    with use_lab(measured.lab), pytest.raises(UsageError, match="tool_sha256 was"):
        measured.measure()


def test_its_results_need_no_tool_and_leave_without_its_secrets(measured, tmp_path):
    (measured.lab.root / FILE).unlink()
    table = io.StringIO()
    export_csv(measured.lab, table)
    assert table.getvalue().count(",idle,") == 2
    export = DrivenLab(measured.lab.root).command("export", "--bundle")
    bundle = tmp_path / "bundle.zip"
    bundle.write_bytes(subprocess.check_output(export))
    with zipfile.ZipFile(bundle) as archive:
        sent = b"".join(map(archive.read, archive.namelist())).decode()
    assert "attic" in sent
    assert SECRET not in sent + table.getvalue()
    assert "requests: 31337" not in sent

    theirs, ran = DrivenLab(tmp_path / "theirs"), tmp_path / "ran"
    (theirs.root / FILE).parent.mkdir(parents=True)
    (theirs.root / FILE).write_text(f"open({str(ran)!r}, 'w')\n{WITH_A_LOGIN}")
    theirs.inventory.write_text("[vm]\nvm1\n")
    theirs.run("import", bundle)
    theirs.run("report")
    assert FILE in (theirs.results / "report/index.html").read_text()
    (run,) = theirs.results.glob("*/run.json")
    with use_lab(theirs), pytest.raises(UsageError, match="it came in a bundle"):
        earlier_run(theirs, run.parent.name)
    assert not ran.exists()
