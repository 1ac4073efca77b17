import pytest

from smmlab.core.errors import UsageError
from smmlab.core.places import Lab
from smmlab.workflows.nightly.settings import load_settings


def load(folder, text):
    (folder / "nightly.yml").write_bytes(text.encode())
    return load_settings(Lab(folder))


def test_a_file_as_people_save_it(tmp_path, monkeypatch):
    monkeypatch.setenv("HOOK", "https://chat.test/x\n")
    lines = ["\ufeffexperiments: a,b", "at: 3:05", "scan: no", "audit: Off", "budget: 90 min"]
    lines += ["webhook: {env: HOOK}", "heartbeat:", "prune_after: 30 days", "wait: 0"]
    found, variables = load(tmp_path, "\r\n".join(lines))
    assert (found.experiments, found.at, found.scan, found.audit) == (
        ["a", "b"],
        "03:05",
        "off",
        False,
    )
    assert (found.budget, found.wait, found.prune_after, found.heartbeat) == (5400, 0, 30, None)
    assert (found.webhook.get_secret_value(), variables) == ("https://chat.test/x", ["HOOK"])
    assert "chat.test" not in repr(found)


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n", "ref: none\nmail: none"])
def test_a_file_that_says_nothing_gives_the_defaults(tmp_path, text):
    assert load(tmp_path, text) == load_settings(Lab(tmp_path / "elsewhere"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("quick: true\nwebhok: https://a.test/SECRET", "line 2: webhok: .*webhook"),
        ("webhook: a.test/SECRET", "must be an http"),
        ("webhook: https://a.test:SECRET/", "must be an http"),
        ("heartbeat: https://a.test/SECRET x", "no space"),
        ("webhook: {env: NOT_SET_HERE}", "the variable NOT_SET_HERE is empty or not set"),
        ("webhook: {file: absent}", "cannot read .*absent: No such file"),
        (
            "mail: {to: a@b.test, server: c.test, security: none, user: a, password: SECRET}",
            "clear",
        ),
        ("mail: {to: a@b.test, password: SECRET}", "both user and password"),
        ("mail: {to: ada}", "not a plain address"),
        ("mail: {to: a@b.test, user: a, password: *SECRET}", "line 1: not valid YAML. Put a"),
        ("mail: {to: a@b.test, user: a, password: abc,SECRET}", "Put a password in quotes"),
        ("mail: {to: a@b.test, user: a, password:SECRET}", "Put a password in quotes"),
        ("mail: {to: a@b.test, server: 'localhost:25'}", "any port as `port`"),
        ("mail:\n  to: a@b.test\n\tserver: c.test", "line 3: not valid YAML: it has a tab"),
        ("mail:\n  user: a\n  password:\tSECRET", "line 3: not valid YAML: it has a tab"),
        ("mail:\n  to: a@b.test\n server: c.test", "line 3: not valid YAML: .*indentation"),
        ("experiments: [a, b\nquick: true", "not valid YAML: .*brackets"),
        ("webhook: *SECRET", "line 1: not valid YAML: found undefined alias"),
        ("budget: 6", "with its unit"),
        ("at: 2pm", "24-hour clock"),
        ("prune_after: 1m", "in days"),
    ],
)
def test_a_fault_is_named_without_its_secret(tmp_path, text, cause):
    with pytest.raises(UsageError, match=cause) as raised:
        load(tmp_path, text)
    assert "SECRET" not in str(raised.value)
