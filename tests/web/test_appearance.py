"""Every page, narrow, in light and in dark."""

import pytest
from playwright.sync_api import expect

from smmlab.web.jobs import start_job
from tests.labs import DrivenLab
from tests.report.history.made_up import add_night, slow, steady
from tests.web.browser import PHONE, browser_page, fits, serving

# The words whose contrast with what is behind them is under WCAG's 4.5, and controls with no name.
FAULTS = """() => {
  const light = (colour) => {
    const [r, g, b] = colour.match(/[\\d.]+/g).map((each) => ((each / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (each) => {
    const colour = getComputedStyle(each).backgroundColor;
    return colour.startsWith("rgba") ? behind(each.parentElement) : colour;
  };
  const isFaint = (each) => {
    const ratio = light(getComputedStyle(each).color) / light(behind(each));
    const hasText = [...each.childNodes].some((node) => node.data?.trim());
    return hasText && Math.max(ratio, 1 / ratio) < 4.5;
  };
  const isNameless = (each) =>
    each.matches("input, select, textarea") && !each.labels.length && !each.ariaLabel;
  const all = [...document.querySelectorAll("body :not(svg *)")];
  const shown = all.filter((each) => each.checkVisibility());
  return shown.filter((each) => isFaint(each) || isNameless(each)).map((each) => each.outerHTML);
}"""


@pytest.mark.slow
def test_each_page_fits_a_phone_and_can_be_read_in_light_and_dark(lab):
    first = steady(lab, 10)[0].id
    last = add_night(lab, 10, slow("smm", 0.5)).id
    start_job(lab, ["down"])
    pages = ["", "hosts/vm1/console", "experiments", "experiments/hef", "new-experiment"]
    pages += ["experiments/memory-encryption/edit", "activity", "activity/1", "results", "runs"]
    pages += [f"runs/{last}", f"runs/{last}/samples", f"runs/{last}/samples/1", "trends", "absent"]
    pages += [f"compare?a={first}&b={last}"]
    with serving(DrivenLab(lab.root)) as address, browser_page(**PHONE) as page:
        page.goto(address)
        for name in pages:
            page.goto(address.partition("?")[0] + name)
            expect(page.locator(".working")).to_have_count(0)
            assert fits(page), name
            for scheme, paper in (("light", "rgb(246, 246, 243)"), ("dark", "rgb(16, 16, 16)")):
                page.emulate_media(color_scheme=scheme)
                expect(page.locator("body")).to_have_css("background-color", paper)
                assert page.evaluate(FAULTS) == [], (name, scheme)
