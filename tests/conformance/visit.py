"""Asks an engine through aioquic's own HTTP/3, and prints the answers as JSON.

Usage: visit.py IP:PORT HOST AUTHORITY_PEM MANNER REQUESTS_JSON

A request has a `path`, and may have a `method`, `headers` and a `body`. All go on one connection.
With the MANNER `new`, that is all. With `early`, the visitor comes back with a ticket and sends
them with its hello. With `replayed`, it sends nothing after that hello, which is then sent again
from other ports. `forged` is the same, but the hello comes from another address than the ticket
went to. A request is `null` if it has no answer a second after the server's first flight.
"""

import json
import socket
import sys
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from aioquic.h3.connection import H3Connection
from aioquic.h3.events import DataReceived, HeadersReceived
from aioquic.quic.configuration import QuicConfiguration
from aioquic.quic.events import HandshakeCompleted, QuicEvent

from http3.quic import Quic, configuration

REPLAYS = 8
OTHER_ADDRESS = "127.0.0.2"
Json = dict[str, Any]


class Visitor:
    """Its requests are sent as soon as it has keys for them."""

    def __init__(
        self, address: tuple[str, int], settings: QuicConfiguration, requests: list[Json]
    ) -> None:
        self.quic = Quic(address, settings, self._record)
        self.http = H3Connection(self.quic.connection)
        self.is_connected = False
        self.partial: dict[int, Json] = {}
        self.answers: dict[int, Json] = {}
        self.streams = [self._ask(settings.server_name or "", request) for request in requests]

    def _ask(self, host: str, request: Json) -> int:
        stream = self.quic.connection.get_next_available_stream_id()
        fields = {
            ":method": request.get("method", "GET"),
            ":scheme": "https",
            ":authority": host,
            ":path": request["path"],
            **request.get("headers", {}),
        }
        encoded = [(name.encode(), value.encode()) for name, value in fields.items()]
        self.http.send_headers(stream, encoded, end_stream="body" not in request)
        if "body" in request:
            self.http.send_data(stream, request["body"].encode(), end_stream=True)
        return stream

    def _record(self, quic_event: QuicEvent) -> None:
        self.is_connected |= isinstance(quic_event, HandshakeCompleted)
        for event in self.http.handle_event(quic_event):
            if isinstance(event, HeadersReceived):
                fields = {name.decode(): value.decode() for name, value in event.headers}
                self.partial[event.stream_id] = {"body": "", **fields}
            elif isinstance(event, DataReceived):
                self.partial[event.stream_id]["body"] += event.data.decode("latin-1")
            else:
                continue
            if event.stream_ended:
                self.answers[event.stream_id] = self.partial[event.stream_id]

    def replay(self) -> None:
        """Send the first flight, and only ever copies of it."""
        flight = self.quic.send()
        self.quic.is_muted = True
        self.quic.wait("the server's first flight", lambda: self.is_connected)
        for _ in range(REPLAYS):
            with socket.socket(type=socket.SOCK_DGRAM) as other:
                for datagram in flight:
                    other.sendto(datagram, self.quic.address)
        end = time.monotonic() + 1
        self.quic.wait("a second to pass", lambda: time.monotonic() > end)


def main() -> None:
    """Exit with 1 if the connection fails."""
    server, host, authority, manner, requests = sys.argv[1:]
    ip, port = server.split(":")
    address = (ip, int(port))
    settings = configuration(host, Path(authority))
    if manner != "new":
        with closing(Visitor(address, settings, []).quic) as first:
            first.wait("a ticket", lambda: first.tickets)
            settings.session_ticket = first.tickets[0]
    visitor = Visitor(address, settings, json.loads(requests))
    with closing(visitor.quic):
        if manner == "forged":
            visitor.quic.move_to(OTHER_ADDRESS)
        if manner in ("replayed", "forged"):
            visitor.replay()
        else:
            visitor.quic.wait("the answers", lambda: len(visitor.answers) == len(visitor.streams))
    print(json.dumps([visitor.answers.get(stream) for stream in visitor.streams]))


if __name__ == "__main__":
    main()
