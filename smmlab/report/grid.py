"""A study's cells laid out for a chart or table: contenders against one factor, in panels."""

from collections.abc import Sequence
from dataclasses import dataclass

from smmlab.report.analysis.statistics import Estimate
from smmlab.report.analysis.study import Study
from smmlab.report.figures.captions import marked_name
from smmlab.report.figures.palette import mode_of, style_of
from smmlab.report.plot import Scale, Series
from smmlab.report.text.wording import ratio_label
from smmlab.results.labels import baseline_label, cell_label, level_label
from smmlab.results.records import Cell, Factor, Level, Plan, cell_key


@dataclass(frozen=True)
class Panel:
    """Its rows are the levels of the baseline's factor. With no other factor, it has one column."""

    study: Study
    across: Factor | None
    fixed: Cell
    rows: list[Level]
    columns: list[Cell]

    @property
    def label(self) -> str:
        return cell_label(self.fixed)

    @property
    def title(self) -> str:
        return ", ".join(filter(None, (self.study.host_label, self.label)))

    @property
    def compared(self) -> str:
        return self.study.plan.baseline.factor

    @property
    def baseline(self) -> Level:
        return self.study.plan.baseline.level

    def row_label(self, row: Level) -> str:
        return level_label(self.compared, row)

    def cell(self, row: Level, column: Cell) -> Cell:
        return {self.compared: row, **column, **self.fixed}


def panels(study: Study) -> list[Panel]:
    """Those with a valid sample."""
    plan, across = study.plan, _across(study.plan)
    compared = plan.factor(plan.baseline.factor)
    drawn = {compared.name, across.name} if across else {compared.name}

    def rest(cell: Cell) -> Cell:
        return {
            factor.name: cell[factor.name] for factor in plan.factors if factor.name not in drawn
        }

    groups: dict[object, list[Cell]] = {}
    for cell in plan.cells:
        groups.setdefault(cell_key(rest(cell)), []).append(cell)
    return [
        Panel(
            study,
            across,
            rest(cells[0]),
            _used(compared, cells),
            [{across.name: level} for level in _used(across, cells)] if across else [{}],
        )
        for cells in groups.values()
        if any(study.values(cell) for cell in cells)
    ]


def contender_series(
    study: Study, cell: Cell, among: Sequence[Level], points: Sequence[Estimate | None]
) -> Series:
    """Named and coloured for the cell's contender."""
    factor = study.plan.baseline.factor
    label = marked_name(level_label(factor, cell[factor]), study, cell)
    return Series(label, style_of(cell[factor], among), points, mode=mode_of(factor, cell[factor]))


def metric_scale(study: Study, ends: Sequence[float], relative: bool) -> Scale:
    if relative:
        return Scale.fitting(ratio_label(study.metric, baseline_label(study.plan)), "", [*ends, 1])
    return Scale.fitting(study.metric.label, study.metric.unit, ends)


def _across(plan: Plan) -> Factor | None:
    others = [factor for factor in plan.factors if factor.name != plan.baseline.factor]
    return max(others, key=lambda each: (len(each.levels), each.name == "size"), default=None)


def _used(factor: Factor, cells: list[Cell]) -> list[Level]:
    present = {cell[factor.name] for cell in cells}
    used = [level for level in factor.levels if level in present]
    sizes = factor.name == "size" and all(isinstance(level, int) for level in used)
    return sorted(used, key=int) if sizes else used
