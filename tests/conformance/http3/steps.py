"""What cases are made of."""

from aioquic.h3.connection import ErrorCode

from client import Failure
from engine import DESTINATION
from http3.case import Client, Step
from http3.wire import GET


def require(holds: bool, expected: str) -> None:
    """Fail the case unless `holds`."""
    if not holds:
        raise Failure(f"expected {expected}")


def send(stream: int, data: bytes) -> Step:
    """Write to a stream, and leave it open."""
    return lambda client: client.quic.connection.send_stream_data(stream, data)


def finish(stream: int, data: bytes = b"") -> Step:
    """Write the last of a stream."""
    return lambda client: client.quic.connection.send_stream_data(stream, data, end_stream=True)


def trickle(stream: int, data: bytes) -> Step:
    """Send each byte in a packet of its own, and wait for it to arrive."""

    def step(client: Client) -> None:
        for byte in data:
            client.quic.connection.send_stream_data(stream, bytes([byte]))
            client.quic.step()

    return step


def reset(stream: int) -> Step:
    """Give up what we send."""
    return lambda client: client.quic.connection.reset_stream(
        stream, ErrorCode.H3_REQUEST_CANCELLED
    )


def stop(stream: int) -> Step:
    """Ask the engine to give up what it sends."""
    return lambda client: client.quic.connection.stop_stream(stream, ErrorCode.H3_REQUEST_CANCELLED)


def answered(status: int, stream: int = 0, body: bytes | None = None, **named: str) -> Step:
    """The response has this status, and these fields with a hyphen for each underscore."""

    def check(client: Client) -> None:
        response = client.response(stream)
        wanted = {name.replace("_", "-"): value for name, value in named.items()}
        wanted[":status"] = str(status)
        require(wanted.items() <= response.fields.items(), f"{wanted} in {response.fields}")
        require(body in (None, response.body), f"a body of {len(body or b'')} bytes")

    return check


def redirected(stream: int = 0) -> Step:
    """The response is the link's."""
    return answered(302, stream, b"", location=DESTINATION)


def still_serves(client: Client) -> None:
    """A request on a new stream is answered."""
    stream = client.quic.connection.get_next_available_stream_id()
    finish(stream, GET)(client)
    redirected(stream)(client)


def connection_error(code: ErrorCode) -> Step:
    """The engine closes the connection with this code of HTTP/3's."""

    def check(client: Client) -> None:
        client.quic.wait(code.name, lambda: client.quic.terminated)
        end = client.quic.terminated
        is_right = end is not None and end.error_code == code and end.frame_type is None
        require(is_right, f"{code.name}, not {end}")

    return check


def stream_error(code: ErrorCode, stream: int = 0) -> Step:
    """The engine resets the stream with this code, and the connection goes on."""

    def check(client: Client) -> None:
        seen = client.streams[stream]
        client.quic.wait(code.name, lambda: seen.reset is not None or seen.ended)
        require(seen.reset == code, f"{code.name}, not {seen}")
        still_serves(client)

    return check


def stopped(code: ErrorCode, stream: int = 0) -> Step:
    """The engine asks for no more of the stream."""

    def check(client: Client) -> None:
        seen = client.streams[stream]
        client.quic.wait(f"STOP_SENDING with {code.name}", lambda: seen.stopped is not None)
        require(seen.stopped == code, f"STOP_SENDING with {code.name}, not {seen}")

    return check
