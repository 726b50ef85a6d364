"""One connection: sends what it is given, and records what the engine has answered."""

from collections import defaultdict
from dataclasses import dataclass, field

from h2.errors import ErrorCodes
from h2.settings import SettingCodes
from hpack import Decoder, HPACKError
from hyperframe import frame as parsed
from hyperframe.exceptions import HyperframeError

import frames
from transport import Transport


class Failure(Exception):
    """The engine has done something that the case does not allow."""


@dataclass
class Stream:
    """What the engine has sent on one stream."""

    fields: dict[str, str] = field(default_factory=dict)
    body: bytes = b""
    ended: bool = False
    reset: ErrorCodes | None = None
    # The engine's WINDOW_UPDATEs, less the DATA that `upload` has sent.
    credit: int = 0

    @property
    def status(self) -> int | None:
        """The response's status, once there is one."""
        return int(self.fields[":status"]) if self.fields else None

    def __str__(self) -> str:
        ended = ", END_STREAM" if self.ended else ""
        reset = "" if self.reset is None else f", RST_STREAM({self.reset.name})"
        return f"status {self.status}, {len(self.body)} bytes{ended}{reset}"


class Client:
    """Also fails a case in which the engine's own frames break a rule."""

    def __init__(self, transport: Transport) -> None:
        self.transport = transport
        self.streams: defaultdict[int, Stream] = defaultdict(Stream)
        self.settings: dict[int, int] | None = None
        self.settings_acks = 0
        self.ping_acks: list[bytes] = []
        self.goaway: ErrorCodes | None = None
        self.closed = False
        # The connection's window for DATA to the engine.
        self.window = frames.WINDOW_DEFAULT
        self.decoder = Decoder()
        self._unread = b""

    def __str__(self) -> str:
        streams = [f"stream {number}: {stream}" for number, stream in self.streams.items()]
        goaway = [] if self.goaway is None else [f"GOAWAY({self.goaway.name})"]
        return "; ".join([*streams[-3:], *goaway, "closed" if self.closed else "still open"])

    def send(self, data: bytes) -> None:
        """Send bytes as they are."""
        self.transport.send(data)

    def greet(self) -> None:
        """Exchange prefaces and acknowledge the engine's SETTINGS."""
        self.send(frames.PREFACE + frames.settings())
        while not self.closed and not self.settings_acks:
            self.receive()
        if self.closed:
            raise Failure(f"a valid preface was refused: {self}")
        self.send(frames.frame(frames.Type.SETTINGS, 0, flags=frames.ACK))

    def setting(self, code: SettingCodes, default: int) -> int:
        """One of the engine's settings."""
        return (self.settings or {}).get(code, default)

    def catch_up(self) -> None:
        """Read the engine's reaction to all that has been sent, with no need for a timer."""
        # A PING's answer may overtake other frames, but not by a whole round trip.
        for payload in (b"barrier1", b"barrier2"):
            self.send(frames.ping(payload))
            while not self.closed and payload not in self.ping_acks:
                self.receive()
            self.ping_acks = [ack for ack in self.ping_acks if ack != payload]

    def upload(self, stream: int, size: int) -> None:
        """Send `size` bytes of DATA within the windows, or as many as precede a reset."""
        state = self.streams[stream]
        while size and state.reset is None and not self.closed:
            if not self._room(state):
                self.catch_up()
                if not self._room(state) and state.reset is None:
                    raise Failure(f"no window is left for {size} more bytes: {self}")
                continue
            length = min(size, self._room(state), frames.FRAME_BYTES_DEFAULT)
            self.send(frames.data(bytes(length), stream, flags=0))
            size -= length
            state.credit -= length
            self.window -= length

    def receive(self) -> None:
        """Read one frame, with its CONTINUATIONs, or the end of the connection."""
        try:
            frame = self._read_frame()
            if frame is not None:
                self._record(frame)
        except (HyperframeError, HPACKError, ValueError) as error:
            raise Failure(f"the engine has sent something invalid: {error!r}") from error

    def _room(self, stream: Stream) -> int:
        initial = self.setting(SettingCodes.INITIAL_WINDOW_SIZE, frames.WINDOW_DEFAULT)
        return max(0, min(self.window, initial + stream.credit))

    def _read(self, size: int) -> memoryview:
        while not self.closed and len(self._unread) < size:
            received = self.transport.receive()
            self._unread += received
            self.closed = not received
        taken = self._unread[:size]
        self._unread = self._unread[size:]
        return memoryview(taken)

    def _read_frame(self) -> parsed.Frame | None:
        header = self._read(frames.HEADER_BYTES)
        if not header:
            return None
        frame, length = parsed.Frame.parse_frame_header(header)
        if length > frames.FRAME_BYTES_DEFAULT:
            raise Failure(f"the engine has sent a frame of {length} bytes")
        frame.parse_body(self._read(length))
        return frame

    def _record(self, frame: parsed.Frame) -> None:
        is_ack = "ACK" in frame.flags
        if self.settings is None and (is_ack or not isinstance(frame, parsed.SettingsFrame)):
            raise Failure(f"the engine's first frame must be its SETTINGS, and is {frame}")
        match frame:
            case parsed.SettingsFrame() if is_ack:
                self.settings_acks += 1
            case parsed.SettingsFrame():
                self.settings = (self.settings or {}) | frame.settings
            case parsed.PingFrame() if is_ack:
                self.ping_acks.append(frame.opaque_data)
            case parsed.PingFrame():
                self.send(frames.ping(frame.opaque_data, frames.ACK))
            case parsed.GoAwayFrame():
                self.goaway = ErrorCodes(frame.error_code)
            case parsed.WindowUpdateFrame() if frame.stream_id == 0:
                self.window += frame.window_increment
            case parsed.WindowUpdateFrame():
                self.streams[frame.stream_id].credit += frame.window_increment
            case parsed.RstStreamFrame() if self.streams[frame.stream_id].reset is None:
                self.streams[frame.stream_id].reset = ErrorCodes(frame.error_code)
            case parsed.HeadersFrame() | parsed.DataFrame():
                self._record_response(frame)
            case parsed.PushPromiseFrame() | parsed.ContinuationFrame():
                raise Failure(f"the engine has sent a stray {frame}")

    def _record_response(self, frame: parsed.HeadersFrame | parsed.DataFrame) -> None:
        stream = self.streams[frame.stream_id]
        if stream.ended or stream.reset is not None:
            raise Failure(f"the engine has sent {frame} on a stream that it had ended")
        if isinstance(frame, parsed.DataFrame):
            stream.body += frame.data
        elif stream.fields:
            raise Failure(f"the engine has answered stream {frame.stream_id} twice")
        else:
            fields = self.decoder.decode(self._read_block(frame))
            stream.fields = {str(name): str(value) for name, value in fields}
        stream.ended = "END_STREAM" in frame.flags

    def _read_block(self, first: parsed.HeadersFrame) -> bytes:
        block = first.data
        flags = first.flags
        while "END_HEADERS" not in flags:
            frame = self._read_frame()
            if not isinstance(frame, parsed.ContinuationFrame):
                raise Failure(f"the engine has interrupted a field block with {frame}")
            block += frame.data
            flags = frame.flags
        return block
