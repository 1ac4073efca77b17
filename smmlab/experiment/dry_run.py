"""A plan in words, with the time that it will take."""

from smmlab.core.units import duration_label
from smmlab.measure.order import boots_of, most_variant_changes
from smmlab.measure.own_tool import tool_of
from smmlab.results.labels import baseline_label, cell_label, counted, plain_level
from smmlab.results.records import Plan

_REBOOT_SECONDS = 45


def describe_plan(plan: Plan, source: str) -> str:
    own = plan.own_tool or {}
    facts = {
        "from": source,
        "tool": plan.tool,
        **{key: str(own[key]) for key in ("command", "file") if key in own},
        **{
            factor.name: ", ".join(plain_level(factor.name, level) for level in factor.levels)
            for factor in plan.factors
        },
        **({"fixed": cell_label(plan.fixed)} if plan.fixed else {}),
        "baseline": baseline_label(plan),
        "metric": plan.main_metric,
        **{name: str(value) for name, value in plan.settings.items()},
    }
    title = plan.experiment + (" (quick)" if plan.quick else "")
    lines = [
        f"{title}: {plan.description}" if plan.description else title,
        *(f"  {name:<17} {text}".replace("\n", "\n" + " " * 20) for name, text in facts.items()),
        "Cells:",
        *(f"  {line}" for line in describe_cells(plan)),
        describe_total(plan),
    ]
    return "\n".join(lines)


def describe_cells(plan: Plan) -> list[str]:
    return [
        cell_label(cell) + (f"  (not available: {reason})" if reason else "")
        for cell, reason in zip(plan.cells, _contradictions(plan), strict=True)
    ]


def _contradictions(plan: Plan) -> list[str | None]:
    tool = tool_of(plan)
    return [tool.contradiction(plan.whole(cell)) for cell in plan.cells]


def describe_total(plan: Plan) -> str:
    sample_seconds = tool_of(plan).sample_seconds(plan.settings)
    seconds_a_repetition = sample_seconds * _contradictions(plan).count(None)
    cells, repetitions, boots = len(plan.cells), plan.repetitions, boots_of(plan)
    reboots = (len(boots) - 1) * repetitions
    # Entering and leaving the experiment's kernels takes two, or one if the usual is among them.
    arguments = {words for _, words in boots}
    if any(arguments):
        reboots += 1 if "" in arguments else 2
    writes = most_variant_changes(plan)
    reboots = reboots + writes if any(arguments) else writes
    seconds = seconds_a_repetition * (repetitions + 1) + reboots * _REBOOT_SECONDS
    text = (
        f"{counted(cells, 'cell')} x {counted(repetitions, 'repetition')} = "
        f"{counted(cells * repetitions, 'sample')} a host"
        + (f", with up to {counted(reboots, 'reboot')}" if reboots else "")
        + (f" and {counted(writes, 'write')} to its chip" if writes else "")
        + f": about {duration_label(seconds)}, more on a slow host."
    )
    if wanted := plan.precision:
        text += (
            f"\nThat is the pilot, which then adds repetitions for {wanted.half_width * 100:g}%, "
            f"within {duration_label(wanted.budget_seconds)} in all."
        )
    return text
