"""A case is a list of steps, each of which acts on a connection or checks what has come back."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field

from aioquic.buffer import Buffer
from aioquic.quic import events
from pylsqpack import Decoder

from client import Failure
from engine import HOST, LOOPBACK, Engine
from http3.quic import Quic, configuration
from http3.wire import CONTROL, IS_CONTROL, Kind, frame


@dataclass
class Stream:
    """What the engine has done with one stream."""

    data: bytes = b""
    ended: bool = False
    reset: int | None = None
    stopped: int | None = None
    fields: dict[str, str] = field(default_factory=dict)
    body: bytes = b""


def frames_in(data: bytes) -> list[tuple[int, bytes]]:
    """Each kind with its payload."""
    buffer = Buffer(data=data)
    found = []
    while not buffer.eof():
        found.append((buffer.pull_uint_var(), buffer.pull_bytes(buffer.pull_uint_var())))
    return found


class Client:
    """A connection on which a case may write any bytes to any stream."""

    def __init__(self, engine: Engine, window: int | None) -> None:
        self.streams: dict[int, Stream] = defaultdict(Stream)
        self.is_connected = False
        settings = configuration(HOST, engine.certificate)
        settings.max_stream_data = window or settings.max_stream_data
        self.quic = Quic((LOOPBACK, engine.port), settings, self._record)

    def _record(self, event: events.QuicEvent) -> None:
        match event:
            case events.HandshakeCompleted():
                self.is_connected = True
            case events.StreamDataReceived():
                self.streams[event.stream_id].data += event.data
                self.streams[event.stream_id].ended |= event.end_stream
            case events.StreamReset():
                self.streams[event.stream_id].reset = event.error_code
            case events.StopSendingReceived():
                self.streams[event.stream_id].stopped = event.error_code

    def response(self, stream_id: int) -> Stream:
        """Wait for all of it, and decode it."""
        stream = self.streams[stream_id]
        self.quic.wait(f"stream {stream_id}", lambda: stream.ended or stream.reset is not None)
        if stream.reset is not None:
            raise Failure(f"stream {stream_id} was reset with {stream.reset:#x}")
        (kind, section), *rest = frames_in(stream.data)
        if kind != Kind.HEADERS or any(kind != Kind.DATA for kind, _ in rest):
            raise Failure(f"stream {stream_id} is not HEADERS and then DATA")
        _, pairs = Decoder(0, 0).feed_header(stream_id, section)
        stream.fields = {name.decode(): value.decode() for name, value in pairs}
        stream.body = b"".join(payload for _, payload in rest)
        return stream


Step = Callable[[Client], None]


class Case:
    """Its title starts with the section that it tests. Unless `greet` is off, settings go first."""

    def __init__(
        self, title: str, *steps: Step, greet: bool = True, window: int | None = None
    ) -> None:
        self.title = title
        self.steps = steps
        self.greet = greet
        self.window = window

    def run(self, engine: Engine) -> None:
        """Raise `Failure` if a check fails."""
        client = Client(engine, self.window)
        with closing(client.quic):
            client.quic.wait("the handshake", lambda: client.is_connected)
            if self.greet:
                client.quic.connection.send_stream_data(CONTROL, IS_CONTROL + frame(Kind.SETTINGS))
            for step in self.steps:
                step(client)
