"""The server behind `http` hooks. It answers with the hook's script, so that both kinds log."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        payload = self.rfile.read(int(self.headers["Content-Length"]))
        project = json.loads(payload)["cwd"]
        done = subprocess.run([f".{self.path}"], cwd=project, input=payload, capture_output=True)
        self.send_response(500 if done.returncode else 200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(done.stdout)))
        self.end_headers()
        self.wfile.write(done.stdout)

    def log_message(self, *_):
        pass


def start_endpoint():
    """Returns its URL. Call it only once the network is isolated: it runs what it is told to."""
    server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
