"""Windows, in both directions."""

from h2.errors import ErrorCodes
from h2.settings import SettingCodes

from case import Case
from checks import (
    FLOW_CONTROL_ERROR,
    FRAME_SIZE_ERROR,
    PROTOCOL_ERROR,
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
    END_STREAM,
    FRAME_BYTES_DEFAULT,
    GET,
    GET_PAGE,
    HALF_CLOSED_REMOTE,
    PADDED,
    RESERVED_BIT,
    WINDOW_DEFAULT,
    WINDOW_MAX,
    Type,
    begin,
    data,
    frame,
    initial_window,
    padded,
    request,
    settings,
    window_update,
)

WINDOW = SettingCodes.INITIAL_WINDOW_SIZE
FINISH_PAGE = (window_update(len(PAGE)), whole_page())
# Together they are more than the connection's first window.
PAGE_STREAMS = (1, 3, 5, 7, 9)
FIVE_PAGES = b"".join(request(GET_PAGE, number) for number in PAGE_STREAMS)
# Several times the default window, so that a leak of credit shows as a stall.
UPLOAD_BYTES = 256 * 1024


def keeps_to_connection_window(client: Client) -> None:
    """All streams together have had no more than the first window."""
    client.catch_up()
    total = sum(len(stream.body) for stream in client.streams.values())
    require(client, total <= WINDOW_DEFAULT, f"at most {WINDOW_DEFAULT} bytes, not {total}")


def upload(client: Client) -> None:
    """Send a long body on stream 1."""
    client.upload(1, UPLOAD_BYTES)


def spend_connection_window(client: Client, frames: list[bytes], size: int) -> None:
    """Send frames that each take `size` bytes of the window, which the engine must give back."""
    for message in frames:
        if client.window < size:
            client.catch_up()
        require(client, client.window >= size, f"a window of {size}, not {client.window}")
        client.send(message)
        client.window -= size


def upload_to_refused_requests(client: Client) -> None:
    """Send bodies that are under way when their streams are reset."""
    size = FRAME_BYTES_DEFAULT // 2
    numbers = range(1, 2 * UPLOAD_BYTES // size, 2)
    requests = [begin([*GET, ("Upper", "x")], n) + data(bytes(size), n) for n in numbers]
    spend_connection_window(client, requests, size)


def upload_padding(client: Client) -> None:
    """Send requests whose bodies are half padding."""
    payload = padded(bytes(256), 255)
    numbers = range(1, 2 * UPLOAD_BYTES // len(payload), 2)
    requests = [begin(GET, n) + data(payload, n, PADDED | END_STREAM) for n in numbers]
    spend_connection_window(client, requests, len(payload))


# fmt: off
CASES = [
    Case("5.2.1 HEADERS need no window", initial_window(0), request(), redirected()),
    Case("5.2.1 a stalled stream holds up no other", HALF_CLOSED_REMOTE, still_serves),
    Case("6.5.3 the last of two windows counts",
         settings((WINDOW, 100), (WINDOW, 1)), request(GET_PAGE), page_up_to(1), *FINISH_PAGE),

    Case("6.9 an increment of 0 for the connection", window_update(0, 0), PROTOCOL_ERROR),
    Case("6.9 an increment of 0 for a stream",
         HALF_CLOSED_REMOTE, window_update(0), stream_error(ErrorCodes.PROTOCOL_ERROR)),
    Case("6.9 the increment's reserved bit",
         HALF_CLOSED_REMOTE, window_update(RESERVED_BIT | 5), page_up_to(5), *FINISH_PAGE),
    Case("6.9 WINDOW_UPDATE of 3 bytes", frame(Type.WINDOW_UPDATE, 0, b"\0\0\1"), FRAME_SIZE_ERROR),
    Case("6.9 WINDOW_UPDATE of 5 bytes on a stream",
         HALF_CLOSED_REMOTE, frame(Type.WINDOW_UPDATE, 1, b"\0\0\0\1\0"), FRAME_SIZE_ERROR),
    Case("6.9 a body longer than the first window",
         begin(), upload, data(), redirected(), no_error),
    Case("6.9 discarded DATA counts for the connection", upload_to_refused_requests, still_serves),
    Case("6.9 padding counts for the connection", upload_padding, no_error),

    Case("6.9.1 a stream's window is kept to",
         HALF_CLOSED_REMOTE, page_up_to(0), window_update(1), page_up_to(1),
         window_update(999), page_up_to(1000), *FINISH_PAGE),
    Case("6.9.1 a window that just fits",
         initial_window(len(PAGE)), request(GET_PAGE), whole_page()),
    Case("6.9.1 the connection's window is not a stream's",
         HALF_CLOSED_REMOTE, window_update(1000, 0), page_up_to(0)),
    Case("6.9.1 the connection's window is kept to",
         FIVE_PAGES, keeps_to_connection_window,
         window_update(WINDOW_DEFAULT, 0), *map(whole_page, PAGE_STREAMS)),
    Case("6.9.1 the largest window for the connection",
         window_update(WINDOW_MAX - WINDOW_DEFAULT, 0), no_error),
    Case("6.9.1 too large a window for the connection",
         window_update(WINDOW_MAX - WINDOW_DEFAULT + 1, 0), FLOW_CONTROL_ERROR),
    Case("6.9.1 the largest window for a stream",
         HALF_CLOSED_REMOTE, window_update(WINDOW_MAX), whole_page()),
    # The pages before it use up the connection's window, so that stream 11 cannot finish.
    Case("6.9.1 too large a window for a stream",
         FIVE_PAGES, keeps_to_connection_window, request(GET_PAGE, 11),
         window_update(WINDOW_MAX, 11),
         stream_error(ErrorCodes.FLOW_CONTROL_ERROR, number=11)),

    Case("6.9.2 SETTINGS widen an open window",
         HALF_CLOSED_REMOTE, initial_window(7), page_up_to(7), initial_window(len(PAGE)),
         whole_page()),
    Case("6.9.2 SETTINGS make a window negative",
         initial_window(10), request(GET_PAGE), page_up_to(10), initial_window(0),
         window_update(10), page_up_to(10), window_update(5), page_up_to(15), *FINISH_PAGE),
    Case("6.9.2 SETTINGS leave the connection's window alone",
         initial_window(WINDOW_MAX), FIVE_PAGES, keeps_to_connection_window),
    Case("6.9.2 SETTINGS make a window too large",
         FIVE_PAGES, keeps_to_connection_window, request(GET_PAGE, 11), window_update(1, 11),
         initial_window(WINDOW_MAX), FLOW_CONTROL_ERROR),
]
# fmt: on
