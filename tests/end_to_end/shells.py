"""Presses Tab in real shells."""

import contextlib
import os
import shlex
import subprocess

from harness import LIMIT_SECONDS

INTERACTIVE = {"bash": ["bash", "--norc", "--noprofile", "-i"], "zsh": ["zsh", "-f", "-i"]}


def complete_in_fish(start_up, lines, folder):
    script = start_up + "".join(f"\ncomplete -C {shlex.quote(line)}; echo @" for line in lines)
    done = subprocess.run(["fish", "-c", script], cwd=folder, env=at_home(folder), capture_output=True, text=True)
    assert done.stderr == ""
    offers = [[offer.split("\t")[0] for offer in answer.splitlines() if offer] for answer in done.stdout.split("@")]
    return [found[0] if len(found) == 1 else line.split(" ")[-1] for line, found in zip(lines, offers, strict=False)]


def at_home(folder):
    return {"PATH": os.environ["PATH"], "HOME": str(folder), "TERM": "xterm"}


def complete(shell, start_up, lines, folder):
    """The last word of each line after a Tab at its end. A word with no single completion stays as it is."""
    if shell == "fish":
        return complete_in_fish(start_up, lines, folder)
    record = 'warpwhy() { printf "%s\\n" "${@: -1}" >> .completed; }'
    keyboard, terminal = os.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], terminal)
    command = ["timeout", "--foreground", "--signal=KILL", str(LIMIT_SECONDS), *INTERACTIVE[shell]]
    with subprocess.Popen(["setsid", "--ctty", *command], cwd=folder, env=at_home(folder), **streams):
        os.close(terminal)
        os.write(keyboard, "\n".join([start_up, record, *(line + "\t" for line in lines), "exit\n"]).encode())
        with contextlib.suppress(OSError):  # Reading fails once the shell has gone.
            while os.read(keyboard, 4096):
                pass
    os.close(keyboard)
    return (folder / ".completed").read_text().splitlines()
