"""The variants that a new run takes: from the lab's folders, or as an earlier run had them."""

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.provision.variants.folder import load_variant, variant_folders
from smmlab.results.records import DEFAULT_VARIANT, Plan, Run, Variant


def variants_of_plan(lab: Lab, plan: Plan) -> dict[str, Variant]:
    if plan.variants and (lab.variants / DEFAULT_VARIANT).exists():
        raise UsageError(
            f"the variant {DEFAULT_VARIANT} is the shipped build, so "
            f"{lab.variants / DEFAULT_VARIANT} needs another name"
        )
    return {name: load_variant(lab, name) for name in plan.variants if name != DEFAULT_VARIANT}


def variants_to_repeat(lab: Lab, run: Run) -> dict[str, Variant]:
    """An imported run's are code from elsewhere. So only the lab's own equal copies are built."""
    if not run.imported:
        return run.variants
    folders, own = variant_folders(lab), {}
    for name, theirs in run.variants.items():
        if name not in folders:
            raise UsageError(
                f"run {run.id} came in a bundle, and its variant {name} is code that would run "
                f"as root and in SMM. `smmlab variant new {name} --from {run.id}` copies it into "
                "the lab. Read it there, and then run this again"
            )
        own[name] = load_variant(lab, name)
        if own[name].recipe != theirs.recipe:
            raise UsageError(
                f"{folders[name]} is not the variant {name} of run {run.id}. Rename it, and run "
                f"`smmlab variant new {name} --from {run.id}`"
            )
    return own
