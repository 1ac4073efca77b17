import pytest

from smmlab.core.stored_files import DamagedFileError, read_json


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "it is empty"),
        (b'{"22": 200', "it is cut short"),
        (b'{"22": \0\0\0\0}', "it holds zeros in place of text"),
        (b"\xff{}", "it is garbled"),
        (b"[]", "its content is wrong"),
        (b'{"22": "secret"}', "22 is wrong"),
    ],
)
def test_damage_is_named_with_its_cause_and_left_as_it_is(tmp_path, content, cause):
    path = tmp_path / "ports.json"
    path.write_bytes(content)
    with pytest.raises(DamagedFileError) as raised:
        read_json(path, dict[int, int], "Do this")
    said = str(raised.value)
    assert said.startswith(f"{path} is damaged: {cause}")
    assert said.endswith(". Do this")
    assert "secret" not in said
    assert path.read_bytes() == content


def test_an_absent_file_is_no_damage_but_an_unreadable_one_is(tmp_path):
    path = tmp_path / "ports.json"
    assert read_json(path, dict[int, int], "Do this") is None
    path.mkdir()
    with pytest.raises(DamagedFileError, match="cannot be read"):
        read_json(path, dict[int, int], "Do this")
