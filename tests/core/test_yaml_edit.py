from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from smmlab.core.errors import UsageError
from smmlab.core.yaml_document import Document
from smmlab.core.yaml_edit import with_content

TEXT = """\
# c1
a: one  # c2
b:  # c3
  a: "x # y"
  # c4
  b: |  # c5
    # not one
    text

  c:
  - {a: 1}  # c6
  - 2
c: [1,  # c7
  2]
d:
# c8"""
KEYS = st.sampled_from("abcde")
WORDS = st.text("a1 #:,-'\"\n[{&*\N{LATIN SMALL LETTER E WITH ACUTE}", max_size=6)
VALUES = st.recursive(
    WORDS, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=6
)


def read(text):
    return Document(Path(), content=text.encode()).content


@settings(max_examples=100)
@given(st.dictionaries(KEYS, VALUES, min_size=1), st.sets(KEYS))
def test_any_change_reads_back_and_loses_no_comment(changes, removed):
    wanted = {key: value for key, value in read(TEXT).items() if key not in removed} | changes
    edited = with_content(TEXT, wanted)
    assert read(edited) == wanted
    assert [edited.count(f"# c{number}") for number in range(1, 9)] == [1] * 8


def test_an_inherited_key_is_overridden_and_its_source_stays():
    text = "a: &usual\n  x: 1\nb:\n  <<: *usual\n"
    assert with_content(text, {"a": {"x": "1"}, "b": {"x": "2"}}) == text + "  x: 2\n"
    assert with_content(text, {"a": {"x": "2"}, "b": {"x": "1"}}).endswith("*usual\n  x: 1\n")


@pytest.mark.parametrize("wanted", [{"b": {"x": "1"}}, {"a": {"x": "1"}, "b": {"y": "2"}}])
def test_what_an_anchor_keeps_from_being_removed_is_refused(wanted):
    with pytest.raises(UsageError, match="anchor"):
        with_content("a: &usual\n  x: 1\nb:\n  <<: *usual\n", wanted)


def test_a_file_in_braces_can_be_changed():
    assert with_content('# why\n{"a": "1",\n "b": "2"}', {"a": "3"}) == "# why\na: 3\n"
