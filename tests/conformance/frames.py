"""The bytes that a case sends. Libraries refuse to make wrong frames, so they are made here."""

import struct
from collections.abc import Sequence
from enum import IntEnum

from h2.errors import ErrorCodes
from h2.settings import SettingCodes
from hpack.hpack import encode_integer

from engine import HOST, LINK, UNKNOWN

PREFACE = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"
HEADER_BYTES = 9
FRAME_BYTES_DEFAULT = 16_384
WINDOW_DEFAULT = 65_535
WINDOW_MAX = 2**31 - 1
RESERVED_BIT = 2**31

ACK = 0x01
END_STREAM = 0x01
END_HEADERS = 0x04
PADDED = 0x08
HAS_PRIORITY = 0x20
END_BOTH = END_STREAM | END_HEADERS


class Type(IntEnum):
    """A frame's type."""

    DATA = 0
    HEADERS = 1
    PRIORITY = 2
    RST_STREAM = 3
    SETTINGS = 4
    PUSH_PROMISE = 5
    PING = 6
    GOAWAY = 7
    WINDOW_UPDATE = 8
    CONTINUATION = 9
    UNKNOWN = 0xEE


Field = tuple[str, str]
METHOD = (":method", "GET")
SCHEME = (":scheme", "https")
AUTHORITY = (":authority", HOST)
PATH = (":path", LINK)
GET = [METHOD, SCHEME, AUTHORITY, PATH]
GET_PAGE = [METHOD, SCHEME, AUTHORITY, (":path", UNKNOWN)]


def string(text: str) -> bytes:
    """An HPACK string without Huffman coding. Each character stands for one byte."""
    return bytes(encode_integer(len(text), 7)) + text.encode("latin-1")


def block(fields: Sequence[Field]) -> bytes:
    """A field block of literals, which neither reads nor changes the dynamic table."""
    return b"".join(b"\x00" + string(name) + string(value) for name, value in fields)


def frame(kind: Type, stream: int, payload: bytes = b"", flags: int = 0) -> bytes:
    """Any frame, right or wrong."""
    return len(payload).to_bytes(3, "big") + struct.pack(">BBI", kind, flags, stream) + payload


def headers(payload: bytes, stream: int = 1, flags: int = END_BOTH) -> bytes:
    """HEADERS."""
    return frame(Type.HEADERS, stream, payload, flags)


def continuation(payload: bytes, stream: int = 1, flags: int = END_HEADERS) -> bytes:
    """CONTINUATION."""
    return frame(Type.CONTINUATION, stream, payload, flags)


def request(fields: Sequence[Field] = GET, stream: int = 1) -> bytes:
    """A field block that ends its stream: a whole request, or trailers."""
    return headers(block(fields), stream)


def begin(fields: Sequence[Field] = GET, stream: int = 1) -> bytes:
    """A request that leaves its stream open for a body."""
    return headers(block(fields), stream, END_HEADERS)


def data(payload: bytes = b"body", stream: int = 1, flags: int = END_STREAM) -> bytes:
    """DATA."""
    return frame(Type.DATA, stream, payload, flags)


def padded(payload: bytes, padding: int) -> bytes:
    """The payload of a frame with the PADDED flag."""
    return bytes([padding]) + payload + bytes(padding)


def dependency(parent: int) -> bytes:
    """The priority fields of HEADERS and PRIORITY."""
    return struct.pack(">IB", parent, 15)


def priority(stream: int = 1, parent: int = 0) -> bytes:
    """PRIORITY."""
    return frame(Type.PRIORITY, stream, dependency(parent))


def reset(stream: int = 1, code: int = ErrorCodes.CANCEL) -> bytes:
    """RST_STREAM."""
    return frame(Type.RST_STREAM, stream, struct.pack(">I", code))


def settings(*values: tuple[int, int]) -> bytes:
    """SETTINGS."""
    return frame(Type.SETTINGS, 0, b"".join(struct.pack(">HI", *value) for value in values))


def initial_window(size: int) -> bytes:
    """SETTINGS with the window that streams start with."""
    return settings((SettingCodes.INITIAL_WINDOW_SIZE, size))


def ping(payload: bytes = b"anything", flags: int = 0) -> bytes:
    """PING."""
    return frame(Type.PING, 0, payload, flags)


def goaway(code: int, debug: bytes = b"") -> bytes:
    """GOAWAY."""
    return frame(Type.GOAWAY, 0, struct.pack(">II", 0, code) + debug)


def window_update(increment: int, stream: int = 1) -> bytes:
    """WINDOW_UPDATE."""
    return frame(Type.WINDOW_UPDATE, stream, struct.pack(">I", increment))


# With no window, the engine cannot finish the page. Stream 1 then stays in the named state.
OPEN = initial_window(0) + begin(GET_PAGE)
HALF_CLOSED_REMOTE = initial_window(0) + request(GET_PAGE)
