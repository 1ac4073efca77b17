"""The process in which a command runs Ansible."""

import os
import sys
from pathlib import Path

from smmlab.ansible.configuration import load_configuration
from smmlab.ansible.request import LAB_VARIABLE, MemoryFile, Request
from smmlab.core.errors import UsageError
from smmlab.core.places import Lab


def main() -> None:
    channel, passwords = (MemoryFile(int(number)) for number in sys.argv[1:])
    for file in (channel, passwords):
        os.set_inheritable(file.descriptor, False)
    request, lab = Request(**channel.read()["request"]), Lab(Path(os.environ[LAB_VARIABLE]))
    # To give ssh a password, Ansible looks for its own program beside this one.
    sys.argv = [str(Path(sys.executable).with_name("ansible-playbook"))]
    try:
        load_configuration(lab, request)
    except UsageError as error:
        channel.write({"refusal": str(error)})
        sys.exit(error.exit_status)
    from smmlab.ansible.programs import run_program  # Ansible's classes take up the configuration

    run_program(lab, request, channel, passwords)


if __name__ == "__main__":
    main()
