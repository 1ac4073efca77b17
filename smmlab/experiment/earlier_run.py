"""The plan of an earlier run, to be run again."""

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.experiment.load import load_experiment, named_experiments
from smmlab.measure.own_tool import tool_of
from smmlab.measure.tool import TOOLS
from smmlab.results.records import DEFAULT_VARIANT, NO_TOOL, OWN_TOOL, Plan, Run
from smmlab.results.store import read_runs, run_folder


def earlier_run(lab: Lab, run_id: str) -> Run:
    """Its levels will reach commands and configurations, so they are checked as a file's are."""
    run = run_folder(lab, run_id).read_run()
    plan = run.plan
    try:
        if plan.tool == NO_TOOL:
            raise ValueError("its values were imported without the plan that measured them")
        if run.imported and plan.tool in TOOLS.own():
            raise ValueError(
                f"it came in a bundle, and would choose the input of your own tool {plan.tool}. "
                "Write an experiment for it, and run that"
            )
        if run.imported and plan.tool == OWN_TOOL:
            raise ValueError(
                "it came in a bundle, and its tool is a command that would run as root. "
                "Ask for the experiment's file, read it, and run that"
            )
        if unknown := set(plan.variants) - {DEFAULT_VARIANT, *run.variants}:
            raise ValueError(f"it does not say how its variant {min(unknown)!r} was built")
        tool = tool_of(plan)
        tool.settings.model_validate(plan.settings)
        stated = {*plan.fixed, *(factor.name for factor in plan.factors)}
        if absent := sorted({*tool.required, *tool.defaults({n: [] for n in stated})} - stated):
            raise ValueError(f"its plan does not say what {', '.join(absent)} it used")
        for name, level in {pair for cell in plan.cells for pair in plan.whole(cell).items()}:
            if name not in tool.factors or tool.factors[name].read(str(level)) != level:
                raise ValueError(f"{plan.tool} has no factor {name} with the level {level!r}")
    except ValueError as error:
        raise UsageError(f"this smmlab cannot repeat run {run.id}: {error}") from error
    return run


def resumable_run(lab: Lab, name: str) -> Run:
    run = run_folder(lab, name).read_run()
    if run.imported:
        raise UsageError(
            f"run {run.id} was imported, and only the lab that began a run can finish it"
        )
    return earlier_run(lab, run.id)


def one_plan(lab: Lab, name: str, *, quick: bool) -> Plan:
    """`name` may also be as runs and alarms have it: that of a part, or of a file elsewhere."""
    if name not in named_experiments(lab):
        for _, run in reversed(read_runs(lab)):
            if (run.plan.experiment, run.plan.quick) == (name, quick) and not run.imported:
                return earlier_run(lab, run.id).plan
        for stem in named_experiments(lab):
            if name.startswith(f"{stem}-"):
                for plan in load_experiment(stem, lab).plans(quick=quick):
                    if plan.experiment == name:
                        return plan
    first, *others = load_experiment(name, lab).plans(quick=quick)
    if others:
        parts = ", ".join(plan.experiment for plan in (first, *others))
        raise UsageError(f"{name} has several parts, so name one of {parts}")
    return first
