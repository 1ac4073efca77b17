import pytest
from hypothesis import given
from hypothesis import strategies as st

from smmlab.core.errors import HostLostError, LabError
from smmlab.core.files import HostFile
from smmlab.hosts.lease.processes import Process
from smmlab.hosts.shell import Session, run_to_the_end
from smmlab.hosts.sync import sync_files


@pytest.fixture(scope="module")
def shell():
    with Session("here") as session:
        yield session


@pytest.fixture
def root_shell():
    """As on a host. A file that another user owns counts as different."""
    with Session("here", ["unshare", "--map-root-user", "sh"]) as session:
        yield session


@given(text=st.text(st.characters(codec="utf-8", exclude_characters="\0")))
def test_an_argument_stays_text(shell, text):
    assert shell.run(["printf", "%s", text]).output == text.encode()


@given(data=st.binary())
def test_bytes_pass_both_ways(shell, data):
    assert shell.run(["cat"], stdin=data).output == data


def test_more_than_a_pipe_holds_passes_on_every_stream(shell):
    data = bytes(range(128)) * 20_000
    done = shell.run(["tee", "/dev/stderr"], stdin=data)
    assert done.output == data
    assert done.stderr == data.decode()


def test_a_failure_quotes_the_command_and_its_words(shell):
    with pytest.raises(LabError, match=r"`ls /nonesuch` failed with status 2: .*No such file"):
        shell.run(["ls", "/nonesuch"]).check()


def test_a_command_past_its_deadline_ends_and_the_shell_goes_on(shell):
    assert shell.run(["sleep", "60"], timeout=0.1).timed_out
    assert not shell.run(["sh", "-c", "exit 124"]).timed_out


def test_a_lost_connection_gives_the_launchers_reason():
    session = Session("x200", ["sh", "-c", "echo no route >&2"])
    with pytest.raises(HostLostError, match="cannot reach x200: no route"):
        session.run(["true"])


def test_only_files_that_differ_are_written(root_shell, tmp_path):
    program = HostFile(f"{tmp_path}/a b/program", b"\0binary", 0o755)
    text = HostFile(f"{tmp_path}/text", b"one")
    assert sync_files(root_shell, [program, text]) == [program.path, text.path]
    assert (tmp_path / "a b/program").stat().st_mode & 0o100
    (tmp_path / "text").write_text("edited")
    assert sync_files(root_shell, [program, text]) == [text.path]
    assert (tmp_path / "text").read_text() == "one"


@pytest.mark.parametrize("to_the_end", [False, True])
def test_a_command_ends_with_its_connection_unless_it_must_finish(tmp_path, to_the_end):
    def hang_up():
        if (tmp_path / "pid").exists():
            raise HostLostError("hung up")

    script = 'cd "$1"; trap "" TERM; echo $$ >pid; sleep 4; touch finished'
    run = run_to_the_end if to_the_end else Session.run
    with Session("here") as session:
        session.meanwhile = hang_up
        with pytest.raises(HostLostError):
            run(session, ["sh", "-c", script, "sh", str(tmp_path)], timeout=600)
    assert Process.of(int((tmp_path / "pid").read_text())).wait(60)
    assert (tmp_path / "finished").exists() == to_the_end
