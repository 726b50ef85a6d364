"""The streams that carry no request (RFC 9114, sections 6.2 and 7.2; RFC 9204, section 4.2)."""

from aioquic.buffer import encode_uint_var
from aioquic.h3.connection import ErrorCode

from http3.case import Case, Client, Step, frames_in
from http3.steps import (
    connection_error,
    finish,
    require,
    reset,
    send,
    still_serves,
    stop,
    stopped,
    trickle,
)
from http3.wire import (
    CONTROL,
    GET,
    IS_CONTROL,
    IS_DECODER,
    IS_ENCODER,
    IS_PUSH,
    KINDS_OF_HTTP2,
    SECOND,
    SERVERS_CONTROL,
    THIRD,
    Kind,
    frame,
    numbers,
    prefixed,
)

CLOSED = connection_error(ErrorCode.H3_CLOSED_CRITICAL_STREAM)
CREATION_ERROR = connection_error(ErrorCode.H3_STREAM_CREATION_ERROR)
UNEXPECTED = connection_error(ErrorCode.H3_FRAME_UNEXPECTED)
FRAME_ERROR = connection_error(ErrorCode.H3_FRAME_ERROR)
ID_ERROR = connection_error(ErrorCode.H3_ID_ERROR)
SETTINGS_ERROR = connection_error(ErrorCode.H3_SETTINGS_ERROR)
MISSING_SETTINGS = connection_error(ErrorCode.H3_MISSING_SETTINGS)
ENCODER_ERROR = connection_error(ErrorCode.QPACK_ENCODER_STREAM_ERROR)
DECODER_ERROR = connection_error(ErrorCode.QPACK_DECODER_STREAM_ERROR)
SETTINGS = frame(Kind.SETTINGS)


def has_sent_settings(client: Client) -> None:
    """They come first on a control stream, and allow no dynamic table."""
    stream = client.streams[SERVERS_CONTROL]
    client.quic.wait("the settings", lambda: stream.data)
    expected = [(Kind.SETTINGS, b"\x06" + encode_uint_var(16 << 10))]
    require(stream.data[:1] == IS_CONTROL and frames_in(stream.data[1:]) == expected, "settings")


def changes_ids_without_end(client: Client) -> None:
    """Each change retires an ID, for which the engine has to give another."""
    for _ in range(5000):
        if client.quic.terminated is None:
            client.quic.connection.change_connection_id()
            client.quic.step()


def updates_keys(client: Client) -> None:
    """Each update waits for an answer under the keys before it."""
    for _ in range(5):
        still_serves(client)
        still_serves(client)
        client.quic.connection.request_key_update()
    still_serves(client)


def opening(title: str, frames: bytes, *checks: Step) -> Case:
    """A case whose control stream starts with these frames."""
    return Case(title, send(CONTROL, IS_CONTROL + frames), *checks, greet=False)


CASES = [
    Case("9114 6.2.1: the engine sends its settings unasked", has_sent_settings, greet=False),
    Case("9114 3.2: a request need not wait for settings", still_serves, greet=False),
    Case("9114 6.2.1: a second control stream", send(SECOND, IS_CONTROL), CREATION_ERROR),
    Case("9114 6.2.1: the control stream ends", finish(CONTROL), CLOSED),
    Case("9114 6.2.1: the control stream is reset", still_serves, reset(CONTROL), CLOSED),
    Case(
        "9114 6.2.1: the engine's control stream is stopped",
        has_sent_settings,
        stop(SERVERS_CONTROL),
        CLOSED,
    ),
    Case("9114 6.2.2: a client's push stream", send(SECOND, IS_PUSH), CREATION_ERROR),
    Case(
        "9114 6.2: a stream of an unknown type",
        send(SECOND, encode_uint_var(Kind.UNKNOWN) + b"anything"),
        stopped(ErrorCode.H3_STREAM_CREATION_ERROR, SECOND),
        still_serves,
    ),
    Case(
        "9114 10.5: streams of an unknown type, without end",
        *[send(SECOND + 4 * count, encode_uint_var(Kind.UNKNOWN)) for count in range(129)],
        connection_error(ErrorCode.H3_EXCESSIVE_LOAD),
    ),
    Case("9001 6: keys are updated", updates_keys),
    Case(
        "9000 5.1.2: IDs are retired without end",
        changes_ids_without_end,
        connection_error(ErrorCode.H3_EXCESSIVE_LOAD),
    ),
    Case(
        "9114 6.2: streams that end before their type",
        finish(SECOND),
        finish(THIRD, b"\x40"),
        still_serves,
    ),
    Case(
        "9114 7.1: a control stream that comes byte by byte",
        trickle(CONTROL, b"\x40\x00" + numbers(Kind.SETTINGS, 6, 1 << 40) + SETTINGS),
        UNEXPECTED,
        greet=False,
    ),
    opening("9114 6.2.1: another frame comes first", numbers(Kind.GOAWAY, 0), MISSING_SETTINGS),
    opening("9114 6.2.1: an unknown frame comes first", frame(Kind.UNKNOWN), MISSING_SETTINGS),
    opening(
        "9114 7.2.4: unknown settings",
        numbers(Kind.SETTINGS, Kind.UNKNOWN, 1, 0x1, 4096, 0x7, 16),
        still_serves,
    ),
    opening("9114 7.2.4: a setting twice", numbers(Kind.SETTINGS, 6, 1, 6, 1), SETTINGS_ERROR),
    *[
        opening(
            f"9114 7.2.4.1: HTTP/2's setting {name}",
            numbers(Kind.SETTINGS, name, 0),
            SETTINGS_ERROR,
        )
        for name in (0, 2, 3, 4, 5)
    ],
    opening("9114 7.1: a setting with no value", numbers(Kind.SETTINGS, 6), FRAME_ERROR),
    opening(
        "9114 10.5: settings without end",
        encode_uint_var(Kind.SETTINGS) + encode_uint_var(1 << 40),
        connection_error(ErrorCode.H3_EXCESSIVE_LOAD),
    ),
    *[
        Case(f"9114 7.2: {name} on the control stream", send(CONTROL, wrong), UNEXPECTED)
        for name, wrong in [
            ("more settings", SETTINGS),
            ("DATA", frame(Kind.DATA, b"x")),
            ("HEADERS", GET),
            ("PUSH_PROMISE", numbers(Kind.PUSH_PROMISE, 0)),
            *[(f"HTTP/2's frame {kind}", frame(kind)) for kind in KINDS_OF_HTTP2],
        ]
    ],
    Case(
        "9114 9: a long unknown frame is passed over",
        send(CONTROL, frame(Kind.UNKNOWN, bytes(100_000)) + SETTINGS),
        UNEXPECTED,
    ),
    Case(
        "9114 5.2, 7.2.7: push IDs that go the right way",
        send(CONTROL, numbers(Kind.MAX_PUSH_ID, 1) + numbers(Kind.MAX_PUSH_ID, 8)),
        send(CONTROL, numbers(Kind.GOAWAY, 8) + numbers(Kind.GOAWAY, 0)),
        still_serves,
    ),
    *[
        Case(f"9114 {title}", send(CONTROL, frames), error)
        for title, frames, error in [
            ("5.2: GOAWAY goes up", numbers(Kind.GOAWAY, 0) + numbers(Kind.GOAWAY, 1), ID_ERROR),
            (
                "7.2.7: MAX_PUSH_ID goes down",
                numbers(Kind.MAX_PUSH_ID, 1) + numbers(Kind.MAX_PUSH_ID, 0),
                ID_ERROR,
            ),
            ("7.2.3: no such push to cancel", numbers(Kind.CANCEL_PUSH, 0), ID_ERROR),
            ("7.1: an empty GOAWAY", frame(Kind.GOAWAY), FRAME_ERROR),
            ("7.1: GOAWAY with more behind it", numbers(Kind.GOAWAY, 0, 0), FRAME_ERROR),
        ]
    ],
    *[
        case
        for name, kind in [("encoder", IS_ENCODER), ("decoder", IS_DECODER)]
        for case in [
            Case(
                f"9204 4.2: a second {name}", send(SECOND, kind), send(THIRD, kind), CREATION_ERROR
            ),
            Case(f"9204 4.2: the {name}'s stream ends", finish(SECOND, kind), CLOSED),
        ]
    ],
    Case(
        "9204 4.3.1, 4.4.2: a capacity of 0, and a cancelled stream",
        send(SECOND, IS_ENCODER + b"\x20"),
        trickle(THIRD, IS_DECODER + prefixed(0x40, 6, 1 << 40) + prefixed(0x40, 6, 4)),
        still_serves,
    ),
    *[
        Case(f"9204 {title}", send(SECOND, instruction), error)
        for title, instruction, error in [
            ("4.3.1: a capacity over ours", IS_ENCODER + prefixed(0x20, 5, 4096), ENCODER_ERROR),
            ("3.2.2: an insertion by reference", IS_ENCODER + b"\xc0\x01x", ENCODER_ERROR),
            ("3.2.2: an insertion by name", IS_ENCODER + b"\x41a\x01b", ENCODER_ERROR),
            ("2.2.3: a duplicate of nothing", IS_ENCODER + b"\x00", ENCODER_ERROR),
            ("4.4.1: no section to acknowledge", IS_DECODER + b"\x80", DECODER_ERROR),
            ("4.4.3: an increment of 0", IS_DECODER + b"\x00", DECODER_ERROR),
            ("4.4.3: an increment beyond the table", IS_DECODER + b"\x01", DECODER_ERROR),
        ]
    ],
]
