"""The states of a stream, its identifier, and the limit on how many are open."""

from h2.errors import ErrorCodes
from h2.settings import SettingCodes

from case import Case
from checks import (
    FRAME_SIZE_ERROR,
    PROTOCOL_ERROR,
    STREAM_CLOSED,
    either,
    no_error,
    page_up_to,
    redirected,
    require,
    still_serves,
    stream_error,
    whole_page,
)
from client import Client
from engine import PAGE
from frames import (
    END_BOTH,
    GET,
    HALF_CLOSED_REMOTE,
    HAS_PRIORITY,
    OPEN,
    Type,
    begin,
    block,
    continuation,
    data,
    dependency,
    frame,
    headers,
    initial_window,
    priority,
    request,
    reset,
    window_update,
)

CLOSED = (request(), redirected())
# Section 5.1 lets an endpoint discard what arrives on any closed stream.
DISCARDED_OR_STREAM_CLOSED = either(STREAM_CLOSED, no_error)
# RFC 7540 made a stream that depends on itself an error. RFC 9113 no longer asks for that.
SELF_DEPENDENCY = either(stream_error(ErrorCodes.PROTOCOL_ERROR), no_error)


def fill_streams(client: Client) -> range:
    """Open as many streams as the engine allows, and return their identifiers."""
    limit = client.setting(SettingCodes.MAX_CONCURRENT_STREAMS, 0)
    require(client, limit > 0, "a limit on concurrent streams")
    numbers = range(1, 2 * limit, 2)
    client.send(b"".join(begin(stream=number) for number in numbers))
    client.catch_up()
    is_served = all(client.streams[number].status == 302 for number in numbers)
    require(client, is_served, f"{limit} redirects")
    return numbers


def refuses_one_stream_too_many(client: Client) -> None:
    """A stream counts until both sides have ended it, or one has reset it."""
    numbers = fill_streams(client)
    extra = numbers[-1] + 2
    has_room = any(client.streams[number].reset is not None for number in numbers)
    client.send(begin(stream=extra))
    if has_room:
        redirected(extra)(client)
    else:
        stream_error(ErrorCodes.REFUSED_STREAM, number=extra)(client)


def open_every_stream(client: Client) -> None:
    """Leave no room for another stream."""
    fill_streams(client)


def sends_no_more(client: Client) -> None:
    """Nothing has followed the page's HEADERS on stream 1: neither DATA nor a reset."""
    client.catch_up()
    stream = client.streams[1]
    require(client, not stream.body and stream.reset is None, "silence on stream 1")


# fmt: off
CASES = [
    Case("5.1 idle: DATA", data(), PROTOCOL_ERROR),
    Case("5.1 idle: RST_STREAM", reset(), PROTOCOL_ERROR),
    Case("5.1 idle: WINDOW_UPDATE", window_update(1), PROTOCOL_ERROR),
    Case("5.1 idle: CONTINUATION", continuation(block(GET)), PROTOCOL_ERROR),
    Case("5.1 idle: PRIORITY", priority(), request(), redirected()),
    Case("5.1 idle: DATA after PRIORITY", priority(), data(), PROTOCOL_ERROR),
    Case("5.1 idle: DATA on a lower even stream",
         request(stream=3), data(stream=2), PROTOCOL_ERROR),
    Case("5.1 idle: RST_STREAM on a lower even stream",
         request(stream=3), reset(2), PROTOCOL_ERROR),
    Case("5.1 idle: WINDOW_UPDATE on a lower even stream",
         request(stream=3), window_update(1, 2), PROTOCOL_ERROR),

    Case("5.1 open: any frame", OPEN, priority(), window_update(1), data(), reset(), no_error),
    Case("5.1 half-closed (local): any frame",
         begin(), redirected(), priority(), window_update(1), data(flags=0), reset(), no_error),

    Case("5.1 half-closed (remote): DATA", HALF_CLOSED_REMOTE, data(), STREAM_CLOSED),
    Case("5.1 half-closed (remote): HEADERS", HALF_CLOSED_REMOTE, request(), STREAM_CLOSED),
    Case("5.1 half-closed (remote) by DATA: DATA", OPEN, data(), data(), STREAM_CLOSED),
    Case("5.1 half-closed (remote) by trailers: DATA",
         OPEN, request([("x", "y")]), data(), STREAM_CLOSED),
    Case("5.1 half-closed (remote): PRIORITY and WINDOW_UPDATE",
         HALF_CLOSED_REMOTE, priority(), window_update(len(PAGE)), whole_page()),
    Case("5.1 half-closed (remote): RST_STREAM", HALF_CLOSED_REMOTE, reset(), no_error),

    Case("5.1 closed: DATA", *CLOSED, data(), DISCARDED_OR_STREAM_CLOSED),
    Case("5.1 closed: HEADERS", *CLOSED, request(), DISCARDED_OR_STREAM_CLOSED),
    Case("5.1 closed: CONTINUATION", *CLOSED, continuation(block(GET)), PROTOCOL_ERROR),
    Case("5.1 closed: PRIORITY", *CLOSED, priority(), no_error),
    Case("5.1 closed: WINDOW_UPDATE", *CLOSED, window_update(1), no_error),
    Case("5.1 closed: RST_STREAM", *CLOSED, reset(), no_error),
    Case("5.1 reset by the client: DATA", OPEN, reset(), data(), DISCARDED_OR_STREAM_CLOSED),
    Case("5.1 reset by the client: HEADERS", OPEN, reset(), request(), DISCARDED_OR_STREAM_CLOSED),
    Case("5.1 reset by the engine: frames under way are discarded",
         begin([*GET, ("Upper", "x")]), data(flags=0), window_update(1), request([("x", "y")]),
         still_serves),

    Case("5.1.1 an even stream", request(stream=2), PROTOCOL_ERROR),
    Case("5.1.1 a lower stream", request(stream=5), request(stream=3), PROTOCOL_ERROR),
    Case("5.1.1 skipped streams", request(), request(stream=99), redirected(), redirected(99)),
    Case("5.1.1 the highest stream", request(stream=2**31 - 1), redirected(2**31 - 1)),
    Case("5.1.1 PRIORITY opens no stream", priority(9), request(), redirected()),

    Case("5.1.2 one stream too many", refuses_one_stream_too_many),
    Case("5.1.2 END_STREAM makes room", open_every_stream, data(), still_serves),
    Case("5.1.2 trailers make room", open_every_stream, request([("x", "y")]), still_serves),
    Case("5.1.2 RST_STREAM makes room", open_every_stream, reset(), still_serves),

    Case("5.3.2 HEADERS with a priority",
         headers(dependency(2**31 | 7) + block(GET), flags=END_BOTH | HAS_PRIORITY), redirected()),
    Case("5.3.2 HEADERS that depend on their own stream",
         headers(dependency(1) + block(GET), flags=END_BOTH | HAS_PRIORITY), SELF_DEPENDENCY),
    Case("5.3.2 PRIORITY that depends on its own stream", OPEN, priority(1, 1), SELF_DEPENDENCY),

    Case("6.1 DATA on stream 0", data(stream=0), PROTOCOL_ERROR),
    Case("6.2 HEADERS on stream 0", request(stream=0), PROTOCOL_ERROR),
    Case("6.3 PRIORITY on stream 0", priority(0, 1), PROTOCOL_ERROR),
    Case("6.3 PRIORITY of 4 bytes",
         OPEN, frame(Type.PRIORITY, 1, bytes(4)), stream_error(ErrorCodes.FRAME_SIZE_ERROR)),
    Case("6.3 PRIORITY of 6 bytes",
         OPEN, frame(Type.PRIORITY, 1, bytes(6)), stream_error(ErrorCodes.FRAME_SIZE_ERROR)),
    Case("6.4 RST_STREAM on stream 0", reset(0), PROTOCOL_ERROR),
    Case("6.4 RST_STREAM of 3 bytes", OPEN, frame(Type.RST_STREAM, 1, bytes(3)), FRAME_SIZE_ERROR),
    Case("6.4 RST_STREAM of 5 bytes", OPEN, frame(Type.RST_STREAM, 1, bytes(5)), FRAME_SIZE_ERROR),
    Case("6.4 a reset stream gets no more frames",
         OPEN, page_up_to(0), reset(), initial_window(len(PAGE)), sends_no_more, still_serves),
    Case("7 RST_STREAM with an unknown code", OPEN, reset(code=0xFAFA), no_error),
]
# fmt: on
