"""Each command on a study's page gives the answer that the page quotes, and the pages' tables can be regenerated."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest
from harness import LIMIT_SECONDS, ROOT, WARPWHY

PAGES = sorted(ROOT.glob("studies/*/README.md"))
EXAMPLE = re.compile(r"^```console\n\$ warpwhy (.*)\n((?:[^`].*\n)+)```", re.MULTILINE)
EXAMPLES = [
    pytest.param(command, quoted.splitlines(), id=f"{page.parent.name}-{number}")
    for page in PAGES
    for number, (command, quoted) in enumerate(EXAMPLE.findall(page.read_text()), 1)
]


def test_no_page_or_command_is_left_out():
    commands = [page.read_text().count("$ warpwhy") for page in PAGES]
    assert len(commands) == 5
    assert min(commands) > 0
    assert sum(commands) == len(EXAMPLES)


@pytest.mark.parametrize(("command", "quoted"), EXAMPLES)
def test_the_command_gives_the_quoted_answer(warpwhy, command, quoted):
    result = warpwhy(*shlex.split(command))
    output = " ".join((result.stdout + result.stderr).split())
    assert result.status == 0 or "--overflow" in command, output
    for line in quoted:
        parts = [re.escape(" ".join(part.split())) for part in line.split("...")]
        assert re.search(".*".join(parts), output), f"'{line}' is not in:\n{result.stdout}{result.stderr}"


def test_the_script_writes_predicted_times_into_a_page(warpwhy, tmp_path):
    for folder in ("benchmarks", "studies"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    page = tmp_path / "studies/allocation/README.md"
    blank = re.sub(r"(rounds/s \|).*", r"\1 |", page.read_text())
    page.write_text(blank)
    command = [sys.executable, tmp_path / "benchmarks/studies.py", "--predict", "--write-pages", "--warpwhy", WARPWHY]
    done = subprocess.run(
        [*command, "rounds"], env=warpwhy.environment, capture_output=True, text=True, timeout=LIMIT_SECONDS
    )
    assert done.returncode == 0, done.stderr
    assert float(re.search(r"pool .* ([\d.]+) x malloc", done.stdout)[1]) > 5
    assert re.subn(r"(rounds/s \|) [\d.]+ [mu]s \|", r"\1 |", page.read_text()) == (blank, 4)
