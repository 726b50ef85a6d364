"""ClickHouse's own engine, chdb, behind the part of its HTTP interface that carom uses.

Usage: clickhouse.py ADDRESS PORT DIRECTORY
"""

import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

from chdb.session import Session

ENGINE = Session(sys.argv[3])


class Handler(BaseHTTPRequestHandler):
    """Takes a statement as the body, and the database and settings as parameters."""

    def do_POST(self) -> None:
        """Answer with the statement's result, or with its error."""
        sql = self.rfile.read(int(self.headers["Content-Length"])).decode()
        try:
            for name, value in parse_qsl(urlsplit(self.path).query):
                ENGINE.query(f"USE {value}" if name == "database" else f"SET {name} = {value}")
            status, body = 200, ENGINE.query(sql, "JSONCompactEachRow").bytes()
        except RuntimeError as error:
            status, body = 500, str(error).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


HTTPServer((sys.argv[1], int(sys.argv[2])), Handler).serve_forever()
