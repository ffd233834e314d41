# SPDX-License-Identifier: GPL-3.0-or-later
"""Times gr_amc evaluate on one worker and on two, each with one thread. Keep two cores idle.

python -m qa.scaling [OPTION...], from python/amc. The options go to gr_amc evaluate.
"""

import sys
import time

from .processes import finish, start
from .support import scratch


def timed(workers):
    options = "--model", "radioml", "--threads", 1, "--device", "cpu", *sys.argv[1:]
    began = time.perf_counter()
    report = finish(start("evaluate", *options, "--workers", workers, "--output", scratch("r")))
    seconds = time.perf_counter() - began
    print(
        f"{workers} workers: {seconds:.1f} s for the whole command; {report['times']}", flush=True
    )
    return report["results"], seconds


if __name__ == "__main__":
    (two, fast), (one, slow) = timed(2), timed(1)
    print(f"{slow / fast:.2f} times as fast; the same figures: {one == two}")
    sys.exit(one != two or slow / fast < 1.7)
