"""A stand-in for Prolific, SONA or a file store, on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def mock_service():
    """It gives its `answers` in turn, each once `may_answer` is set."""
    service = SimpleNamespace(answers=[], requests=[], headers=[], may_answer=threading.Event())
    service.may_answer.set()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            service.requests.append(self.path)
            service.may_answer.wait()
            status, body = service.answers.pop(0) if service.answers else (503, "")
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

        def do_PUT(self):
            service.headers += [name.lower() for name in self.headers]
            self.rfile.read(int(self.headers["Content-Length"]))
            self.do_GET()

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        service.url = f"http://127.0.0.1:{server.server_port}"
        try:
            yield service
        finally:
            service.may_answer.set()
            server.shutdown()
