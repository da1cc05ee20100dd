"""The command as a real process: its streams, its signals, and plugins that end it."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals and the C library")

SUITE = '[[tasks]]\nname = "t"\ndata = "synthetic:users=4:sessions=2"\nsystems = ["./mine.py"]\n'
PRELUDE = "import atexit, ctypes, os, sys, time; libc = ctypes.CDLL(None)"
COMPARE = "compare", "synthetic:users=4:sessions=2", "./mine.py"
# As on systems that cannot fork.
SPAWNING = "from samehand.cli import main, supervisor; supervisor.FORKS = False; main.main()"
WAYS = pytest.mark.parametrize("way", [("-m", "samehand"), ("-c", SPAWNING)], ids=["own", "spawn"])


def start(*words, way=("-m", "samehand"), **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, *way, *words], text=True, **pipes | options)


@pytest.fixture
def gate(cli, plugin_file):
    plugin_file()
    Path("gate.toml").write_text(SUITE)
    assert cli("check", "gate.toml", "--update", "--junit", "junit.xml").code == 0


@pytest.mark.parametrize(
    ("words", "code"),
    [
        (["check", "gate.toml", "--junit", "junit.xml", "--summary", "summary.md"], 1),
        (COMPARE, 1),
        (["compare", "absent.csv"], 2),
        (["list", "suites"], 0),
    ],
)
def test_closed_pipes_change_no_exit_code_and_no_file(gate, plugin_file, words, code):
    plugin_file(prelude="print('loading')", on_fit="1 / 0")
    unread, pipe = os.pipe()
    os.close(unread)
    assert start(*words, stdout=pipe, stderr=pipe).wait() == code
    os.close(pipe)
    if "check" in words:
        assert "ZeroDivision" in ElementTree.parse("junit.xml").find(".//failure").get("message")
        assert "regressed" in Path("summary.md").read_text()


@pytest.mark.parametrize(
    "fault",
    [
        {"prelude": f"{PRELUDE}; os._exit(0)"},
        {"on_fit": "libc.exit(0)"},
        {"on_fit": "os.abort()"},
        {"score": "ctypes.string_at(0)"},
    ],
)
def test_a_plugin_that_ends_the_interpreter_is_named(gate, command, plugin_file, fault):
    plugin_file(**{"prelude": PRELUDE} | fault)
    result = command("check", "gate.toml", "--junit", "junit.xml")
    assert (result.returncode, result.stdout) == (1, "")
    assert "mine.py" in result.stderr.partition("while running")[2]
    assert "did not finish" in ElementTree.parse("junit.xml").find(".//error").get("message")


@WAYS
def test_a_crash_is_not_laid_on_the_plugin_beside_it(plugin_file, way):
    plugin_file("slow.py", prelude=PRELUDE, on_fit="time.sleep(60)")
    plugin_file(prelude=PRELUDE, on_fit="os._exit(0)")
    process = start(*COMPARE[:2], "./slow.py", "./mine.py", "--jobs", "4", way=way)
    _, err = process.communicate(timeout=50)
    assert (process.returncode, "./mine.py" in err, "slow.py" in err) == (1, True, False)


def test_a_plugin_cannot_choose_the_exit_code(cli, command, plugin_file):
    plugin_file(prelude=f"{PRELUDE}; atexit.register(os._exit, 0)", on_fit="1 / 0")
    assert command(*COMPARE).returncode == 1
    plugin_file(prelude=PRELUDE, on_fit="sys.exit(0)")
    assert cli("enrol", "profiles", COMPARE[1], "--system", "./mine.py").code == 1


@WAYS
def test_native_prints_stay_out_of_the_results(plugin_file, way):
    prints = "libc.printf(b'buffered'); os.system('echo child'); os.write(1, b'direct')"
    plugin_file(prelude=f"{PRELUDE}; atexit.register(print, 'last')", on_fit=prints)
    process = start(*COMPARE, "sklearn.svm.SVC:verbose=true", "--format", "json", way=way)
    out, err = process.communicate()
    assert (process.returncode, [row["status"] for row in json.loads(out)]) == (0, ["ok", "ok"])
    assert all(word in err for word in ("buffered", "child", "direct", "last", "nSV"))


@WAYS
@pytest.mark.parametrize(
    ("send", "name", "code"),
    [(os.killpg, "SIGINT", 130), (os.kill, "SIGTERM", -15), (os.kill, "SIGKILL", -9)],
)
def test_a_signal_leaves_nothing_running(plugin_file, tmp_path, way, send, name, code):
    plugin_file(prelude=PRELUDE, on_fit="open('fitting', 'w').close(); time.sleep(100)")
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    process = start(*COMPARE, way=way, start_new_session=True, env=environment)
    while not Path("fitting").exists():
        assert process.poll() is None
        time.sleep(0.01)
    send(process.pid, getattr(signal, name))
    _, err = process.communicate(timeout=30)  # the pipes close only when every process has gone
    assert (process.returncode, "Traceback" in err) == (code, False)


TWICE = """
from samehand.cli.main import main
for _ in range(2):
    try:
        main()
    except SystemExit as stop:
        assert not stop.code
"""


def test_main_can_be_called_twice_in_one_process():
    process = start("data", "info", COMPARE[1], "--format", "csv", way=("-c", TWICE))
    try:
        lines = process.communicate(timeout=120)[0].splitlines()
    finally:
        process.kill()
    assert process.returncode == 0 and len(lines) == 4 and lines[:2] == lines[2:]
