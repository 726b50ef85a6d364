"""The engine under test: a few links, one page and a certificate of its own, on loopback."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

from pylsqpack import Decoder

LOOPBACK = "127.0.0.1"
HOST = "go.example"
LINK = "/link"
DESTINATION = "https://example.org/destination"
# An unknown path is answered with a page, and flow control needs a body to hold back.
UNKNOWN = "/unknown"
PAGE = b"0123456789abcdef" * 1024
# Only a failure waits this long.
PATIENCE_S = 30


@dataclass
class Engine:
    """A running engine, and how to reach it over TLS."""

    process: subprocess.Popen[bytes]
    port: int
    certificate: Path


@contextmanager
def start(carom: Path, driver: str, directory: Path) -> Iterator[Engine]:
    """Run an engine in `directory` for the length of the block."""
    prepare(carom, directory)
    plain_port, tls_port, admin_port = free_ports(3)
    flags = (
        f"engine --snapshot links.snapshot --io {driver} --cores 1 --log-level warn"
        f" --listen {LOOPBACK}:{plain_port} --admin {LOOPBACK}:{admin_port}"
        f" --tls-listen {LOOPBACK}:{tls_port} --tls-cert cert.pem --tls-key key.pem --http3"
    )
    # None of the caller's CAROM_* variables may reach it.
    variables = {"HOME": str(directory)}
    with subprocess.Popen([carom, *flags.split()], cwd=directory, env=variables) as process:
        try:
            await_readiness(process, admin_port)
            yield Engine(process, tls_port, directory / "cert.pem")
        finally:
            process.kill()


def static_fields() -> Iterator[tuple[int, str, str]]:
    """QPACK's static table, as ls-qpack has it, without the fields that decide what is asked."""
    for index in range(99):
        line = bytes([0xC0 | index] if index < 63 else [0xFF, index - 63])
        _, [(name, value)] = Decoder(0, 0).feed_header(0, b"\0\0" + line)
        if not name.startswith(b":"):
            yield index, name.decode(), value.decode()


def prepare(carom: Path, directory: Path) -> None:
    """Write the snapshot, the certificate and its key."""
    (directory / "links.tsv").write_text(f"{LINK[1:]}\t{DESTINATION}\n")
    routed = [
        {
            "short_code": f"field{index}",
            "long_url": "/missed",
            "routes": [{"when": {"header": {name: value or "v"}}, "long_url": "/matched"}],
        }
        for index, name, value in static_fields()
    ]
    (directory / "routed.json").write_text(json.dumps(routed))
    (directory / "page.html").write_bytes(PAGE)
    build = "snapshot build links.tsv routed.json --unknown-page page.html -o links.snapshot"
    certify = (
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
        f" -subj /CN={HOST} -addext subjectAltName=DNS:{HOST}"
    )
    for command in ([str(carom), *build.split()], ["openssl", *certify.split()]):
        ran = subprocess.run(command, cwd=directory, capture_output=True, text=True, check=False)
        if ran.returncode != 0:
            sys.exit(f"{command[0]} has failed:\n{ran.stderr}")


def free_ports(count: int) -> list[int]:
    """Different ports that nothing listens on."""
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in sockets]


def await_readiness(process: subprocess.Popen[bytes], admin_port: int) -> None:
    """Return once /readyz answers 200."""
    deadline = time.monotonic() + PATIENCE_S
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(OSError), closing(HTTPConnection(LOOPBACK, admin_port, PATIENCE_S)) as admin:
            admin.request("GET", "/readyz")
            if admin.getresponse().status == 200:
                return
        time.sleep(0.01)
    sys.exit("the engine has not become ready")
