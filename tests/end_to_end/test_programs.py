"""Each tests/programs/*.cu checks its own results, and exits 0 if they are right."""

import shlex

import pytest
from harness import PROGRAMS, flags_of, skip_without_headers


@pytest.mark.parametrize("program", PROGRAMS, ids=lambda program: program.stem)
def test_passes_on_the_simulator(warpwhy, program):
    skip_without_headers(program)
    for portable in ("0", "1") if "__global__" in program.read_text() else ("0",):
        warpwhy.environment["WARPWHY_PORTABLE"] = portable
        result = warpwhy.run("--on=sim", f"--nvcc-flags={shlex.join(flags_of(program))}", program)
        assert result.status == 0, f"WARPWHY_PORTABLE={portable}\n{result.stdout}{result.stderr}"
