"""The host's use of managed and pinned memory is reported when it comes too early, and only then."""

import pytest
from harness import SUBJECTS, line_of

SOURCE = SUBJECTS / "early_access.cu"


@pytest.mark.parametrize("host", ["late", "variable", "wrong_stream"])
def test_an_early_read_is_an_error_at_its_line(warpwhy, host):
    (finding,) = warpwhy.run(SOURCE, "--", host).findings("read-before-sync")
    assert (finding["severity"], finding["line"]) == ("error", line_of(SOURCE, f"// {host}"))
    if host == "late":
        assert finding["related"][0]["line"] == line_of(SOURCE, "The launch.")


@pytest.mark.parametrize("host", ["other_half", "event", "default_stream", "query", "callback", "file"])
def test_a_correct_host_is_left_alone(warpwhy, host):
    result = warpwhy.run(SOURCE, "--", host)
    assert (result.status, result.stdout, result.findings("read-before-sync")) == (0, "7\n", [])


def test_polling_is_a_note_and_excuses_what_follows(warpwhy):
    result = warpwhy.run(SOURCE, "--", "poll")
    (finding,) = result.findings("read-before-sync")
    assert (result.stdout, finding["severity"], finding["line"]) == ("7\n", "note", line_of(SOURCE, "// poll"))
