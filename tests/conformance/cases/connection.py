"""The preface, the layout of frames, and the frames that belong to no stream."""

import ssl

from h2.errors import ErrorCodes
from h2.settings import SettingCodes as Setting

from case import Case, Check
from checks import (
    FLOW_CONTROL_ERROR,
    FRAME_SIZE_ERROR,
    PROTOCOL_ERROR,
    either,
    no_error,
    redirected,
    require,
    stream_error,
)
from client import Client
from frames import (
    ACK,
    END_BOTH,
    END_STREAM,
    FRAME_BYTES_DEFAULT,
    GET,
    HAS_PRIORITY,
    OPEN,
    PADDED,
    PREFACE,
    RESERVED_BIT,
    WINDOW_MAX,
    Type,
    begin,
    block,
    continuation,
    data,
    dependency,
    frame,
    goaway,
    headers,
    initial_window,
    padded,
    ping,
    request,
    settings,
)

BLOCK = block(GET)
GREETING = PREFACE + settings()


def oversized(kind: Type, stream: int, flags: int = 0) -> Check:
    """Send a frame that is one byte longer than the engine has allowed."""

    def send(client: Client) -> None:
        size = client.setting(Setting.MAX_FRAME_SIZE, FRAME_BYTES_DEFAULT) + 1
        require(client, size < 2**24, "a limit that a frame's length can exceed")
        # Each byte is HPACK's `accept-encoding`, so that nothing but the size is wrong.
        client.send(frame(kind, stream, b"\x90" * size, flags))

    return send


def bytewise(message: bytes) -> Check:
    """Send each byte in a TLS record of its own."""

    def send(client: Client) -> None:
        for byte in message:
            client.send(bytes([byte]))

    return send


def acknowledged(count: int) -> Check:
    """The engine has acknowledged `count` SETTINGS frames after the preface's."""

    def check(client: Client) -> None:
        client.catch_up()
        acks = client.settings_acks - 1
        require(client, acks == count and not client.closed, f"{count} ACKs, not {acks}")

    return check


def echoed(*payloads: bytes) -> Check:
    """The engine has answered these PINGs and no others."""

    def check(client: Client) -> None:
        client.catch_up()
        is_right = sorted(client.ping_acks) == sorted(payloads) and not client.closed
        require(client, is_right, f"answers to {payloads}, not {client.ping_acks}")

    return check


def has_valid_settings(client: Client) -> None:
    """The engine's own settings are within their ranges."""
    frame_bytes = client.setting(Setting.MAX_FRAME_SIZE, FRAME_BYTES_DEFAULT)
    is_valid = (
        client.setting(Setting.ENABLE_PUSH, 0) == 0
        and client.setting(Setting.INITIAL_WINDOW_SIZE, 0) <= WINDOW_MAX
        and FRAME_BYTES_DEFAULT <= frame_bytes < 2**24
    )
    require(client, is_valid, f"valid settings, not {client.settings}")


def ends_quietly(client: Client) -> None:
    """The engine may close or stay, but has nothing to complain of."""
    client.catch_up()
    require(client, client.goaway in (None, ErrorCodes.NO_ERROR), "no error")


# fmt: off
CASES = [
    Case("3.4 a request right behind the preface", GREETING, request(), redirected(), greet=False),
    Case("3.4 the same, byte by byte", bytewise(GREETING + request()), redirected(), greet=False),
    Case("3.4 a wrong preface", GREETING.replace(b"SM", b"XX"), PROTOCOL_ERROR, greet=False),
    Case("3.4 no preface", settings(), request(), PROTOCOL_ERROR, greet=False),
    Case("3.4 HTTP/1.1", b"GET /link HTTP/1.1\r\nHost: x\r\n\r\n", PROTOCOL_ERROR, greet=False),
    Case("3.4 PING before SETTINGS", PREFACE, ping(), settings(), PROTOCOL_ERROR, greet=False),
    Case("3.4 HEADERS before SETTINGS", PREFACE, request(), PROTOCOL_ERROR, greet=False),
    Case("9.2 TLS 1.2", request(), redirected(), tls=ssl.TLSVersion.TLSv1_2),

    Case("4.1 an unknown type", frame(Type.UNKNOWN, 0, b"anything", 0xFF), no_error),
    Case("4.1 an unknown type on an idle stream", frame(Type.UNKNOWN, 1), request(), redirected()),
    Case("4.1 an unknown type on an open stream", OPEN, frame(Type.UNKNOWN, 1, b"x"), no_error),
    Case("4.1 unknown flags on HEADERS", headers(BLOCK, flags=END_BOTH | 0xD2), redirected()),
    Case("4.1 unknown flags on DATA", begin(), data(flags=END_STREAM | 0xF6), no_error),
    Case("4.1 unknown flags on PING", ping(b"12345678", 0xFE), echoed(b"12345678")),
    Case("4.1 unknown flags on SETTINGS", frame(Type.SETTINGS, 0, flags=0xFE), acknowledged(1)),
    Case("4.1 unknown flags on CONTINUATION",
         headers(b"", flags=END_STREAM), continuation(BLOCK, flags=0xFF), redirected()),
    Case("4.1 the reserved bit on stream 1", request(stream=RESERVED_BIT | 1), redirected()),
    Case("4.1 the reserved bit on stream 0",
         frame(Type.PING, RESERVED_BIT, b"12345678"), echoed(b"12345678")),

    Case("4.2 DATA of 16,384 bytes", begin(), data(bytes(FRAME_BYTES_DEFAULT)), no_error),
    Case("4.2 an unknown frame of 16,384 bytes",
         frame(Type.UNKNOWN, 0, bytes(FRAME_BYTES_DEFAULT)), no_error),
    Case("4.2 oversized DATA",
         OPEN, oversized(Type.DATA, 1), stream_error(ErrorCodes.FRAME_SIZE_ERROR)),
    Case("4.2 oversized HEADERS", oversized(Type.HEADERS, 1, END_BOTH), FRAME_SIZE_ERROR),
    Case("4.2 oversized CONTINUATION",
         headers(BLOCK, flags=0), oversized(Type.CONTINUATION, 1, END_BOTH), FRAME_SIZE_ERROR),
    Case("4.2 an oversized frame on stream 0", oversized(Type.UNKNOWN, 0), FRAME_SIZE_ERROR),
    Case("4.2 HEADERS too short for their priority",
         headers(bytes(4), flags=END_BOTH | HAS_PRIORITY), FRAME_SIZE_ERROR),
    Case("4.2 HEADERS too short for a pad length",
         headers(b"", flags=END_BOTH | PADDED), FRAME_SIZE_ERROR),
    Case("4.2 DATA too short for a pad length",
         OPEN, data(b"", flags=PADDED), stream_error(ErrorCodes.FRAME_SIZE_ERROR)),
    Case("4.2 GOAWAY of 7 bytes", frame(Type.GOAWAY, 0, bytes(7)), FRAME_SIZE_ERROR),

    Case("6.1 padded DATA", begin(), data(padded(b"body", 255), flags=PADDED), no_error),
    Case("6.1 DATA that is all padding", begin(), data(padded(b"", 4), flags=PADDED), no_error),
    Case("6.1 padding as long as its DATA", OPEN, data(b"\4\0\0\0", flags=PADDED), PROTOCOL_ERROR),
    Case("6.1 padding that is not zero",
         OPEN, data(b"\2bodyxx", flags=PADDED), either(no_error, PROTOCOL_ERROR)),
    Case("6.2 padded HEADERS", headers(padded(BLOCK, 255), flags=END_BOTH | PADDED), redirected()),
    Case("6.2 HEADERS with padding and a priority",
         headers(padded(dependency(0) + BLOCK, 3), flags=END_BOTH | PADDED | HAS_PRIORITY),
         redirected()),
    Case("6.2 padding as long as its HEADERS",
         headers(bytes([len(BLOCK) + 1]) + BLOCK, flags=END_BOTH | PADDED), PROTOCOL_ERROR),
    Case("6.2 padding that overlaps the priority",
         headers(b"\2" + dependency(0) + b"\0", flags=END_BOTH | PADDED | HAS_PRIORITY),
         FRAME_SIZE_ERROR),

    Case("6.5 the engine's settings", has_valid_settings),
    Case("6.5 each frame is acknowledged", settings(), settings(), settings(), acknowledged(3)),
    Case("6.5 an ACK is not acknowledged", acknowledged(0)),
    Case("6.5 an ACK with a payload", frame(Type.SETTINGS, 0, bytes(6), ACK), FRAME_SIZE_ERROR),
    Case("6.5 SETTINGS on a stream", OPEN, frame(Type.SETTINGS, 1), PROTOCOL_ERROR),
    Case("6.5 SETTINGS of 7 bytes", frame(Type.SETTINGS, 0, bytes(7)), FRAME_SIZE_ERROR),
    Case("6.5.2 unknown settings", settings((0, 1), (0xFAFA, 2**32 - 1)), acknowledged(1)),
    Case("6.5.2 ENABLE_PUSH of 0 and 1",
         settings((Setting.ENABLE_PUSH, 0), (Setting.ENABLE_PUSH, 1)), no_error),
    Case("6.5.2 ENABLE_PUSH of 2", settings((Setting.ENABLE_PUSH, 2)), PROTOCOL_ERROR),
    Case("6.5.2 no streams for the engine",
         settings((Setting.MAX_CONCURRENT_STREAMS, 0)), no_error),
    Case("6.5.2 the largest window", initial_window(WINDOW_MAX), no_error),
    Case("6.5.2 too large a window", initial_window(WINDOW_MAX + 1), FLOW_CONTROL_ERROR),
    Case("6.5.2 the smallest frame size", settings((Setting.MAX_FRAME_SIZE, 2**14)), no_error),
    Case("6.5.2 the largest frame size", settings((Setting.MAX_FRAME_SIZE, 2**24 - 1)), no_error),
    Case("6.5.2 too small a frame size",
         settings((Setting.MAX_FRAME_SIZE, 2**14 - 1)), PROTOCOL_ERROR),
    Case("6.5.2 too large a frame size", settings((Setting.MAX_FRAME_SIZE, 2**24)), PROTOCOL_ERROR),
    Case("6.5.3 a wrong value that a right one follows",
         settings((Setting.ENABLE_PUSH, 2), (Setting.ENABLE_PUSH, 0)), PROTOCOL_ERROR),

    Case("6.7 PINGs", ping(b"12345678"), ping(bytes(8)), echoed(b"12345678", bytes(8))),
    Case("6.7 an ACK is not answered", ping(flags=ACK), echoed()),
    Case("6.7 PING on a stream", OPEN, frame(Type.PING, 1, bytes(8)), PROTOCOL_ERROR),
    Case("6.7 PING of 7 bytes", ping(bytes(7)), FRAME_SIZE_ERROR),
    Case("6.7 PING of 9 bytes", ping(bytes(9)), FRAME_SIZE_ERROR),
    Case("6.7 an ACK of 7 bytes", ping(bytes(7), ACK), FRAME_SIZE_ERROR),

    Case("6.8 GOAWAY behind a request", request(), goaway(ErrorCodes.NO_ERROR), redirected()),
    Case("6.8 GOAWAY with debug data", goaway(ErrorCodes.NO_ERROR, b"goodbye"), ends_quietly),
    Case("6.8 GOAWAY on a stream", OPEN, frame(Type.GOAWAY, 1, bytes(8)), PROTOCOL_ERROR),
    Case("7 GOAWAY with an unknown code", goaway(0xFAFA), ends_quietly),
    Case("8.4 PUSH_PROMISE",
         OPEN, frame(Type.PUSH_PROMISE, 1, b"\0\0\0\2" + BLOCK, END_BOTH), PROTOCOL_ERROR),
]
# fmt: on
