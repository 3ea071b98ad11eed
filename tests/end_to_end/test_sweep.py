"""`warpwhy sweep`."""

import json
import signal
import sys

import pytest
from harness import SUBJECTS, eventually, line_of

PROGRAM = SUBJECTS / "variants.cu"
RULE = "result-depends-on-launch"


def sweep(warpwhy, *words, **options):
    return warpwhy("sweep", "--json", warpwhy.saved_file, PROGRAM, *words, **options)


def column(result, key):
    return [point[key] for point in result.saved["points"]]


def test_block_reshapes_launches_and_a_failure_stops_no_other_point(warpwhy):
    result = sweep(warpwhy, "--block", "32,2048,256", "--", "scale")
    assert result.status == 0, result.stderr
    assert column(result, "parameters") == [{"block": "32"}, {"block": "2048"}, {"block": "256"}]
    assert column(result, "same_result") == [True, False, True]
    first, failed, last = result.saved["points"]
    assert first["thread_instructions"] == last["thread_instructions"] > 0
    assert first["theoretical_occupancy"] == 0.5
    assert first["time_ns"] > 0
    assert "over the limit of 1024" in failed["error"]
    assert result.saved["best"] in (0, 2)
    assert result.saved["findings"] == []
    assert "Best: block=" in result.stdout
    assert "|####" in result.stdout


def test_a_macro_overrides_a_plain_define_and_the_race_is_named(warpwhy):
    result = sweep(warpwhy, "-D", "BLOCK=32,256", "--fail-on", "warning", "--", "race")
    assert result.status == 123, result.stderr
    assert column(result, "theoretical_occupancy") == [0.5, 1]
    (finding,) = result.findings(RULE)
    assert "race" in finding["message"]
    assert finding["file"] == str(PROGRAM)
    assert finding["line"] in (line_of(PROGRAM, "before = data"), line_of(PROGRAM, "+= before"))
    assert result.findings("data-race")


def test_a_block_size_that_is_built_in(warpwhy):
    result = sweep(warpwhy, "--block", "256,128", "--check", "none", "--", "race")
    (finding,) = result.findings(RULE)
    assert "built into the kernel" in finding["message"]
    assert finding["line"] == line_of(PROGRAM, "blockIdx.x * BLOCK")
    assert (column(result, "wrong_block"), result.saved["best"]) == ([False, True], 0)


def test_the_order_of_additions(warpwhy):
    result = sweep(warpwhy, "--block", "32,1024", "--", "total")
    assert column(result, "result") == ["same", "rounding"]
    (finding,) = result.findings(RULE)
    assert (finding["severity"], finding["line"]) == ("note", line_of(PROGRAM, "atomicAdd"))


def test_managed_memory_is_a_result(warpwhy):
    assert column(sweep(warpwhy, "--block", "32,64", "--", "managed"), "result") == ["same", "same"]


def test_a_parameter_that_changes_nothing_gets_no_curve(warpwhy):
    result = sweep(warpwhy, "--args", "one,two")
    assert (result.saved["idle_parameters"], result.saved["best"]) == (["args"], None)
    assert "--args changes nothing" in result.stdout
    assert "###" not in result.stdout


def test_every_point_reads_the_same_input(warpwhy):
    fed = sweep(warpwhy, "--block", "32,64", "--input", "-", "--", "read", standard_input="3\n")
    assert column(fed, "same_result") == [True, True]
    starved = sweep(warpwhy, "--block", "32,64", "--", "read")
    assert starved.status == 125
    assert "status 3" in starved.stdout
    assert "no factor was given" in starved.stdout


def test_an_interrupted_sweep_resumes(warpwhy, tmp_path):
    kept, present, missing = tmp_path / "kept", tmp_path / "present", tmp_path / "missing"
    present.touch()
    words = ["-j1", "--keep", kept, "--arg", f"FILE={present},{missing}", "--", "scale", "{FILE}"]
    process = warpwhy.start("sweep", "--json", warpwhy.saved_file, PROGRAM, *words)
    assert eventually(lambda: list(kept.glob("*.json")))
    process.send_signal(signal.SIGTERM)
    cut = warpwhy.finish(process)
    assert (cut.status, column(cut, "state")) == (143, ["finished", "not_run"])

    missing.touch()
    resumed = sweep(warpwhy, *words)
    assert (resumed.status, column(resumed, "resumed")) == (0, [True, False])
    present.write_text("other data")
    changed = sweep(warpwhy, *words)
    assert column(changed, "resumed") == [False, True]
    assert warpwhy("report", column(changed, "saved_run")[0]).status == 0


def test_a_launcher_starts_each_point_and_sees_none_of_its_text(warpwhy, tmp_path):
    log, launcher = tmp_path / "log", tmp_path / "launcher.py"
    launcher.write_text(
        "import json, os, sys\n"
        "with open(sys.argv[1], 'a') as log: log.write(json.dumps(sys.argv[2:]) + '\\n')\n"
        "os.chdir('/')\n"
        "os.execv(sys.argv[2], sys.argv[2:])\n"
    )
    result = sweep(warpwhy, "--block", "32,64", "--launcher", f"{sys.executable} {launcher} {log}", "--", "$(a b);")
    assert column(result, "state") == ["finished", "finished"]
    assert [len(json.loads(line)) for line in log.read_text().splitlines()] == [3, 3]
    assert "a b" not in log.read_text()


def test_a_launcher_that_fails_is_quoted(warpwhy):
    result = sweep(warpwhy, "--block", "32", "--launcher", "sh -c 'echo no nodes >&2; exit 7'", "--", "scale")
    assert result.status == 125
    assert "status 7" in column(result, "error")[0]
    assert "no nodes" in result.stdout


@pytest.mark.parametrize(
    ("words", "phrase"),
    [
        ([], "nothing to vary"),
        (["--block", "32,big"], "not 'big'"),
        (["--block", "32,,64"], "empty value"),
        (["-D", "N=1,1"], "twice"),
        (["--arg", "N=1,2"], "Write {N} among"),
        (["--gpu", "h100,nonesuch"], "nonesuch"),
        (["--block", "32", "--launcher", "no-such-launcher -n1"], "no program no-such-launcher"),
    ],
)
def test_bad_options(warpwhy, words, phrase):
    sweep(warpwhy, *words).assert_refused(phrase)
