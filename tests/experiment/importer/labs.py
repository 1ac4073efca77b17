"""Labs that trade files, driven through the real commands in this process."""

import csv
import io

from click.testing import CliRunner

from smmlab.cli import smmlab
from smmlab.core.places import Lab
from smmlab.results.store import read_runs

HEADER = "run,time,host,platform,experiment,repetition,metric,value,unit,valid,mode,size"


class CommandLab(Lab):
    def command(self, *arguments, status=0, **options):
        given = ["-C", str(self.root), *map(str, arguments)]
        done = CliRunner().invoke(smmlab, given, catch_exceptions=False, **options)
        assert done.exit_code == status, done.output
        return done

    def import_file(self, content, *options, name="given"):
        path = self.root / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return self.command("import", path, *options).stdout

    def table(self, *runs):
        return self.command("export", *runs).stdout

    def rows(self, *runs):
        return list(csv.DictReader(io.StringIO(self.table(*runs))))

    def hosts(self):
        return sorted(host for run in self.runs() for host in run.hosts)

    def bundle(self, *runs):
        return self.command("export", "--bundle", *runs).stdout_bytes

    def runs(self):
        return [run for _, run in read_runs(self)]

    def samples(self):
        return [sample for folder, _ in read_runs(self) for sample in folder.read_samples()]

    def files(self):
        return {path: path.is_file() and path.read_bytes() for path in self.results.rglob("*")}


def new_command_lab(folder):
    (folder / "results").mkdir(parents=True)
    return CommandLab(folder)
