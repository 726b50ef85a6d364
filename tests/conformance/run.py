"""Checks an engine's HTTP/2 and HTTP/3 against RFC 9113, 7541, 9114 and 9204, with both drivers.

Usage: run.py CAROM [TEXT]

With TEXT, only the cases whose title contains it are run.
"""

import sys
import tempfile
from pathlib import Path

import engine
from case import Case
from cases import connection, field_blocks, flow_control, promises, requests, streams
from client import Failure
from http3 import case as http3_case
from http3 import control_cases, request_cases

DRIVERS = ["uring", "epoll"]
TABLES = [connection, streams, flow_control, requests, field_blocks, promises]
HTTP3_TABLES = [control_cases, request_cases]
AnyCase = Case | http3_case.Case


def count_failures(cases: list[AnyCase], running: engine.Engine, driver: str) -> int:
    """Run each case on a connection of its own, and print those that fail."""
    failures = 0
    for case in cases:
        try:
            case.run(running)
        except Failure as failure:
            failures += 1
            print(f"FAILED ({driver}) {case.title}\n    {failure}")
        # A crash closes the connection, which a case may have taken for a connection error.
        if running.process.poll() is not None:
            sys.exit(f"the engine has ended during: {case.title}")
    print(f"{driver}: {len(cases) - failures} passed, {failures} failed")
    return failures


def main() -> None:
    """Exit with 1 if any case fails."""
    if len(sys.argv) not in (2, 3):
        sys.exit(__doc__)
    carom = Path(sys.argv[1]).resolve()
    text = "".join(sys.argv[2:])
    cases = [case for table in TABLES + HTTP3_TABLES for case in table.CASES if text in case.title]
    if not cases:
        sys.exit(f"no case has {text!r} in its title")
    failures = 0
    for driver in DRIVERS:
        with (
            tempfile.TemporaryDirectory() as directory,
            engine.start(carom, driver, Path(directory)) as running,
        ):
            failures += count_failures(cases, running, driver)
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
