"""A web server and a mail server on loopback, which keep what they are sent."""

import email
import email.policy
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

PASSWORD = "correct horse"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def web_server():
    """`statuses` are its next answers, and then 200. `answer` is the body of each."""

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.requests.append((self.command, self.path, body, self.headers))
            self.send_response(server.statuses.pop(0) if server.statuses else 200, self.path)
            self.send_header("Location", "/elsewhere")
            self.end_headers()
            self.wfile.write(server.answer)

        do_GET = do_POST = answer

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.statuses, server.answer = [], [], b""
        server.address = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def mail_server(folder, security="none"):
    """With TLS it wants a login, and its certificate is `mail.pem` in the folder."""

    class Mailbox:
        async def handle_RCPT(self, server, session, envelope, address, options):
            if address.startswith("nobody@"):
                return "550 5.1.1 No such user here"
            envelope.rcpt_tos.append(address)
            return "250 OK"

        async def handle_DATA(self, server, session, envelope):
            messages.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 kept"

    def log_in(server, session, envelope, mechanism, given):
        return AuthResult(success=given == (b"ada", PASSWORD.encode()), handled=False)

    messages, options = [], {}
    if security != "none":
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=m"
        more = "-addext subjectAltName=IP:127.0.0.1 -keyout mail.key -out mail.pem"
        subprocess.run(f"{request} {more}".split(), cwd=folder, check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(folder / "mail.pem", folder / "mail.key")
        options = {"authenticator": log_in, "auth_require_tls": security == "starttls"}
        options["tls_context" if security == "starttls" else "ssl_context"] = context
    server = Controller(Mailbox(), "127.0.0.1", free_port(), server_hostname="m", **options)
    server.messages = messages
    server.start()
    try:
        yield server
    finally:
        server.stop()
