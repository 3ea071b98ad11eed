"""`warpwhy explain`."""

import json
import re

import pytest
from harness import ROOT

PAGES = ROOT / "docs/rules"


@pytest.mark.parametrize("typed", ["data-race", "[data-race]", "Data Race"])
def test_it_shows_the_page(warpwhy, typed):
    result = warpwhy("explain", typed)
    assert (result.status, result.stdout) == (0, (PAGES / "data-race.md").read_text())


def test_it_lists_every_rule_that_has_a_page(warpwhy):
    rules = sorted(page.stem for page in PAGES.glob("*.md") if page.stem != "README")
    assert re.findall(r"^([a-z-]+) +[A-Z`]", warpwhy("explain").stdout, re.MULTILINE) == rules
    assert sorted(entry["rule"] for entry in json.loads(warpwhy("explain", "--json", "-").stdout)["rules"]) == rules


@pytest.mark.parametrize(("typed", "meant"), [("bank-conflicts", "bank-conflict"), ("races", "data-race")])
def test_it_suggests_a_near_miss(warpwhy, typed, meant):
    warpwhy("explain", typed).assert_refused(f"no rule '{typed}'", f"Did you mean {meant}?")
