"""What a case may expect. Each check accepts all that RFC 9113 allows, and no more."""

from h2.errors import ErrorCodes

import frames
from case import Check
from client import Client, Failure, Stream
from engine import DESTINATION, PAGE

# Section 5.4: these can always stand for a more specific code.
GENERIC = (ErrorCodes.PROTOCOL_ERROR, ErrorCodes.INTERNAL_ERROR)
# Higher than any stream that a case opens.
SPARE_STREAM = 100_001


def require(client: Client, holds: bool, expected: str) -> None:
    """Fail the case unless `holds`."""
    if not holds:
        raise Failure(f"expected {expected}; got {client}")


def is_unharmed(client: Client, stream: Stream) -> bool:
    """Section 8.1 allows a reset with NO_ERROR after a complete response."""
    is_whole = stream.reset is None or is_dismissed(stream)
    return is_whole and client.goaway in (None, ErrorCodes.NO_ERROR)


def is_dismissed(stream: Stream) -> bool:
    """The engine has answered and asked for no more, so it must discard what follows."""
    return stream.ended and stream.reset == ErrorCodes.NO_ERROR


def has_failed_with(client: Client, codes: tuple[ErrorCodes, ...]) -> bool:
    """Section 5.4.1: the connection must close, and should say why first."""
    return client.closed and client.goaway in (None, *codes, *GENERIC)


def redirected(number: int = 1) -> Check:
    """The stream has the link's redirect, and nothing has gone wrong."""

    def check(client: Client) -> None:
        client.catch_up()
        stream = client.streams[number]
        is_right = stream.status == 302 and stream.fields.get("location") == DESTINATION
        require(client, is_right and is_unharmed(client, stream), f"a redirect on stream {number}")

    return check


def answered(status: int) -> Check:
    """Stream 1 has a response with this status, and nothing has gone wrong."""

    def check(client: Client) -> None:
        client.catch_up()
        stream = client.streams[1]
        require(client, stream.status == status and is_unharmed(client, stream), str(status))

    return check


def page_up_to(size: int) -> Check:
    """Stream 1 has begun the page, and has kept within a window of `size` bytes."""

    def check(client: Client) -> None:
        answered(404)(client)
        require(client, len(client.streams[1].body) <= size, f"at most {size} bytes")

    return check


def whole_page(number: int = 1) -> Check:
    """The stream has all of the page."""

    def check(client: Client) -> None:
        client.catch_up()
        stream = client.streams[number]
        is_whole = stream.body == PAGE and stream.ended
        require(client, is_whole and is_unharmed(client, stream), f"the page on stream {number}")

    return check


def still_serves(client: Client) -> None:
    """One more request gets its redirect."""
    client.send(frames.request(stream=SPARE_STREAM))
    redirected(SPARE_STREAM)(client)


def no_error(client: Client) -> None:
    """No stream has been reset for an error, and the connection still serves."""
    client.catch_up()
    is_fine = all(is_unharmed(client, stream) for stream in client.streams.values())
    require(client, is_fine and not client.closed, "no error")
    still_serves(client)


def connection_error(*codes: ErrorCodes) -> Check:
    """The connection has ended with one of these codes."""

    def check(client: Client) -> None:
        client.catch_up()
        require(client, has_failed_with(client, codes), f"a connection error {codes[0].name}")

    return check


def stream_error(*codes: ErrorCodes, number: int = 1) -> Check:
    """The stream is reset with one of these codes, or the connection ends (section 5.4.1)."""

    def check(client: Client) -> None:
        client.catch_up()
        is_reset = client.streams[number].reset in (*codes, *GENERIC)
        expected = f"a stream error {codes[0].name} on stream {number}"
        require(client, is_reset or has_failed_with(client, codes), expected)

    return check


def malformed(client: Client) -> None:
    """Section 8.1.1, for a whole request: a stream error, or a refusal that closes the stream."""
    client.catch_up()
    stream = client.streams[1]
    require(client, stream.status is None or stream.status >= 400, "a refusal")
    if not (stream.status == 400 and stream.ended and is_unharmed(client, stream)):
        stream_error(ErrorCodes.PROTOCOL_ERROR)(client)
    if not client.closed:
        still_serves(client)


def malformed_later(client: Client) -> None:
    """Section 8.1.1, for a fault after the header section, which may have been answered by then."""
    client.catch_up()
    stream = client.streams[1]
    if not (is_dismissed(stream) or (stream.status == 400 and stream.ended)):
        stream_error(ErrorCodes.PROTOCOL_ERROR)(client)
    if not client.closed:
        still_serves(client)


def either(one: Check, other: Check) -> Check:
    """The RFC leaves a choice."""

    def check(client: Client) -> None:
        try:
            one(client)
        except Failure as first:
            try:
                other(client)
            except Failure as second:
                raise Failure(f"{first}\n    or {second}") from second

    return check


PROTOCOL_ERROR = connection_error(ErrorCodes.PROTOCOL_ERROR)
FRAME_SIZE_ERROR = connection_error(ErrorCodes.FRAME_SIZE_ERROR)
FLOW_CONTROL_ERROR = connection_error(ErrorCodes.FLOW_CONTROL_ERROR)
COMPRESSION_ERROR = connection_error(ErrorCodes.COMPRESSION_ERROR)
STREAM_CLOSED = stream_error(ErrorCodes.STREAM_CLOSED)
