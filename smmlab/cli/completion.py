"""What the shell offers for an argument. Click completes commands and flags by itself."""

from collections.abc import Callable, Iterable
from pathlib import Path

import click
from click.shell_completion import CompletionItem

from smmlab.core.boards import all_boards
from smmlab.core.extensions import use_lab
from smmlab.core.places import Lab
from smmlab.experiment.load import named_experiments
from smmlab.provision.variants.folder import variant_folders
from smmlab.results.annotations import run_names
from smmlab.results.records import DEFAULT_VARIANT

Completer = Callable[[click.Context, click.Parameter, str], list[str]]


def _among(names: Callable[[Lab], Iterable[str]]) -> Completer:
    def complete(context: click.Context, _: click.Parameter, begun: str) -> list[str]:
        lab = Lab(Path(context.find_root().params.get("directory") or ".").expanduser())
        with use_lab(lab):
            return sorted(name for name in names(lab) if name.startswith(begun))

    return complete


def experiments(
    context: click.Context, parameter: click.Parameter, begun: str
) -> list[str] | list[CompletionItem]:
    return _among(named_experiments)(context, parameter, begun) or files(context, parameter, begun)


files = click.Path().shell_complete
boards = _among(lambda _: all_boards())
runs = _among(run_names)


def runs_or_variants(context: click.Context, parameter: click.Parameter, begun: str) -> list[str]:
    if not context.params.get("variants"):
        return runs(context, parameter, begun)
    return _among(lambda lab: [DEFAULT_VARIANT, *variant_folders(lab)])(context, parameter, begun)
