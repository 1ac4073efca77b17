from types import SimpleNamespace

import pytest

from smmlab.core.errors import UsageError
from smmlab.provision.sleep_guard.passwords import read_password, read_passwords
from smmlab.provision.sleep_guard.record import Enrolment, GuardRecord

PASSWORD = "s\u00e9cret  #1"


@pytest.mark.parametrize(
    "text",
    [PASSWORD, f"{PASSWORD}\n", f"\ufeff{PASSWORD}\r\n\r\n", f" {PASSWORD} \r", "se\u0301cret  #1"],
)
def test_each_way_to_save_a_password_gives_the_same_one(tmp_path, text):
    (tmp_path / "file").write_bytes(text.encode())
    assert read_password(tmp_path / "file") == PASSWORD


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b" \n", "from 1 to 16 passwords, not 0"),
        (b"cret\ncret\n", "has 2 lines"),
        (PASSWORD.encode("utf-16"), "not text in UTF-8"),
        (PASSWORD.encode("latin-1"), "not text in UTF-8"),
        (b"cret" * 2000, "over 4096 bytes"),
    ],
)
def test_a_bad_file_is_refused_and_never_quoted(tmp_path, content, cause):
    (tmp_path / "file").write_bytes(content)
    with pytest.raises(UsageError, match=cause) as refusal:
        read_password(tmp_path / "file")
    assert "cret" not in str(refusal.value).replace(str(tmp_path), "")


def test_there_may_be_several_deletion_passwords(tmp_path):
    (tmp_path / "file").write_text("one\n\ntwo words\n")
    assert read_passwords(tmp_path / "file") == ["one", "two words"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["wake"], "no terminal to ask for the password on"),
        (["wake", "--password-file", "absent"], "cannot read the password file absent"),
        (["sleep", "--guesses", "3"], "To set one, add --enrol"),
        (["sleep", "--enrol", "--guesses", "0"], "1<=x<=100"),
    ],
)
def test_the_commands_refuse_bad_arguments_before_they_reach_a_host(empty_lab, arguments, cause):
    assert cause in empty_lab.run(*arguments, status=2).stderr


@pytest.mark.parametrize(("source", "cause"), [(1, "no terminal"), (2, "a, b were not enrolled")])
def test_one_password_goes_only_to_hosts_that_were_enrolled_together(empty_lab, source, cause):
    for host, each in (("a", 1), ("b", source)):
        empty = dict.fromkeys(("enclave_key", "tpm_public", "salt"), b"")
        enrolment = Enrolment(**empty, deletion_digests=[], guesses=1, password_source=each)
        record = GuardRecord(lockout_password=b"", enrolment=enrolment)
        record.save(SimpleNamespace(state=empty_lab.host_state(host)))
    assert cause in empty_lab.run("wake", status=2).stderr
    assert "no terminal" in empty_lab.run("wake", "--limit", "a", status=2).stderr
