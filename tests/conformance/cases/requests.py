"""What makes a request well formed: its fields, its body and its trailers."""

from case import Case
from checks import answered, either, malformed, malformed_later, no_error, redirected, require
from client import Client
from engine import HOST, LINK, UNKNOWN
from frames import (
    AUTHORITY,
    END_STREAM,
    GET,
    GET_PAGE,
    METHOD,
    OPEN,
    PADDED,
    PATH,
    SCHEME,
    Field,
    begin,
    block,
    continuation,
    data,
    headers,
    initial_window,
    padded,
    request,
)

TRAILERS = [("checksum", "1")]
CONNECT = (":method", "CONNECT")
TUNNEL = (":authority", f"{HOST}:443")
CONNECTION_FIELDS = [
    ("connection", "keep-alive"),
    ("proxy-connection", "keep-alive"),
    ("keep-alive", "timeout=5"),
    ("transfer-encoding", "chunked"),
    ("upgrade", "websocket"),
    ("te", "gzip"),
    ("te", "trailers, gzip"),
]
WRONG_NAMES = ["", "A", "aZ", "a b", "a\0", "a\t", "a\r", "a\n", "a\x7f", "a\x80", "a\xff", "a:b"]
WRONG_VALUES = ["a\0b", "a\rb", "a\nb"]
RIGHT_VALUES = ["", "a b", "a\tb", "A:\x80\xff"]
WRONG_LENGTHS = ["", "x", "-0", "+0", "0x0", "0 0", str(2**64)]


def get_with(*fields: Field) -> bytes:
    """A request for the link, with more fields."""
    return request([*GET, *fields])


def get_but(name: str, value: str) -> bytes:
    """A request for the link, with another value for one pseudo-header."""
    return request([(own, value if own == name else usual) for own, usual in GET])


def announce(length: int) -> bytes:
    """The start of a request with a content-length, which is answered at once."""
    return begin([*GET, ("content-length", str(length))])


def announce_stalled(length: int) -> bytes:
    """The same, for a response that cannot end before the body has."""
    return initial_window(0) + begin([*GET_PAGE, ("content-length", str(length))])


def has_no_body(client: Client) -> None:
    """Stream 1 has ended with no content."""
    stream = client.streams[1]
    require(client, stream.ended and not stream.body, "no body")


def is_not_redirected(client: Client) -> None:
    """Stream 1 is refused in any way."""
    either(malformed, either(answered(404), answered(405)))(client)


# fmt: off
CASES = [
    Case("8.1 a body in several frames",
         begin(), data(flags=0), data(b"", flags=0), data(), redirected(), no_error),
    Case("8.1 HEAD",
         request([(":method", "HEAD"), SCHEME, AUTHORITY, (":path", UNKNOWN)]),
         answered(404), has_no_body),
    Case("8.1 trailers", begin(), data(flags=0), request(TRAILERS), redirected(), no_error),
    Case("8.1 empty trailers", begin(), request([]), redirected(), no_error),
    Case("8.1 trailers with CONTINUATION",
         begin(), headers(b"", flags=END_STREAM), continuation(block(TRAILERS)), no_error),
    Case("8.1 trailers without END_STREAM", begin(), begin(TRAILERS), malformed_later),
    Case("8.1 trailers without END_STREAM, stalled", OPEN, begin(TRAILERS), malformed_later),
    Case("8.1 a pseudo-header in trailers", begin(), request([PATH]), malformed_later),
    Case("8.1 a pseudo-header in trailers, stalled", OPEN, request([PATH]), malformed_later),
    Case("8.2.1 a wrong name in trailers", begin(), request([("A", "b")]), malformed_later),
    Case("8.2.1 a wrong value in trailers", begin(), request([("a", "b\nc")]), malformed_later),
    Case("8.2.2 a connection field in trailers",
         begin(), request([("connection", "close")]), malformed_later),

    Case("8.1.1 content-length of 0", get_with(("content-length", "0")), redirected()),
    Case("8.1.1 content-length is right", announce(8), data(flags=0), data(), no_error),
    Case("8.1.1 content-length leaves padding out",
         announce(4), data(padded(b"body", 9), flags=PADDED | END_STREAM), no_error),
    Case("8.1.1 content-length with no body", get_with(("content-length", "4")), malformed),
    Case("8.1.1 content-length above the body", announce(5), data(), malformed_later),
    Case("8.1.1 content-length below the body", announce(3), data(), malformed_later),
    Case("8.1.1 content-length below two frames",
         announce(4), data(flags=0), data(), malformed_later),
    Case("8.1.1 content-length above a body with trailers",
         announce(5), data(flags=0), request(TRAILERS), malformed_later),
    Case("8.1.1 content-length above the body, stalled",
         announce_stalled(5), data(), malformed_later),
    Case("8.1.1 content-length below the body, stalled",
         announce_stalled(3), data(), malformed_later),
    Case("8.1.1 content-length twice, with two values",
         get_with(("content-length", "4"), ("content-length", "0")), malformed),
    *(Case(f"8.1.1 content-length of {length!a}", get_with(("content-length", length)), malformed)
      for length in WRONG_LENGTHS),

    Case("8.2.1 every sign that a name may have",
         get_with(("!#$%&'*+-.^_`|~09az", "")), redirected()),
    *(Case(f"8.2.1 the name {name!a}", get_with((name, "x")), malformed) for name in WRONG_NAMES),
    *(Case(f"8.2.1 the value {value!a}", get_with(("x", value)), malformed)
      for value in WRONG_VALUES),
    *(Case(f"8.2.1 the value {value!a}", get_with(("x", value)), redirected())
      for value in RIGHT_VALUES),
    Case("8.2.1 a line feed in a cookie", get_with(("cookie", "a=b\nc")), malformed),
    Case("8.2.1 a line feed in user-agent", get_with(("user-agent", "a\nb")), malformed),
    Case("8.2.1 a line feed in :path", get_but(":path", f"{LINK}?a\r\nb"), malformed),
    Case("8.2.1 a NUL in :authority", get_but(":authority", f"{HOST}\0"), malformed),
    Case("8.2.1 a space after :scheme", get_but(":scheme", "https "), malformed),
    *(Case(f"8.2.2 {name}: {value}", get_with((name, value)), malformed)
      for name, value in CONNECTION_FIELDS),
    Case("8.2.2 te: trailers", get_with(("te", "trailers")), redirected()),
    Case("8.2.3 cookies in several fields",
         get_with(("cookie", "a=b"), ("cookie", "c=d")), redirected()),

    Case("8.3 pseudo-headers in another order", request(GET[::-1]), redirected()),
    Case("8.3 an unknown pseudo-header", get_with((":unknown", "x")), malformed),
    Case("8.3 a response's pseudo-header", get_with((":status", "200")), malformed),
    Case("8.3 :protocol, which was not offered", get_with((":protocol", "websocket")), malformed),
    Case("8.3 a pseudo-header after a field",
         request([METHOD, SCHEME, AUTHORITY, ("x", "y"), PATH]), malformed),
    Case("8.3 a pseudo-header after a cookie",
         request([METHOD, SCHEME, AUTHORITY, ("cookie", "a=b"), PATH]), malformed),
    *(Case(f"8.3 {field[0]} twice", get_with(field), malformed) for field in GET),
    Case("8.3 :path twice, first empty", request([(":path", ""), *GET]), malformed),

    Case("8.3.1 no fields", request([]), malformed),
    Case("8.3.1 no :method", request([SCHEME, AUTHORITY, PATH]), malformed),
    Case("8.3.1 no :scheme", request([METHOD, AUTHORITY, PATH]), malformed),
    Case("8.3.1 no :path", request([METHOD, SCHEME, AUTHORITY]), malformed),
    *(Case(f"8.3.1 an empty {name}", get_but(name, ""), malformed)
      for name in (":method", ":scheme", ":path")),
    Case("8.3.1 :method is no token", get_but(":method", "GE T"), malformed),
    Case("8.3.1 :scheme is no scheme", get_but(":scheme", "ht/tp"), malformed),
    Case("8.3.1 :path without its slash", get_but(":path", LINK[1:]), malformed),
    Case("8.3.1 :path is a whole URL", get_but(":path", f"https://{HOST}{LINK}"), malformed),
    Case("8.3.1 :path with a space", get_but(":path", f"{LINK} x"), malformed),
    Case("8.3.1 :path is * for GET", get_but(":path", "*"), malformed),
    Case("8.3.1 :path is * for OPTIONS",
         request([(":method", "OPTIONS"), SCHEME, AUTHORITY, (":path", "*")]),
         either(answered(404), answered(405))),
    Case("8.3.1 :authority with a user", get_but(":authority", f"user@{HOST}"), malformed),
    Case("8.3.1 host for :authority",
         request([METHOD, SCHEME, PATH, ("host", HOST)]), redirected()),
    Case("8.3.1 host agrees with :authority", get_with(("host", HOST)), redirected()),
    Case("8.3.1 host differs from :authority",
         get_with(("host", "other.example")), either(malformed, redirected())),

    Case("8.5 CONNECT", request([CONNECT, TUNNEL]), is_not_redirected),
    Case("8.5 CONNECT with :scheme", request([CONNECT, SCHEME, TUNNEL]), malformed),
    Case("8.5 CONNECT with :path", request([CONNECT, TUNNEL, PATH]), malformed),
    Case("8.5 CONNECT with both", request([CONNECT, SCHEME, TUNNEL, PATH]), malformed),
    Case("8.5 CONNECT without :authority", request([CONNECT]), malformed),
]
# fmt: on
