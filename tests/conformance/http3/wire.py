"""The frames and field sections that cases send, right or wrong."""

from enum import IntEnum

from aioquic.buffer import encode_uint_var as number
from pylsqpack import Encoder

from engine import HOST, LINK

Fields = list[tuple[str, str]]


class Kind(IntEnum):
    """The types of frame."""

    DATA = 0x0
    HEADERS = 0x1
    CANCEL_PUSH = 0x3
    SETTINGS = 0x4
    PUSH_PROMISE = 0x5
    GOAWAY = 0x7
    MAX_PUSH_ID = 0xD
    # One of those that are reserved so that nobody knows them.
    UNKNOWN = 0x1F * 1000 + 0x21


KINDS_OF_HTTP2 = [0x2, 0x6, 0x8, 0x9]
# A client's streams, in the order in which it may open them.
CONTROL, SECOND, THIRD = 2, 6, 10
SERVERS_CONTROL = 3
# What each type of stream starts with.
IS_CONTROL, IS_PUSH, IS_ENCODER, IS_DECODER = b"\x00", b"\x01", b"\x02", b"\x03"


def fields(path: str = LINK, method: str = "GET") -> Fields:
    """Those that every request needs."""
    return [(":method", method), (":scheme", "https"), (":authority", HOST), (":path", path)]


def frame(kind: int, payload: bytes = b"") -> bytes:
    """Any frame."""
    return number(kind) + number(len(payload)) + payload


def numbers(kind: int, *values: int) -> bytes:
    """A frame that holds only numbers."""
    return frame(kind, b"".join(map(number, values)))


def section(pairs: Fields) -> bytes:
    """As ls-qpack writes it: from the static table where it can, and in Huffman's code."""
    return Encoder().encode(0, [(name.encode(), value.encode()) for name, value in pairs])[1]


def literal(name: str, value: str) -> bytes:
    """One field line as plain text, for what ls-qpack would refuse to write."""
    return _text(0x20, 3, name.encode()) + _text(0, 7, value.encode())


def _text(flags: int, prefix_bits: int, text: bytes) -> bytes:
    return prefixed(flags, prefix_bits, len(text)) + text


def prefixed(flags: int, prefix_bits: int, value: int) -> bytes:
    """A number as RFC 7541 writes it."""
    full = (1 << prefix_bits) - 1
    if value < full:
        return bytes([flags | value])
    out = [flags | full]
    rest = value - full
    while rest >= 0x80:
        out.append(rest & 0x7F | 0x80)
        rest >>= 7
    return bytes([*out, rest])


def headers(pairs: Fields) -> bytes:
    """A HEADERS frame with exactly these fields."""
    return frame(Kind.HEADERS, b"\0\0" + b"".join(literal(*pair) for pair in pairs))


GET = frame(Kind.HEADERS, section(fields()))
