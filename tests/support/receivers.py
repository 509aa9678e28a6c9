"""Destinations for notices, all on loopback."""

import email
import email.policy
import getpass
import json
import socketserver
import subprocess
import threading
from base64 import b64decode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler
from urllib.parse import quote

import pytest
from paho.mqtt.client import Client
from paho.mqtt.enums import CallbackAPIVersion

from tests.support.servers import Server, free_port, program, wait_for


class Receiver(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.port, self.received = self.server_address[1], []
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def __exit__(self, *details):
        self.shutdown()
        super().__exit__(*details)

    def handle_error(self, request, address):
        """Senders get killed."""


class Hook(Receiver):
    """Answers with `status`, and not before `answering` is set."""

    def __init__(self):
        self.status, self.max_bytes, self.answering = 200, 10**7, threading.Event()
        self.answering.set()
        super().__init__(Post)
        self.url = f"http://127.0.0.1:{self.port}/hook"

    @property
    def notices(self):
        return [json.loads(body) for _, body in self.received]


class Post(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.received.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
        self.server.answering.wait()
        is_large = int(self.headers["Content-Length"]) > self.server.max_bytes
        self.send_response_only(413 if is_large else self.server.status)
        self.send_header("Location", self.server.url)
        self.end_headers()


class Mailbox(Receiver):
    """With a certificate, it wants TLS and a password."""

    PASSWORD = "p@ss/w:rd#%"

    def __init__(self, certificate=None, security="none", max_bytes=10**7):
        self.certificate, self.security, self.max_bytes = certificate, security, max_bytes
        super().__init__(Smtp)


class Smtp(socketserver.StreamRequestHandler):
    def handle(self):
        self.is_secure = False
        if self.server.security == "tls":
            self.start_tls()
        self.wfile.write(b"220 ready\r\n")
        while line := self.rfile.readline().decode(errors="replace"):
            self.wfile.write(f"{self.answer(line[:4].upper(), line)}\r\n".encode())
            if line.upper().startswith("STARTTLS"):
                self.start_tls()

    def start_tls(self):
        self.request = self.server.certificate.server.wrap_socket(self.request, server_side=True)
        self.is_secure = True
        self.setup()

    def answer(self, verb, line):
        if verb == "EHLO" and self.server.certificate:
            return f"250-hello\r\n250 {'AUTH PLAIN' if self.is_secure else 'STARTTLS'}"
        if verb == "AUTH":
            is_right = b64decode(line.split()[2]).decode().endswith(f"\0{Mailbox.PASSWORD}")
            return "235 welcome" if is_right else "535 bad credentials"
        if verb == "DATA":
            self.wfile.write(b"354 go on\r\n")
            if len(data := b"".join(iter(self.rfile.readline, b".\r\n"))) > self.server.max_bytes:
                return "552 too large"
            self.server.received.append(email.message_from_bytes(data, policy=email.policy.default))
        return (
            "550 no such user"
            if "nobody@" in line
            else {"STAR": "220 go on", "QUIT": "221 bye"}.get(verb, "250 ok")
        )


class Mosquitto(Server):
    USER, PASSWORD = "surveil", "p@ss/w:rd#"

    def __init__(self, folder):
        port, passwords, config = free_port(), folder / "passwords", folder / "mosquitto.conf"
        subprocess.run(
            [program("mosquitto_passwd"), "-b", "-c", passwords, self.USER, self.PASSWORD], check=True
        )
        config.write_text(f"listener {port} 127.0.0.1\npassword_file {passwords}\nuser {getpass.getuser()}\n")
        self.url = f"mqtt://{self.USER}:{quote(self.PASSWORD, safe='')}@127.0.0.1:{port}"
        super().__init__([program("mosquitto"), "-c", config], port)

    @contextmanager
    def listening(self):
        """The latest payload of every topic, beginning with those that are retained."""
        topics = {}
        client = Client(CallbackAPIVersion.VERSION2)
        client.username_pw_set(self.USER, self.PASSWORD)
        client.on_message = lambda _, __, message: topics.update({message.topic: message.payload})
        client.connect("127.0.0.1", self.port)
        client.subscribe("#")
        client.publish("end-of-retained", "!")
        client.loop_start()
        wait_for(lambda: topics.pop("end-of-retained", None), 30)
        try:
            yield topics
        finally:
            client.disconnect()
            client.loop_stop()

    def publish(self, topic, payload):
        client = Client(CallbackAPIVersion.VERSION2)
        client.username_pw_set(self.USER, self.PASSWORD)
        client.connect("127.0.0.1", self.port)
        client.loop_start()
        client.publish(topic, payload, qos=1).wait_for_publish(30)
        client.disconnect()
        client.loop_stop()

    def retained(self):
        with self.listening() as topics:
            return dict(topics)


@pytest.fixture
def hook():
    with Hook() as server:
        yield server
        server.answering.set()


@pytest.fixture
def mailbox():
    with Mailbox() as server:
        yield server


@pytest.fixture
def mosquitto(tmp_path):
    server = Mosquitto(tmp_path)
    yield server
    server.stop()
