"""A web site on loopback, with a page for each thing that web_fetch can meet."""

import contextlib

from tests.support.loopback import QuietHandler, serve_on_loopback

HTML = b"""<html><head><style>p {}</style><script>track()</script></head><body><nav>Menu</nav>
<h1>Caf\xe9</h1><p>Use <code>a_b</code> &amp; <a href="/more">more</a>.</p><pre>x = 1
  y</pre></body></html>"""


@contextlib.contextmanager
def serve_site():
    class Handler(QuietHandler):
        def do_GET(self):
            server.seen.append(self.path)
            if self.path == "/slow":
                self.rfile.read(1)
                return
            status, headers, body = {
                "/page": (200, {"Content-Type": "text/html; charset=iso-8859-1"}, HTML),
                "/moved": (301, {"Location": "/page"}, b""),
                "/away": (302, {"Location": f"http://localhost:{server.server_port}/page"}, b""),
                "/loop": (302, {"Location": "/loop"}, b""),
                "/file": (302, {"Location": "file:///no-such-file"}, b""),
                "/long": (200, {}, b"a" * 60_000 + b"the end"),
                "/huge": (200, {}, b"a" * 5_000_001),
                "/pdf": (200, {"Content-Type": "application/pdf"}, b"%PDF"),
            }.get(self.path, (404, {}, b""))
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            with contextlib.suppress(ConnectionError):
                self.wfile.write(body)

    with serve_on_loopback(Handler) as server:
        yield server
