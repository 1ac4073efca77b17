"""Starting, refusing to start, changing user, crashing and stopping."""

import grp
import http.client
import os
import pwd
import signal
import stat
import subprocess
from pathlib import Path

import pytest


def test_bad_server_flags_are_named(lab, server):
    other_curve = lab.folder / "p384.pem"
    subprocess.run(
        ["openssl", "ecparam", "-genkey", "-name", "secp384r1", "-out", other_curve], check=True
    )
    missing = lab.folder / "missing"
    for flags, complaint in [
        (["--mode", "sgx"], "unknown mode 'sgx'; the modes are inprocess, nginx, openssl"),
        (["--work", "2"], "unknown argument '--work'"),
        (["--workers"], "--workers needs a value"),
        (["--workers", "0"], "from 1 to 64"),
        (["--workers", "65"], "from 1 to 64"),
        (["--tls", "1.1"], "--tls must be"),
        (["--listen", "127.0.0.1"], "ADDR:PORT"),
        (["--listen", "127.0.0.1:65536"], "from 0 to 65535"),
        (["--listen", server.address], "in use"),
        (["--status", lab.status], "in use"),
        (["--status", lab.folder / ("x" * 200)], "at most 107 bytes"),
        (["--root", lab.key], "Not a directory"),
        (["--key", missing], "No such file"),
        (["--key", other_curve], "not an unencrypted P-256"),
        (["--cert", missing], "No such file"),
        (["--cert", lab.key], "cannot load the certificate"),
        (["--user", "no such user"], "there is no user"),
        (["--mode", "process", "--key", missing], "no key daemon"),
    ]:
        assert complaint in lab.refusal("httpd", "--mode", "inprocess", *lab.server_flags, *flags)
    assert server.counters()["connections"] == 0


def test_bad_commands_are_named(lab):
    for command, complaint in [
        (["httpd"], "--mode is required"),
        (["keyd", "--key", lab.key], "--socket is required"),
        (["keyd", "--key", lab.key, "--socket", lab.socket, "--group", "no such"], "no group"),
        (["ctl"], "expected a command"),
        (["ctl", "seal"], "unknown argument 'seal'"),
        (["ctl", "keygen"], "expected one path"),
        (["ctl", "keygen", lab.folder / "no/key"], "No such file"),
        (["ctl", "counters", lab.status], "cannot connect"),
        (["ctl", "csr", "--mode", "openssl", "--name", "x" * 65], "1 to 64 characters"),
    ]:
        assert complaint in lab.refusal(*command)


def test_keygen_makes_a_private_file_once(lab):
    before = lab.key.read_bytes()
    lab.ctl("keygen", lab.key)
    assert lab.key.read_bytes() == before
    assert stat.S_IMODE(lab.key.stat().st_mode) == 0o600
    assert list(lab.folder.glob("key.pem*")) == [lab.key]


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
@pytest.mark.parametrize("lab", ["plain"], indirect=True)
def test_the_server_reconnects_as_its_own_user(lab):
    nobody = pwd.getpwnam("nobody")
    group = grp.getgrgid(nobody.pw_gid).gr_name
    flags = ["--mode", "process", "--key", lab.socket, "--user", "nobody"]
    daemon = lab.keyd("--group", "root")
    assert "cannot reach the key" in lab.refusal("httpd", *lab.server_flags, *flags)
    daemon.stop()

    daemon = lab.keyd("--user", "daemon", "--group", group)
    assert (stat.S_IMODE(lab.socket.stat().st_mode), lab.socket.group()) == (0o660, group)
    server = lab.serve(*flags)
    users = dict.fromkeys([server.process.pid, *server.counters()["worker_pids"]], nobody)
    for pid, user in {**users, daemon.process.pid: pwd.getpwnam("daemon")}.items():
        status = Path(f"/proc/{pid}/status").read_text()
        assert "Uid:" + f"\t{user.pw_uid}" * 4 in status
        assert "CapEff:\t0000000000000000" in status
    daemon.stop()
    lab.keyd("--user", "daemon", "--group", group)
    assert server.get("/")[0] == 200


def test_a_workers_crash_ends_the_server(lab):
    server = lab.serve("--mode", "inprocess", "--workers", "3")
    victim, *others = server.counters()["worker_pids"]
    server.expected_status = 1
    os.kill(victim, signal.SIGKILL)
    assert server.process.wait(20) == 1
    assert f"worker {victim} died" in server.log.read_text()
    assert not any(Path(f"/proc/{pid}").exists() for pid in others)


def test_workers_end_with_the_first_process(lab):
    server = lab.serve("--mode", "process", "--workers", "2")
    server.kill()
    # Every descendant holds this pipe open.
    assert server.process.communicate(timeout=20)[0] == ""


def test_stopping_finishes_responses_and_closes_idle_connections(lab, server):
    os.truncate(lab.root / "large", 1 << 25)
    with server.connect() as idle, server.connect() as busy:
        idle.sendall(b"HEAD / HTTP/1.1\r\nHost: x\r\n\r\n")
        assert idle.recv(4096).startswith(b"HTTP/1.1 200")
        busy.sendall(b"GET /large HTTP/1.1\r\nHost: x\r\n\r\n")
        with http.client.HTTPResponse(busy) as response:
            response.begin()
            server.process.terminate()
            assert idle.recv(1) == b""
            with pytest.raises(ConnectionRefusedError):
                server.dial()
            assert len(response.read()) == 1 << 25
    assert server.process.wait(20) == 0
    # Root's server has given up the right to remove it.
    assert lab.status.exists() == (os.geteuid() == 0)
