"""What carom does where the RFCs leave a choice, and the one rule that it relaxes."""

from h2.connection import H2Connection
from h2.errors import ErrorCodes
from h2.events import DataReceived, Event, ResponseReceived, StreamEnded
from h2.exceptions import H2Error

from case import Case, Check
from checks import STREAM_CLOSED, no_error, redirected, require, still_serves
from client import Client, Failure
from engine import DESTINATION, PAGE
from frames import GET, GET_PAGE, OPEN, begin, data, request, reset

BODY_BYTES_MAX = 1024 * 1024
COOKIES = [("cookie", f"name{number}=value") for number in range(130)]
UPPER_CASE = [*GET, ("Upper", "x")]


def upload(size: int) -> Check:
    """Send a body on stream 1, and leave the stream open."""
    return lambda client: client.upload(1, size)


def answered_then_reset(status: int, code: ErrorCodes) -> Check:
    """Stream 1 has a response and then this reset, and the connection has survived."""

    def check(client: Client) -> None:
        client.catch_up()
        stream = client.streams[1]
        is_right = stream.status == status and stream.reset == code
        # Only after a complete response does NO_ERROR let a client keep it.
        is_usable = stream.ended or code != ErrorCodes.NO_ERROR
        require(client, is_right and is_usable, f"{status}, then RST_STREAM({code.name})")
        still_serves(client)

    return check


def is_not_reset(client: Client) -> None:
    """Stream 1 is still open for its body."""
    client.catch_up()
    require(client, client.streams[1].reset is None, "no reset")


def satisfies_a_strict_client(client: Client) -> None:
    """The h2 library, which validates all that it receives, gets the redirect and the page."""
    strict = H2Connection()
    strict.initiate_connection()
    strict.send_headers(1, GET, end_stream=True)
    strict.send_headers(3, GET_PAGE, end_stream=True)
    events: list[Event] = []
    while sum(isinstance(event, StreamEnded) for event in events) < 2:
        client.send(strict.data_to_send())
        received = client.transport.receive()
        require(client, bool(received), "two responses")
        try:
            events += strict.receive_data(received)
        except H2Error as error:
            raise Failure(f"h2 has refused the engine's frames: {error!r}") from error
    heads = {e.stream_id: e.headers for e in events if isinstance(e, ResponseReceived)}
    body = b"".join(e.data for e in events if isinstance(e, DataReceived) and e.stream_id == 3)
    is_right = (b"location", DESTINATION.encode()) in heads[1] and body == PAGE
    require(client, is_right, f"the redirect and the page, not {heads}")


# fmt: off
CASES = [
    Case("carom: a strict client", satisfies_a_strict_client, greet=False),
    Case("carom: the answer does not wait for the body", begin(), redirected(), data(), no_error),
    Case("carom: 130 cookies", request([*GET, *COOKIES]), redirected()),
    Case("carom: a malformed request",
         request(UPPER_CASE), answered_then_reset(400, ErrorCodes.PROTOCOL_ERROR)),
    Case("carom: a malformed request with a body",
         begin(UPPER_CASE), data(flags=0), answered_then_reset(400, ErrorCodes.PROTOCOL_ERROR)),
    Case("carom: a body of 1 MiB",
         begin(), upload(BODY_BYTES_MAX), is_not_reset, data(b""), no_error),
    Case("carom: a body of 1 MiB and a byte",
         begin(), upload(BODY_BYTES_MAX + 1), answered_then_reset(302, ErrorCodes.NO_ERROR)),
    Case("carom: a body of 2 MiB",
         begin(), upload(2 * BODY_BYTES_MAX), answered_then_reset(302, ErrorCodes.NO_ERROR)),
    # Section 8.2.1 calls these malformed. Apps send them, and HTTP/1 answers them.
    *(Case(f"carom: the value {value!a}", request([*GET, ("user-agent", value)]), redirected())
      for value in [" a", "a ", "\ta", "a\t", " "]),
    # Section 5.1 would allow discarding these, although section 6.1 asks for an error on DATA.
    Case("carom: DATA on a closed stream", request(), redirected(), data(), STREAM_CLOSED),
    Case("carom: HEADERS on a closed stream", request(), redirected(), request(), STREAM_CLOSED),
    Case("carom: DATA after the client's reset", OPEN, reset(), data(), STREAM_CLOSED),
    Case("carom: HEADERS after the client's reset", OPEN, reset(), request(), STREAM_CLOSED),
]
# fmt: on
