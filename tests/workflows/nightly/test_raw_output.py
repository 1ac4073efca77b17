import io
import zipfile
from datetime import UTC, datetime, timedelta

from click.testing import CliRunner

from smmlab.cli import smmlab
from smmlab.core.places import Lab
from smmlab.results.raw_output import RawOutput, tidy_raw_output
from smmlab.results.store import run_folder
from tests.report.history.made_up import FIRST, add_night


def run_of_age(lab, days):
    number = (datetime.now(UTC) - timedelta(days) - FIRST).days
    folder = run_folder(lab, add_night(lab, number, lambda *_: 1).id)
    add_output(folder, 2)
    return folder


def add_output(folder, repetition):
    sample = next(folder.read_samples()).model_copy(update={"repetition": repetition})
    folder.add_sample(sample, f"output {repetition}\n" * 100)


def outputs(folder):
    reader = RawOutput(folder.path)
    return [reader.read(sample.raw) for sample in folder.read_samples() if sample.raw]


def bundle(lab):
    return CliRunner().invoke(smmlab, ["-C", str(lab.root), "export", "--bundle"]).stdout_bytes


def test_old_output_is_compressed_then_pruned_and_samples_stay(tmp_path):
    lab = Lab(tmp_path)
    new, old, ancient = folders = [run_of_age(lab, days) for days in (1, 10, 100)]
    samples = [(folder.path / "samples.jsonl").read_bytes() for folder in folders]
    before = bundle(lab)
    assert len([n for n in zipfile.ZipFile(io.BytesIO(before)).namelist() if "/raw/" in n]) == 3

    assert tidy_raw_output(lab, 7, None) == "raw output compressed in 2 runs and pruned in 0"
    assert [(folder.path / "raw").exists() for folder in folders] == [True, False, False]
    assert bundle(lab) == before

    assert tidy_raw_output(lab, 7, 30) == "raw output compressed in 0 runs and pruned in 1"
    assert list(map(outputs, (new, old, ancient))) == [["output 2\n" * 100]] * 2 + [[None]]
    assert [(folder.path / "samples.jsonl").read_bytes() for folder in folders] == samples

    add_output(old, 3)
    tidy_raw_output(lab, 7, 30)
    assert outputs(old) == ["output 2\n" * 100, "output 3\n" * 100]
