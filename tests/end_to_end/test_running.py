"""The program as a child: its streams, its status, and the ways in which it can end."""

import os
import signal

import pytest
from harness import SANITIZED, SUBJECTS, eventually, is_running, line_of

BEHAVIOURS = SUBJECTS / "behaviours.cu"


def kernels_launched(result):
    return [launch["kernel"] for launch in result.saved["launches"]]


def test_arguments_and_streams_belong_to_the_program(warpwhy):
    result = warpwhy.run(BEHAVIOURS, "--", "echo", "two words", "--json", "", "--", "$HOME", standard_input="input\n")
    assert (result.status, result.stdout) == (0, "[two words][--json][][--][$HOME]input\n")
    assert "first" in result.stderr


def test_the_status_is_the_programs(warpwhy):
    result = warpwhy.run(BEHAVIOURS, "--", "exit", "7")
    assert (result.status, result.saved["exit_code"], kernels_launched(result)) == (7, 7, ["first"])


def test_a_crash_keeps_the_finished_launches(warpwhy):
    result = warpwhy.run(BEHAVIOURS, "--", "abort")
    assert (result.status, kernels_launched(result)) == (128 + signal.SIGABRT, ["first"])


def test_touching_device_memory_on_the_host_is_shown_at_its_line(warpwhy):
    result = warpwhy.run(BEHAVIOURS, "--", "touch-device-memory")
    assert result.status == 128 + signal.SIGSEGV
    assert f"behaviours.cu:{line_of(BEHAVIOURS, 'return out[3]')}" in result.stderr


def test_a_timeout_keeps_the_finished_launches(warpwhy):
    result = warpwhy.run("--timeout", 3, BEHAVIOURS, "--", "endless")
    assert (result.status, kernels_launched(result)) == (124, ["first"])
    assert not is_running(int(result.stdout))


def test_a_timeout_also_ends_what_the_program_started(warpwhy, tmp_path):
    script = tmp_path / "script"
    script.write_text("#!/bin/sh\ntrap '' TERM\nsleep 600 &\necho $!\nwait\n")
    script.chmod(0o755)
    result = warpwhy.run("--timeout", 1, script)
    assert result.status == 124
    assert eventually(lambda: not is_running(int(result.stdout)))


def start_endless(warpwhy):
    """As a shell starts a job: in a process group of its own, and not ignoring Ctrl-C."""

    def as_a_job():
        os.setpgid(0, 0)
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    process = warpwhy.start_run(BEHAVIOURS, "--", "endless", preexec_fn=as_a_job)
    return process, int(process.stdout.readline())


@pytest.mark.parametrize(("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM)])
def test_an_interrupt_keeps_the_finished_launches(warpwhy, send, number):
    process, child = start_endless(warpwhy)
    send(process.pid, number)
    result = warpwhy.finish(process)
    assert (result.status, kernels_launched(result)) == (128 + number, ["first"])
    assert "first" in result.stderr
    assert not is_running(child)


def test_the_program_does_not_outlive_a_killed_warpwhy(warpwhy):
    process, child = start_endless(warpwhy)
    process.kill()
    process.communicate()
    assert eventually(lambda: not is_running(child))


def test_stop_after(warpwhy):
    result = warpwhy.run("--stop-after", 3, BEHAVIOURS, "--", "repeat", 100)
    assert (result.status, kernels_launched(result)) == (0, ["first", "repeated", "repeated"])


def test_kernels_that_are_left_out_of_the_report_still_run(warpwhy):
    result = warpwhy.run("--kernel", "^fir", BEHAVIOURS, "--", "repeat", 5)
    assert (result.stdout, kernels_launched(result)) == ("5\n", ["first"])


def test_a_kernel_pattern_that_is_malformed_is_refused(warpwhy):
    warpwhy.run("--kernel", "(", BEHAVIOURS).assert_refused("--kernel")


def kernel_entries(result):
    return [line for line in result.stderr.splitlines() if line.startswith("  launches ")]


def test_ten_thousand_launches_are_one_entry(warpwhy):
    few, many = (warpwhy.run(BEHAVIOURS, "--", "repeat", count) for count in (2, 10000))
    assert many.stdout == "10000\n"
    assert len(many.saved["launches"]) == 10001
    assert "10,000" in many.stderr
    assert len(kernel_entries(many)) == len(kernel_entries(few)) == 2


def test_a_grid_of_100_million_threads_takes_under_100_mib(warpwhy):
    blocks, peak_kibibytes = map(int, warpwhy.run("--jobs=2", BEHAVIOURS, "--", "huge-grid").stdout.split())
    assert blocks == 400000
    if SANITIZED:
        pytest.skip("the peak includes the sanitizer's own memory")
    assert peak_kibibytes < 100 * 1024


def test_an_unsupported_instruction_stops_with_its_name_and_line(warpwhy):
    result = warpwhy.run(BEHAVIOURS, "--", "unsupported-instruction")
    result.assert_refused("multimem", f"behaviours.cu:{line_of(BEHAVIOURS, 'multimem')}")
    assert kernels_launched(result) == ["first"]


def test_an_unsupported_call_stops_with_its_name_and_line(warpwhy):
    call = "cudaGraphicsUnregisterResource"
    result = warpwhy.run(BEHAVIOURS, "--", "unsupported-call")
    result.assert_refused(call, f"behaviours.cu:{line_of(BEHAVIOURS, call)}")


def test_a_failure_is_printed_even_if_the_report_goes_to_a_file(warpwhy, tmp_path):
    warpwhy.run("-o", tmp_path / "report", BEHAVIOURS, "--", "unsupported-instruction").assert_refused("multimem")
