"""Runs commands at the same time, prints their output in turn, and fails if any of them fails.

python scripts/together.py mypy -p samehand + samehand check ci
"""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby


def run(command):
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)


def together(words):
    commands = [list(group) for plus, group in groupby(words, "+".__eq__) if not plus]
    codes = []
    with ThreadPoolExecutor(len(commands)) as pool:
        for done in pool.map(run, commands):
            print(f"{' '.join(done.args)}: exit code {done.returncode}", flush=True)
            sys.stdout.buffer.write(done.stdout)
            codes.append(done.returncode)
    return int(any(codes))


if __name__ == "__main__":
    sys.exit(together(sys.argv[1:]))
