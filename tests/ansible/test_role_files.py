from smmlab.ansible.role_files import role_files


def test_the_roles_defaults_specs_and_tables_are_those_that_the_settings_declare():
    stale = [path for path, text in role_files() if path.read_text() != text]
    assert stale == [], "run `python -m smmlab.ansible.role_files`"
