"""Prints time and memory by size, and how many times quicker than each peer samehand was."""

from tabulate import tabulate


def pytest_terminal_summary(terminalreporter, config):
    benchmarks = [each for each in config._benchmarksession.benchmarks if each.stats]
    terminalreporter.write_line(f"{growth(benchmarks)}\n\n{ratios(benchmarks)}")


def growth(benchmarks):
    rows = {}
    for benchmark in benchmarks:
        if size := (info := benchmark.extra_info).get("size"):
            cell = f"{info['cpu']:.3f} s, {info['megabytes']:.0f} MB"
            rows.setdefault(benchmark.group, {"Work": benchmark.group})[size] = cell
    return tabulate(rows.values(), "keys", "github")


def ratios(benchmarks):
    groups = {}
    for benchmark in benchmarks:
        if "who" in benchmark.extra_info:
            seconds = benchmark.stats.min / benchmark.extra_info.get("units", 1)
            groups.setdefault(benchmark.group, []).append(
                {**benchmark.extra_info, "seconds": seconds}
            )
    rows = []
    for work, entries in groups.items():
        ours = min((e["seconds"] for e in entries if e["who"] == "samehand"), default=None)
        for peer in (entry for entry in entries if ours and entry["who"] != "samehand"):
            target = f"{peer['target']}×" if peer.get("target") else ""
            times = duration(ours), peer["who"], duration(peer["seconds"])
            rows.append([work, *times, f"{peer['seconds'] / ours:,.1f}×", target])
    headers = ["Work", "samehand", "Peer", "Peer's time", "Ratio", "Target"]
    return tabulate(rows, headers, "github", disable_numparse=True) if rows else ""


def duration(seconds):
    unit, size = next(
        (u, s)
        for u, s in (("s", 1), ("ms", 1e-3), ("µs", 1e-6), ("ns", 1e-9))
        if seconds >= s or u == "ns"
    )
    return f"{seconds / size:.3g} {unit}"
