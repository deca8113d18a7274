"""The teaching page's nginx set-ups, as written there but for ports and paths, on loopback."""

import contextlib
import http.client
import re
import socket
import ssl
import subprocess
import time
import tomllib
from dataclasses import dataclass
from http.cookies import SimpleCookie
from pathlib import Path

import pytest
from programs import needed
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from benchmarks import harness

NGINX, OPENSSL = needed("nginx"), needed("openssl")

ROOT = Path(__file__).parent.parent
NAME = "lab.example.edu"  # only ever sent as a header: every connection goes to loopback
CONFIG = tomllib.loads((ROOT / ".streamlit/config.toml").read_text(encoding="utf-8"))
MOST_BYTES = CONFIG["server"]["maxUploadSize"] * 2**20


@dataclass
class Proxy:
    port: int
    tls: ssl.SSLContext | None

    def socket(self):
        return socket.create_connection(("127.0.0.1", self.port), timeout=60)

    def request(self, method, path, body=None, headers=()):
        with contextlib.closing(http.client.HTTPConnection(NAME, self.port)) as connection:
            plain = self.socket()
            connection.sock = (
                self.tls.wrap_socket(plain, server_hostname=NAME) if self.tls else plain
            )
            connection.request(method, path, body, dict(headers))
            reply = connection.getresponse()
            return reply, reply.read()

    @contextlib.contextmanager
    def visit(self):
        """The messages of the first page's run, over a websocket that stays open."""
        site = f"{'s' if self.tls else ''}://{NAME}:{self.port}"
        options = {"origin": f"http{site}", "subprotocols": ["streamlit"], "max_size": None}
        with connect(f"ws{site}/_stcore/stream", sock=self.socket(), ssl=self.tls, **options) as ws:
            ws.send(BackMsg(rerun_script={}).SerializeToString())
            messages = []
            while not messages or not messages[-1].HasField("script_finished"):
                messages.append(ForwardMsg.FromString(ws.recv(60)))
            yield messages


@pytest.fixture(scope="module")
def copies():
    with harness.server() as (first, _), harness.server() as (second, _):
        yield [address.removeprefix("http://") for address in (first, second)]


def replaced(text, changes):
    for old, new in changes.items():
        assert old in text
        text = text.replace(old, new)
    return text


def certify(folder):
    """Write a self-signed certificate, and return a client's context that trusts it."""
    command = "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1"
    command += f" -subj /CN={NAME} -addext subjectAltName=DNS:{NAME}"
    command += " -keyout privkey.pem -out fullchain.pem"
    subprocess.run([OPENSSL, *command.split()], cwd=folder, check=True, capture_output=True)
    return ssl.create_default_context(cafile=folder / "fullchain.pem")


@pytest.fixture(scope="module", params=["class", "public"])
def proxy(request, copies, tmp_path_factory):
    folder, port, tls = tmp_path_factory.mktemp("nginx"), harness.free_port(), None
    page = (ROOT / "docs/teaching.md").read_text(encoding="utf-8")
    site, public = re.findall(r"```nginx\n(.*?)```", page, re.S)
    listen = f"listen 127.0.0.1:{port};"
    if request.param == "public":
        tls = certify(folder)
        listen = replaced(public, {"443": f"127.0.0.1:{port}", "/etc/ssl/lab": str(folder)})
    ports = {"localhost:8501": copies[0], "localhost:8502": copies[1], "listen 8080;": listen}
    buffers = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    paths = "".join(f"{name}_temp_path {name};" for name in buffers)
    (folder / "nginx.conf").write_text(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {}\n"
        f"http {{ access_log off; {paths}\n{replaced(site, ports)} }}",
        encoding="utf-8",
    )
    with subprocess.Popen([NGINX, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]) as nginx:
        try:
            while not (folder / "nginx.pid").exists():  # written once it listens
                assert nginx.poll() is None, "nginx refused the set-up"
                time.sleep(0.02)
            yield Proxy(port, tls)
        finally:
            nginx.kill()


def test_a_deep_link_and_the_players_script_arrive(proxy):
    reply, page = proxy.request("GET", "/lessons")
    assert reply.status == 200 and b'id="root"' in page
    reply, script = proxy.request("GET", "/player/any.js")
    assert reply.status == 200 and b"DenoiseLab.mount" in script


def test_the_first_page_runs_over_the_websocket(proxy):
    with proxy.visit() as messages:
        elements = [message.delta.new_element for message in messages]
    assert "From noise to data" in [element.heading.body for element in elements]
    assert not any(element.HasField("exception") for element in elements)


def test_the_largest_upload_reaches_the_visitors_own_copy(proxy):
    cookies = SimpleCookie(proxy.request("GET", "/_stcore/health")[0].getheader("Set-Cookie"))
    token = cookies["_streamlit_xsrf"].value
    headers = {
        "Cookie": f"_streamlit_xsrf={token}",
        "X-Xsrftoken": token,
        "Content-Type": "multipart/form-data; boundary=edge",
    }
    head = b'--edge\r\nContent-Disposition: form-data; name="file"; filename="x.csv"\r\n\r\n'
    tail = b"\r\n--edge--\r\n"
    with proxy.visit() as messages:
        start = next(m.new_session for m in messages if m.HasField("new_session"))
        path = f"/_stcore/upload_file/{start.initialize.session_id}/points"
        for size in (1000, 1000, MOST_BYTES):  # in a row, as another copy would refuse them
            body = head.ljust(size - len(tail), b"1") + tail
            assert proxy.request("PUT", path, body, headers)[0].status == 204
        reply, text = proxy.request("PUT", path, None, {"Content-Length": MOST_BYTES + 1})
        assert reply.status == 413 and b"nginx" in text
