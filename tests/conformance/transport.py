"""A TLS connection that can still be read after a write has failed.

The engine may close while a case is sending, and the GOAWAY that it sent first must not be lost.
"""

import socket
import ssl
from contextlib import suppress

from engine import HOST, LOOPBACK, PATIENCE_S, Engine


class Transport:
    """A connection that has negotiated h2."""

    def __init__(self, engine: Engine, version: ssl.TLSVersion) -> None:
        context = ssl.create_default_context(cafile=engine.certificate)
        context.set_alpn_protocols(["h2"])
        context.maximum_version = version
        self.socket = socket.create_connection((LOOPBACK, engine.port), PATIENCE_S)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.incoming = ssl.MemoryBIO()
        self.outgoing = ssl.MemoryBIO()
        self.tls = context.wrap_bio(self.incoming, self.outgoing, server_hostname=HOST)
        while not self._shake_hands():
            self._flush()
            self._fill()
        if self.tls.selected_alpn_protocol() != "h2":
            raise ConnectionError("the engine has not chosen h2")

    def send(self, data: bytes) -> None:
        """Send `data` in one write. If the engine has closed, `receive` will say so."""
        with suppress(ssl.SSLError):
            self.tls.write(data)
        self._flush()

    def receive(self) -> bytes:
        """The next bytes, or none once the engine has closed."""
        while True:
            try:
                return self.tls.read(65_536)
            except ssl.SSLWantReadError:
                self._fill()
            except (ssl.SSLEOFError, ssl.SSLZeroReturnError):
                return b""

    def close(self) -> None:
        """Hang up."""
        self.socket.close()

    def _shake_hands(self) -> bool:
        try:
            self.tls.do_handshake()
        except ssl.SSLWantReadError:
            return False
        return True

    def _flush(self) -> None:
        with suppress(ConnectionError):
            self.socket.sendall(self.outgoing.read())

    def _fill(self) -> None:
        try:
            received = self.socket.recv(65_536)
        except ConnectionResetError:
            received = b""
        if received:
            self.incoming.write(received)
        else:
            self.incoming.write_eof()
