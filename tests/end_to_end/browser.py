"""Headless Chromium, driven through the DevTools protocol on a pair of pipes."""

import fcntl
import json
import os
import select
import shutil
import subprocess

from harness import LIMIT_SECONDS

CHROMIUM = shutil.which("chromium-headless-shell")


class Browser:
    def __init__(self, folder):
        its_input, self.commands = os.pipe()
        self.answers, its_output = os.pipe()

        def place_pipes():
            copies = [fcntl.fcntl(pipe, fcntl.F_DUPFD, 5) for pipe in (its_input, its_output)]
            os.dup2(copies[0], 3)
            os.dup2(copies[1], 4)

        # The sandbox cannot start as root or in most containers, and the pages are the tests' own.
        flags = ["--remote-debugging-pipe", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"]
        flags += ["--disable-background-networking", "--log-level=3"]
        self.process = subprocess.Popen(
            [CHROMIUM, *flags, f"--user-data-dir={folder}"], preexec_fn=place_pipes, close_fds=False
        )
        os.close(its_input)
        os.close(its_output)
        self.unread = b""
        self.events = []
        self.last_id = 0
        self.session = {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Log", "Runtime"):
            self.call(f"{domain}.enable")

    def close(self):
        os.close(self.commands)  # Which ends it.
        self.process.wait(LIMIT_SECONDS)
        os.close(self.answers)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.answers], [], [], LIMIT_SECONDS)[0], "Chromium does not answer"
            chunk = os.read(self.answers, 1 << 20)
            assert chunk, "Chromium has ended"
            self.unread += chunk
        text, _, self.unread = self.unread.partition(b"\0")
        message = json.loads(text)
        if "method" in message:
            self.events.append(message)
        return message

    def call(self, method, **parameters):
        self.last_id += 1
        command = {"id": self.last_id, "method": method, "params": parameters, **self.session}
        os.write(self.commands, json.dumps(command).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.last_id:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event["method"] == method]

    def open(self, file, width, scheme="light"):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=800, deviceScaleFactor=1, mobile=False)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.events.clear()
        self.call("Page.navigate", url=file.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        return self.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map(node => node.textContent)")
