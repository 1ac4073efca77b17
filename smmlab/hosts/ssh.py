"""An ssh command line that follows the inventory's connection settings."""

import shlex
from dataclasses import dataclass, field, replace

from smmlab.hosts.become import START_SHELL, Become
from smmlab.hosts.shell import Session

# After the user's own options, which therefore win.
KEEP_ALIVE = ("-oServerAliveInterval=15", "-oServerAliveCountMax=4")
OTHER_HOST_KEY = "Host key verification failed"
# Chosen at each connection, as a host may be off at first. Only another host key leads to the
# user's settings: after silence, they could meet the image just as its sshd starts.
# It is one line, as a VM's ssh_config may hold it.
_EITHER_SYSTEM = (
    'if said=$({probe} true 2>&1 </dev/null); then exec {image} "$@"; fi; '
    'case $said in *"{other_key}"*) exec {own} "$@" ;; esac; '
    """printf '%s\\n' "$said" >&2; exit 255"""
)


@dataclass(frozen=True)
class SshTarget:
    """It gets stored, so it holds no password: `passwords_of(name)` has those."""

    name: str
    address: str
    port: int | None = None
    user: str | None = None
    key_file: str | None = None
    check_host_key: bool = True
    executable: str = "ssh"
    arguments: str = ""
    connect_seconds: int = 10
    connect_attempts: int = 1
    takes_password: bool = False
    become: Become = field(default_factory=Become)
    image_arguments: str = ""  # the login of the lab's disk image, if the host may be running that

    def command(self, *options: str) -> list[str]:
        """`options` win over the user's."""
        own = self._command(options)
        if not self.image_arguments:
            return own
        unshared = "-oControlPath=none"  # a shared connection would skip the check of the host key
        script = _EITHER_SYSTEM.format(
            probe=shlex.join(self.image.command(unshared)),
            image=shlex.join(self.image.command(unshared, *options)),
            own=shlex.join(own),
            other_key=OTHER_HOST_KEY,
        )
        return ["sh", "-c", script, "ssh"]

    @property
    def image(self) -> "SshTarget":
        """The first value wins, so the user's settings still give a port or a jump host."""
        arguments = f"{self.image_arguments} {self.arguments}"
        return replace(
            self,
            user=None,
            key_file=None,
            arguments=arguments,
            takes_password=False,
            image_arguments="",
        )

    def session(self, *, root: bool) -> Session:
        script = self.become.start_shell(self.name) if root else START_SHELL
        return Session(self.name, [*self.command(), f"sh -c {shlex.quote(script)}"], self.name)

    def _command(self, options: tuple[str, ...]) -> list[str]:
        argv = [self.executable, *options, *shlex.split(self.arguments)]
        if "-t" not in options:
            argv.append("-T")
        if self.port:
            argv += ["-p", str(self.port)]
        if self.user:
            argv += ["-l", self.user]
        if self.key_file:
            argv += ["-i", self.key_file]
        if not self.check_host_key:
            argv.append("-oStrictHostKeyChecking=no")
        argv.append("-oNumberOfPasswordPrompts=1" if self.takes_password else "-oBatchMode=yes")
        argv.append(f"-oConnectTimeout={self.connect_seconds}")
        if self.connect_attempts > 1:
            argv.append(f"-oConnectionAttempts={self.connect_attempts}")
        return [*argv, *KEEP_ALIVE, "--", self.address]
