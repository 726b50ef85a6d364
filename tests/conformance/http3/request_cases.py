"""Requests and their streams (RFC 9114, sections 4 and 7; RFC 9204, section 4.5)."""

from aioquic.buffer import encode_uint_var
from aioquic.h3.connection import ErrorCode

from engine import HOST, PAGE, UNKNOWN, static_fields
from http3.case import Case, Client, Step
from http3.steps import (
    answered,
    connection_error,
    finish,
    redirected,
    require,
    reset,
    send,
    still_serves,
    stop,
    stopped,
    stream_error,
    trickle,
)
from http3.wire import (
    GET,
    KINDS_OF_HTTP2,
    Fields,
    Kind,
    fields,
    frame,
    headers,
    numbers,
    prefixed,
    section,
)

UNEXPECTED = connection_error(ErrorCode.H3_FRAME_UNEXPECTED)
MALFORMED = stream_error(ErrorCode.H3_MESSAGE_ERROR)
INCOMPLETE = stream_error(ErrorCode.H3_REQUEST_INCOMPLETE)
DATA = frame(Kind.DATA, b"12345")
TRAILERS = headers([("x-sum", "1")])
UNKNOWN_FRAME = frame(Kind.UNKNOWN, b"?")
GET_PAGE = headers(fields(UNKNOWN))
LINES = section(fields())[2:]


def post(length: int) -> bytes:
    """The fields of a POST that declares its length."""
    return headers([*fields(method="POST"), ("content-length", str(length))])


def without(name: str) -> Fields:
    """A request that lacks one of the fields that it needs."""
    return [pair for pair in fields() if pair[0] != name]


def many_at_once(request: bytes, count: int, status: int, body: bytes) -> Step:
    """More requests than the engine allows at a time, so that it has to give more streams."""

    def step(client: Client) -> None:
        for stream in range(0, 4 * count, 4):
            finish(stream, request)(client)
        for stream in range(0, 4 * count, 4):
            answered(status, stream, body)(client)

    return step


def cancelled_streams_are_given_back(client: Client) -> None:
    """Each way to give a request up frees its stream, or the 129th could never be opened."""
    for start in [GET[:3], GET, GET_PAGE] * 130:
        stream = client.quic.connection.get_next_available_stream_id()
        send(stream, start)(client)
        still_serves(client)
        stop(stream)(client)
        reset(stream)(client)


def unfinished_heads_are_bounded(client: Client) -> None:
    """Those beyond the bound are rejected, and the others can still be finished."""
    head = headers([*fields(), ("x-long", "x" * 15_000)])
    streams = range(0, 4 * 8, 4)
    for stream in streams:
        send(stream, head[:-1])(client)

    def rejected() -> list[int]:
        code = ErrorCode.H3_REQUEST_REJECTED
        return [stream for stream in streams if client.streams[stream].reset == code]

    client.quic.wait("four rejections", lambda: len(rejected()) == 4)
    for stream in set(streams) - set(rejected()):
        finish(stream, head[-1:])(client)
        redirected(stream)(client)


def static_table_is_that_of_ls_qpack(client: Client) -> None:
    """The link /fieldN has a route that holds only for the field with that number."""
    checked = list(static_fields())
    require(len(checked) > 70, "most of the table")
    for index, _, value in checked:
        line = prefixed(0xC0, 6, index) if value else prefixed(0x50, 4, index) + b"\x01v"
        stream = client.quic.connection.get_next_available_stream_id()
        finish(stream, frame(Kind.HEADERS, section(fields(f"/field{index}")) + line))(client)
        answered(302, stream, location="/matched")(client)


CASES = [
    Case("9114 4.1: a redirect", finish(0, GET), redirected()),
    Case("9114 4.1: a page", finish(0, GET_PAGE), answered(404, body=PAGE)),
    Case(
        "9110 9.3.2: HEAD has a length and no body",
        finish(0, headers(fields(UNKNOWN, "HEAD"))),
        answered(404, body=b"", content_length=str(len(PAGE))),
    ),
    Case(
        "9110 15.5.6: another method",
        finish(0, headers(fields(method="PUT"))),
        answered(405, allow="GET, HEAD"),
    ),
    Case(
        "9114 4.4: CONNECT names no link",
        send(0, headers([(":method", "CONNECT"), (":authority", HOST)])),
        answered(405),
    ),
    Case("9114 4.1: an answer need not wait for the stream's end", send(0, GET), redirected()),
    Case("9114 7.1: a request that comes byte by byte", trickle(0, GET), redirected()),
    Case(
        "9114 4.1, 9: a body, trailers, and unknown frames between them",
        finish(0, UNKNOWN_FRAME.join([b"", post(10), DATA, frame(Kind.DATA), DATA, TRAILERS, b""])),
        answered(405),
        still_serves,
    ),
    Case(
        "9114 4.1: a body that is too long is stopped, and answered",
        send(0, post(2 << 20) + frame(Kind.DATA, bytes(2 << 20))),
        answered(405),
        stopped(ErrorCode.H3_NO_ERROR),
        still_serves,
    ),
    Case("9114 6.1: many requests at once", many_at_once(GET, 500, 302, b"")),
    Case("9114 6.1: many pages at once", many_at_once(GET_PAGE, 150, 404, PAGE)),
    Case(
        "9000 4.1: pages wait for a small window", many_at_once(GET_PAGE, 8, 404, PAGE), window=700
    ),
    Case("9114 4.1.1: cancelled requests", cancelled_streams_are_given_back),
    Case(
        "9114 10.5: streams that end with no request, without end",
        *[finish(stream, UNKNOWN_FRAME) for stream in range(0, 4 * 129, 4)],
        connection_error(ErrorCode.H3_EXCESSIVE_LOAD),
    ),
    Case("9114 4.1: a stream ends with no request", finish(0, UNKNOWN_FRAME), INCOMPLETE),
    Case("9114 4.1: a stream is reset within its head", trickle(0, GET[:3]), reset(0), INCOMPLETE),
    *[
        Case(f"9114 4.1, 7.2: {name} on a request's stream", send(0, frames), UNEXPECTED)
        for name, frames in [
            ("DATA first", DATA),
            ("DATA after trailers", GET + TRAILERS + DATA),
            ("trailers twice", GET + TRAILERS + TRAILERS),
            ("SETTINGS", frame(Kind.SETTINGS)),
            ("GOAWAY", numbers(Kind.GOAWAY, 0)),
            ("MAX_PUSH_ID", numbers(Kind.MAX_PUSH_ID, 0)),
            ("CANCEL_PUSH", numbers(Kind.CANCEL_PUSH, 0)),
            ("PUSH_PROMISE", GET + numbers(Kind.PUSH_PROMISE, 0)),
            *[(f"HTTP/2's frame {kind}", frame(kind)) for kind in KINDS_OF_HTTP2],
        ]
    ],
    *[
        Case(
            f"9114 7.1: a stream ends within {name}",
            finish(0, frames),
            connection_error(ErrorCode.H3_FRAME_ERROR),
        )
        for name, frames in [
            ("its fields", GET[:-1]),
            ("its body", post(5) + DATA[:-1]),
            ("a frame's type", GET + encode_uint_var(Kind.UNKNOWN)[:1]),
            ("a frame's length", GET + DATA[:1]),
        ]
    ],
    *[
        Case(f"9114 4.1.2: {name}", finish(0, frames), MALFORMED)
        for name, frames in [
            *[(f"no {name}", headers(without(name))) for name in (":method", ":scheme", ":path")],
            ("an empty path", headers(fields(""))),
            ("a pseudo-header twice", headers([(":path", "/"), *fields()])),
            ("a pseudo-header that is late", headers([("a", "b"), *fields()])),
            ("an unknown pseudo-header", headers([(":what", "b"), *fields()])),
            ("a response's pseudo-header", headers([(":status", "200"), *fields()])),
            ("a name in capitals", headers([*fields(), ("Accept", "*/*")])),
            ("an empty name", headers([*fields(), ("", "b")])),
            ("a line feed in a value", headers([*fields(), ("a", "b\nc")])),
            ("Connection", headers([*fields(), ("connection", "close")])),
            ("Transfer-Encoding", headers([*fields(), ("transfer-encoding", "chunked")])),
            ("TE other than trailers", headers([*fields(), ("te", "gzip")])),
            ("Host against :authority", headers([*fields(), ("host", "other.example")])),
            ("a body that is too short", post(6) + DATA),
            ("a body that is too long", post(4) + DATA),
            ("a pseudo-header in trailers", GET + headers([(":path", "/")])),
        ]
    ],
    Case("9114 4.3.1: no host", finish(0, headers(without(":authority"))), answered(400)),
    Case(
        "9114 4.2.2: fields that are too large",
        finish(0, headers([*fields(), ("x-long", "x" * 16_500)])),
        answered(431),
    ),
    Case(
        "9114 4.2.2: a short section that names too much",
        finish(0, frame(Kind.HEADERS, section(fields()) + prefixed(0xC0, 6, 85) * 5000)),
        answered(431),
    ),
    Case(
        "9114 10.5.1: fields without end are not waited for",
        send(0, encode_uint_var(Kind.HEADERS) + encode_uint_var(1 << 40)),
        answered(431),
        stopped(ErrorCode.H3_NO_ERROR),
        still_serves,
    ),
    Case("9114 10.5: many unfinished heads", unfinished_heads_are_bounded),
    Case("9204 A: the static table", static_table_is_that_of_ls_qpack),
    Case(
        "9204 4.5.4, 4.5.6: lines that must never be indexed",
        finish(0, frame(Kind.HEADERS, section(fields()) + b"\x75\x03a=b" + b"\x31a\x01b")),
        redirected(),
    ),
    *[
        Case(
            f"9204 {name}",
            finish(0, frame(Kind.HEADERS, wrong)),
            connection_error(ErrorCode.QPACK_DECOMPRESSION_FAILED),
        )
        for name, wrong in [
            ("4.5.1: no prefix", b""),
            ("4.5.1: half a prefix", b"\x00"),
            ("4.5.1.1: insertions are required", b"\x01\x00" + LINES),
            ("4.5.1.2: a negative base", b"\x00\x80" + LINES),
            ("3.1: beyond the static table", b"\0\0" + LINES + prefixed(0xC0, 6, 99)),
            ("3.1: a name beyond the static table", b"\0\0" + prefixed(0x50, 4, 99) + b"\x00"),
            ("2.2.3: a dynamic field", b"\0\0\x80"),
            ("2.2.3: a dynamic name", b"\0\0\x40\x01x"),
            ("2.2.3: a field after the base", b"\0\0\x10"),
            ("2.2.3: a name after the base", b"\0\0\x00\x01x"),
            ("4.1.1: a number without end", b"\0\0" + b"\xff" * 12),
            ("4.1.2: a string that is cut off", b"\0\0\x51\x05/a"),
            ("4.1.2: bad padding in Huffman's code", b"\0\0\x51\x81\x00"),
        ]
    ],
]
