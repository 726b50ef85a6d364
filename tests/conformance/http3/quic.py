"""One QUIC connection of aioquic's, on a blocking socket."""

import socket
import time
from collections.abc import Callable
from pathlib import Path

from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.connection import QuicConnection
from aioquic.quic.events import ConnectionTerminated, QuicEvent
from aioquic.tls import SessionTicket

from client import Failure
from engine import PATIENCE_S


def configuration(host: str, authority: Path) -> QuicConfiguration:
    """For a visitor of `host` who trusts only this certificate."""
    return QuicConfiguration(alpn_protocols=["h3"], server_name=host, cafile=str(authority))


class Quic:
    """Nothing is sent before the first `send` or `wait`."""

    def __init__(
        self,
        address: tuple[str, int],
        settings: QuicConfiguration,
        on_event: Callable[[QuicEvent], None],
    ) -> None:
        self.address = address
        self.on_event = on_event
        self.tickets: list[SessionTicket] = []
        self.terminated: ConnectionTerminated | None = None
        # It goes on receiving.
        self.is_muted = False
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.connect(address)
        self.connection = QuicConnection(
            configuration=settings, session_ticket_handler=self.tickets.append
        )
        self.connection.connect(address, time.monotonic())

    def move_to(self, ip: str) -> None:
        """Go on from another address of this machine."""
        self.socket.close()
        self.socket = socket.socket(type=socket.SOCK_DGRAM)
        self.socket.bind((ip, 0))
        self.socket.connect(self.address)

    def send(self) -> list[bytes]:
        """Send all that is due, and return it."""
        if self.is_muted:
            return []
        datagrams = [data for data, _ in self.connection.datagrams_to_send(time.monotonic())]
        for datagram in datagrams:
            self.socket.send(datagram)
        return datagrams

    def wait(self, what: str, holds: Callable[[], object]) -> None:
        """Raise `Failure` if the connection ends, or time runs out, before `holds` does."""
        deadline = time.monotonic() + PATIENCE_S
        while not holds():
            if self.terminated is not None or time.monotonic() > deadline:
                raise Failure(f"waited in vain for {what}; the connection's end: {self.terminated}")
            self.step()

    def step(self) -> None:
        """Send, and then take a datagram or a timeout."""
        self.send()
        timer = self.connection.get_timer() or 0
        self.socket.settimeout(min(max(timer - time.monotonic(), 0.001), 0.05))
        try:
            self.connection.receive_datagram(self.socket.recv(2048), self.address, time.monotonic())
        except TimeoutError:
            if time.monotonic() >= timer:
                self.connection.handle_timer(time.monotonic())
        while event := self.connection.next_event():
            if isinstance(event, ConnectionTerminated):
                self.terminated = event
            self.on_event(event)

    def close(self) -> None:
        """Tell the server, unless muted."""
        self.connection.close(error_code=0x100)
        self.send()
        self.socket.close()
