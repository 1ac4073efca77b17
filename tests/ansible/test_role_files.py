from smmlab.ansible.role_files import role_files
from smmlab.core.places import ASSETS


def test_the_roles_defaults_and_specs_are_those_that_the_settings_declare():
    stored = [*ASSETS.glob("roles/*/defaults/*"), *ASSETS.glob("roles/*/meta/argument_specs.yml")]
    advice = "run `python -m smmlab.ansible.role_files`"
    assert {path: path.read_text() for path in stored} == dict(role_files()), advice
