"""A web server on this machine, which is also a proxy for tunnels to itself."""

import re
import select
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path


class Server(ThreadingHTTPServer):
    """Serves the files of `root` by ranges. `requests` lists the paths and headers that it got."""

    def __init__(self, root: Path, tls: ssl.SSLContext | None = None) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"
        self.root, self.requests = root, []
        self.takes_ranges, self.stalls, self.moved_to = True, False, None
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *exception: object) -> None:
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self.server.requests.append((self.path, self.headers))
        path = self.server.root / self.path.split("?")[0].rsplit("/")[-1]
        if self.server.stalls:
            return None
        if self.server.moved_to:
            return self.answer(302, b"", {"Location": self.server.moved_to})
        if not path.is_file():
            return self.answer(404, b"", {})
        data, headers = path.read_bytes(), {"Last-Modified": path.stat().st_mtime_ns}
        asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if not (asked and self.server.takes_ranges):
            return self.answer(200, data, headers)
        first, last = int(asked[1]), min(int(asked[2]), len(data) - 1)
        headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
        return self.answer(206, data[first : last + 1], headers)

    def do_CONNECT(self) -> None:
        self.server.requests.append((self.path, self.headers))
        self.close_connection = True
        with socket.create_connection(("127.0.0.1", int(self.path.rsplit(":")[-1]))) as far:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {far: self.connection, self.connection: far}
            while data := (end := select.select(list(other), [], [])[0][0]).recv(1 << 16):
                other[end].sendall(data)

    def answer(self, status: int, body: bytes, headers: dict[str, object]) -> None:
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        try:
            self.wfile.write(body)
        except ConnectionError:
            self.close_connection = True

    def log_message(self, *arguments: object) -> None:
        pass
