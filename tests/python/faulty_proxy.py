"""An HTTP proxy on loopback that records requests, and spoils those that a test chooses."""

import contextlib
import http.client
import http.server
import itertools
import threading


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def relay(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append((self.command, self.path))
        self.server.authorizations.add(self.headers.get("Authorization"))
        fault = self.server.choose(next(self.server.numbers), self.command, self.path)
        if isinstance(fault, int):
            self.send_error(fault)
            return
        self.close_connection = fault is not None
        if fault == "drop":
            return
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.server.target, timeout=60)) as connection:
            connection.request(self.command, self.path, body, dict(self.headers))
            response = connection.getresponse()
            data = response.read()
        if callable(fault):
            fault()
        elif fault != "lose the answer":
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() not in ("transfer-encoding", "content-length", "connection"):
                    self.send_header(name, value)
            self.send_header("Content-Length", response.getheader("Content-Length", len(data)))
            self.end_headers()
            self.wfile.write(data[: len(data) // 2] if fault == "cut" else data)

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = relay

    def log_message(self, *_):
        pass


class FaultyProxy(http.server.ThreadingHTTPServer):
    """`choose(number, method, path)` gives None, or a fault: a status to answer with, "drop" (the request), "cut" (the
    reply), "lose the answer", or a function to call before losing it."""

    request_queue_size = 512

    def __init__(self, target, choose=lambda *_: None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.target, self.choose, self.requests, self.numbers = target, choose, [], itertools.count()
        self.authorizations = set()
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, *_):
        """Either side may have been killed. The client then sees a dropped connection."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
