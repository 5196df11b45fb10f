"""Timing and reporting that all benchmarks share. A missed target is shown, never raised."""

import gc
import sys
import time

LARGE = "--large" in sys.argv


def best_of(work, rounds=5):
    """The shortest time of `work()` in seconds."""
    return side_by_side(work, rounds=rounds)[0]


def side_by_side(*works, rounds=5):
    """The shortest time of each in seconds. They take turns, so that load hits all alike."""
    best = [float("inf")] * len(works)
    for _ in range(rounds):
        for index, work in enumerate(works):
            gc.collect()
            started = time.perf_counter()
            work()
            best[index] = min(best[index], time.perf_counter() - started)
    return best


def heading(title):
    print(f"\n## {title}\n\n| Work | Edgewise | Peer | Ratio | Target | Met |")
    print("|---|---|---|---|---|---|", flush=True)


def against_peer(work, ours, peer, theirs, unit, ratio=None):
    """A row where less is better, and we aim to be `ratio` times better than `peer`."""
    found = theirs / ours
    target = (f"{ratio:g}x", _verdict(found >= ratio)) if ratio else ("", "")
    _row(work, _amount(ours, unit), f"{peer} {_amount(theirs, unit)}", f"{found:.1f}x", *target)


def against_limit(work, ours, unit, limit=None):
    """A row where we aim to stay at or under `limit`."""
    target = (_amount(limit, unit), _verdict(ours <= limit)) if limit else ("", "")
    _row(work, _amount(ours, unit), "", "", *target)


def _amount(value, unit):
    return f"{value:,.0f} {unit}" if abs(value) >= 100 else f"{value:.3g} {unit}"


def _verdict(met):
    return "yes" if met else "**no**"


def _row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)
