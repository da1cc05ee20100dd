import re
import subprocess
import sys
from types import SimpleNamespace

import pytest


@pytest.fixture
def serve():
    """Starts `samehand collect study` in a process of its own, on a free loopback port."""
    started = []

    def start(*words, port=0):
        line = [sys.executable, "-m", "samehand", "collect", "study", "--port", port, *words]
        process = subprocess.Popen(
            list(map(str, line)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        started.append(process)
        greeting = process.stdout.readline()
        found = re.search(r"http://127\.0\.0\.1:(\d+)/", greeting)
        assert found, greeting

        def crash():
            """Gives what it had printed since the greeting."""
            process.kill()
            return process.communicate()[0]

        return SimpleNamespace(url=found[0], port=int(found[1]), crash=crash)

    yield start
    for process in started:
        with process:
            process.kill()
