"""Field blocks: how CONTINUATION carries them, and how HPACK encodes them."""

from h2.settings import SettingCodes
from hpack import Encoder
from hpack.hpack import encode_integer

from case import Case
from checks import COMPRESSION_ERROR, PROTOCOL_ERROR, redirected, require
from client import Client
from engine import LINK
from frames import (
    AUTHORITY,
    END_STREAM,
    GET,
    METHOD,
    SCHEME,
    Type,
    begin,
    block,
    continuation,
    data,
    frame,
    headers,
    ping,
    priority,
    request,
    reset,
    settings,
    string,
    window_update,
)

BLOCK = block(GET)
UNFINISHED = headers(BLOCK[:9], flags=END_STREAM)
REST = continuation(BLOCK[9:])
INTERRUPTIONS = {
    "DATA": data(),
    "HEADERS": request(),
    "HEADERS on another stream": request(stream=3),
    "PRIORITY": priority(),
    "RST_STREAM": reset(),
    "SETTINGS": settings(),
    "PING": ping(),
    "WINDOW_UPDATE": window_update(1, 0),
    "an unknown frame": frame(Type.UNKNOWN, 1),
    "CONTINUATION on another stream": continuation(b"", 3, flags=0),
    "CONTINUATION on stream 0": continuation(b"", 0, flags=0),
}

TABLE_BYTES_DEFAULT = 4096
ENTRY_OVERHEAD_BYTES = 32
FIRST_DYNAMIC = 62
STATIC_PATH = 4
NO_PATH = block([METHOD, SCHEME, AUTHORITY])
PATH_ENTRY_BYTES = len(":path") + len(LINK) + ENTRY_OVERHEAD_BYTES


def prefixed(pattern: int, bits: int, number: int) -> bytes:
    """An integer in the low `bits` of a first byte that starts with `pattern`."""
    encoded = encode_integer(number, bits)
    encoded[0] |= pattern
    return bytes(encoded)


def indexed(index: int) -> bytes:
    """A field from a table."""
    return prefixed(0x80, 7, index)


def stored(name: str | int, value: str) -> bytes:
    """A literal that enters the dynamic table. Its name is a literal, or an index."""
    start = prefixed(0x40, 6, name) if isinstance(name, int) else b"\x40" + string(name)
    return start + string(value)


def resize(size: int) -> bytes:
    """A dynamic table size update."""
    return prefixed(0x20, 5, size)


def huffman_value(coded: bytes) -> bytes:
    """A request whose last field has this Huffman code for its value."""
    return headers(BLOCK + b"\0" + string("x") + prefixed(0x80, 7, len(coded)) + coded)


def resize_beyond_limit(client: Client) -> None:
    """Ask for one byte more than the engine has allowed."""
    limit = client.setting(SettingCodes.HEADER_TABLE_SIZE, TABLE_BYTES_DEFAULT)
    client.send(headers(resize(limit + 1) + BLOCK))


def churn_table(client: Client) -> None:
    """Send requests that fill the dynamic table many times over, and refer to what is left."""
    encoder = Encoder()
    for number in range(1, 200, 2):
        fields = [*GET, ("x-new", f"{number}" * (number % 90)), ("x-old", f"{number % 14}")]
        client.send(headers(encoder.encode(fields), number))
        redirected(number)(client)


def forbid_table(client: Client) -> None:
    """Take the engine's dynamic table away, which its next field block must announce."""
    client.send(settings((SettingCodes.HEADER_TABLE_SIZE, 0)))
    client.catch_up()
    client.decoder.max_allowed_table_size = 0
    # A table that is empty need not shrink, but nothing may enter it.
    if not client.decoder.header_table.dynamic_entries:
        client.decoder.header_table_size = 0
    require(client, not client.closed, "no error")


STORE_PATH = NO_PATH + stored(STATIC_PATH, LINK)
REUSE_PATH = NO_PATH + indexed(FIRST_DYNAMIC)
EVERY_VALUE_BYTE = b"a" + bytes(range(0x20, 0x7F)) + bytes(range(0x80, 0x100))

# fmt: off
CASES = [
    Case("6.10 a block that is split inside a field", UNFINISHED, REST, redirected()),
    Case("6.10 empty fragments",
         headers(b"", flags=END_STREAM), continuation(b"", flags=0), continuation(BLOCK, flags=0),
         continuation(b""), redirected()),
    # The block is finished, so that only the interruption can be the error.
    *(Case(f"6.10 {name} inside a block", UNFINISHED, interruption, REST, PROTOCOL_ERROR)
      for name, interruption in INTERRUPTIONS.items()),
    Case("6.10 PING between CONTINUATIONs",
         UNFINISHED, continuation(b"", flags=0), ping(), REST, PROTOCOL_ERROR),
    Case("6.10 CONTINUATION after END_HEADERS", begin(), continuation(b""), PROTOCOL_ERROR),
    Case("6.10 CONTINUATION after the last", UNFINISHED, REST, continuation(b""), PROTOCOL_ERROR),
    Case("6.10 CONTINUATION after DATA", begin(), data(flags=0), continuation(b""), PROTOCOL_ERROR),
    Case("6.10 CONTINUATION on stream 0", continuation(BLOCK, 0), PROTOCOL_ERROR),

    Case("4.3 a malformed request still changes the table",
         headers(block([("Upper", "x")]) + STORE_PATH), headers(REUSE_PATH, 3), redirected(3)),
    Case("4.3 trailers change the table",
         begin(), headers(stored("x", "y")),
         headers(BLOCK + indexed(FIRST_DYNAMIC), 3), redirected(3)),
    Case("4.3 trailers of a reset stream change the table",
         begin([*GET, ("Upper", "x")]), headers(stored("x", "y")),
         headers(BLOCK + indexed(FIRST_DYNAMIC), 3), redirected(3)),
    Case("4.3 a decoding error in trailers", begin(), headers(indexed(0)), COMPRESSION_ERROR),
    Case("4.3 a decoding error behind a malformed field",
         headers(block([*GET, ("Upper", "x")]) + indexed(0)), COMPRESSION_ERROR),
    Case("4.3.1 the engine's table shrinks when it is told to",
         request(), redirected(), forbid_table,
         request(stream=3), request(stream=5), redirected(5)),

    Case("HPACK 2.3.3 the last static entry", headers(BLOCK + indexed(61)), redirected()),
    Case("HPACK 2.3.3 the newest entry comes first",
         headers(STORE_PATH + stored("x", "y")), headers(NO_PATH + indexed(FIRST_DYNAMIC + 1), 3),
         redirected(3)),
    Case("HPACK 2.3.3 an index past the tables", headers(REUSE_PATH), COMPRESSION_ERROR),
    Case("HPACK 2.3.3 a name's index past the tables",
         headers(BLOCK + stored(FIRST_DYNAMIC, "x")), COMPRESSION_ERROR),

    Case("HPACK 4.2 two size updates", headers(resize(0) + resize(4096) + BLOCK), redirected()),
    Case("HPACK 4.2 a size update after a field", headers(BLOCK + resize(0)), COMPRESSION_ERROR),
    Case("HPACK 4.3 a size update evicts",
         headers(STORE_PATH), headers(resize(0) + resize(4096) + REUSE_PATH, 3), COMPRESSION_ERROR),
    Case("HPACK 4.4 an entry that just fits",
         headers(resize(PATH_ENTRY_BYTES) + STORE_PATH), headers(REUSE_PATH, 3), redirected(3)),
    Case("HPACK 4.4 an entry that is one byte too large",
         headers(resize(PATH_ENTRY_BYTES - 1) + STORE_PATH), redirected(),
         headers(REUSE_PATH, 3), COMPRESSION_ERROR),
    Case("HPACK 4.4 an entry larger than the table empties it",
         headers(STORE_PATH + stored("x", "y" * TABLE_BYTES_DEFAULT)), redirected(),
         headers(REUSE_PATH, 3), COMPRESSION_ERROR),
    Case("HPACK 4.4 an entry evicts the one that it takes its name from",
         headers(resize(PATH_ENTRY_BYTES) + STORE_PATH),
         headers(NO_PATH + stored(FIRST_DYNAMIC, LINK), 3), headers(REUSE_PATH, 5), redirected(5)),
    Case("HPACK 4.4 a table in constant change", churn_table),

    Case("HPACK 5.1 an integer that is cut short", headers(BLOCK + b"\xff\x80"), COMPRESSION_ERROR),
    Case("HPACK 5.1 an index that wraps at 32 bits",
         headers(BLOCK + indexed(2**32 + 16)), COMPRESSION_ERROR),
    Case("HPACK 5.1 an index that wraps at 64 bits",
         headers(BLOCK + indexed(2**64 + 16)), COMPRESSION_ERROR),
    Case("HPACK 5.2 a string that is cut short", headers(BLOCK[:-1]), COMPRESSION_ERROR),
    Case("HPACK 5.2 a name with no value", headers(BLOCK + b"\0" + string("x")), COMPRESSION_ERROR),
    Case("HPACK 5.2 Huffman codes of every byte that a value may have",
         headers(Encoder().encode([*GET, (b"x", EVERY_VALUE_BYTE)])), redirected()),
    # The code of "a" is 00011, and that of EOS is thirty ones.
    Case("HPACK 5.2 right padding", huffman_value(b"\x1f"), redirected()),
    Case("HPACK 5.2 an empty Huffman string", huffman_value(b""), redirected()),
    Case("HPACK 5.2 padding of zeros", huffman_value(b"\x18"), COMPRESSION_ERROR),
    Case("HPACK 5.2 padding of 8 bits", huffman_value(b"\xff"), COMPRESSION_ERROR),
    Case("HPACK 5.2 padding of 11 bits", huffman_value(b"\x1f\xff"), COMPRESSION_ERROR),
    Case("HPACK 5.2 EOS in a string", huffman_value(b"\xff\xff\xff\xfc\x7f"), COMPRESSION_ERROR),

    Case("HPACK 6.1 index 0", headers(BLOCK + indexed(0)), COMPRESSION_ERROR),
    Case("HPACK 6.2.2 a field without indexing is not stored",
         headers(NO_PATH + prefixed(0x00, 4, STATIC_PATH) + string(LINK)), redirected(),
         headers(REUSE_PATH, 3), COMPRESSION_ERROR),
    Case("HPACK 6.2.3 a field that is never indexed is not stored",
         headers(NO_PATH + prefixed(0x10, 4, STATIC_PATH) + string(LINK)), redirected(),
         headers(REUSE_PATH, 3), COMPRESSION_ERROR),
    Case("HPACK 6.3 a size above the limit", resize_beyond_limit, COMPRESSION_ERROR),
]
# fmt: on
