"""The steps that a user takes when the lab cannot mend a host itself."""

import shlex
from pathlib import Path

from smmlab.hosts.host import Host


def recovery_steps(host: Host, backup: Path, *, still_running: bool) -> str:
    restore = shlex.join(["smmlab", "-C", str(host.lab.root), "restore", "--limit", host.name])
    clip = [
        "Turn it off, take out its battery and charger, and attach a clip.",
        "If it is flashed from inside, set flash_rescue_programmer and flash_rescue_host.",
    ]
    if still_running:
        steps = [
            "Leave it running on its charger. Do NOT reboot it: it may not start again.",
            f"Run: {restore} --yes",
            f"Only if that keeps failing: {' '.join(clip)}",
            f"Run: {restore} --yes --rescue",
        ]
    else:
        steps = [*(clip if host.flashing.takes_clip else []), f"Run: {restore} --yes"]
    numbered = "".join(f"\n  {number}. {step}" for number, step in enumerate(steps, 1))
    return f"What its chip held before is safe in {backup}. To put that back:{numbered}"
