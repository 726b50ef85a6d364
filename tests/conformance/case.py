"""A case is a list of steps: bytes to send, and checks of what has come back."""

import ssl
from collections.abc import Callable
from contextlib import closing

from client import Client, Failure
from engine import Engine
from transport import Transport

Check = Callable[[Client], None]


class Case:
    """Its title starts with the section that it tests. Unless `greet` is off, prefaces go first."""

    def __init__(
        self,
        title: str,
        *steps: bytes | Check,
        greet: bool = True,
        tls: ssl.TLSVersion = ssl.TLSVersion.TLSv1_3,
    ) -> None:
        if isinstance(steps[-1], bytes):
            raise TypeError(f"{title}: the last step must be a check")
        self.title = title
        self.steps = steps
        self.greet = greet
        self.tls = tls

    def run(self, engine: Engine) -> None:
        """Raise `Failure` if a check fails."""
        try:
            with closing(Transport(engine, self.tls)) as transport:
                self._take_steps(Client(transport))
        except OSError as error:
            raise Failure(f"the connection has failed: {error!r}") from error

    def _take_steps(self, client: Client) -> None:
        if self.greet:
            client.greet()
        # Bytes that follow one another go in one write, so that a case never races the engine.
        unsent = b""
        for step in self.steps:
            if isinstance(step, bytes):
                unsent += step
                continue
            client.send(unsent)
            unsent = b""
            step(client)
