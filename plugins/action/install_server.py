"""Builds the server for a host's release and installs it. A TPM that is new is enrolled."""

from smmlab.ansible.action import LabAction, Result
from smmlab.hosts.facts import read_facts
from smmlab.provision.deploy.install import NO_SERVERS, ServerSettings, install_server
from smmlab.provision.tpm_quotes.enrolment import enrol, needs_enrolment


class ActionModule(LabAction):
    def step(self) -> Result:
        server, facts = self.settings(ServerSettings), read_facts(self.host.shell)
        has_enclave = facts.build_id is not None and not self.firmware.is_stock
        changed = install_server(
            self.host,
            server,
            facts=facts,
            word_bits=self.firmware.server_word_bits(has_enclave=has_enclave),
            has_enclave=has_enclave,
        )
        has_servers = server.server_modes != NO_SERVERS
        if has_servers and needs_enrolment(self.host, facts):
            enrol(self.host)
            changed = True
        return {"changed": changed, "msg": "installed" if changed else ""}
