"""A package index on loopback, over HTTPS, for pip and npm. It serves what scripts/test got."""

import contextlib
import io
import json
import re
import ssl
import subprocess
import tarfile
from urllib.parse import unquote

from tests.support.loopback import QuietHandler, serve_on_loopback

HOST = "packages.test"


@contextlib.contextmanager
def serve_index(scratch, wheels, node_modules):
    certificate, key = scratch / "index.crt", scratch / "index.key"
    subprocess.run(
        [
            *("openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={HOST}"),
            *("-addext", f"subjectAltName=DNS:{HOST}", "-out", certificate, "-keyout", key),
        ],
        check=True,
        capture_output=True,
    )

    class Handler(QuietHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            kind, _, name = unquote(self.path).strip("/").partition("/")
            try:
                status, body = 200, _PAGES[kind](wheels if "pip" in kind else node_modules, name)
            except (OSError, KeyError):
                status, body = 404, b"{}"
            self.send_response(status)
            self.send_header("Content-Type", "text/html" if kind == "pip" else "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate, key)
    with serve_on_loopback(Handler, tls) as server:
        server.certificate, server.handle_error = certificate, lambda *_: None
        yield server


def _links(wheels, name):
    own = (
        w.name for w in wheels.iterdir() if re.sub(r"_", "-", w.name.split("-")[0]).lower() == name
    )
    return "".join(f'<a href="/pip-files/{wheel}">{wheel}</a>' for wheel in own).encode()


def _packument(node_modules, name):
    manifest = json.loads((node_modules / name / "package.json").read_text())
    manifest["dist"] = {"tarball": f"https://{HOST}/npm-files/{name}.tgz"}
    version = manifest["version"]
    listed = {"name": name, "dist-tags": {"latest": version}, "versions": {version: manifest}}
    return json.dumps(listed).encode()


def _tarball(node_modules, name):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz", compresslevel=1, dereference=True) as archive:
        archive.add(node_modules / name.removesuffix(".tgz"), "package")
    return packed.getvalue()


_PAGES = {
    "pip": _links,
    "pip-files": lambda wheels, name: (wheels / name).read_bytes(),
    "npm": _packument,
    "npm-files": _tarball,
}
