"""Bounds the enclave's stack from GCC's call graph, and fails if it is too deep or unbounded.

Each object must have been compiled with -fcallgraph-info=su, which leaves a .ci file beside it.
"""

import argparse
import re
import subprocess
import sys
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

# For the entry stub, smm_handler_start and our glue. coreboot's own handlers get no more in all.
OUTER_FRAMES = 1024
# coreboot defines these. They call nothing and save a few registers.
LIBRARY_FRAMES = dict.fromkeys(["memcmp", "memcpy", "memmove", "memset"], 64)
# In the glue. Above 4 GiB it calls coreboot's paging code, and that calls printk.
LIBRARY_FRAMES["monitor_read_ram"] = 1024
LIBRARY_FRAMES["guard_write_back_caches"] = 16
# What the switch to long mode pushes, with its alignment.
GATE_FRAME = 160
WIPER = "enclave_wipe_stack"
INDIRECT = "__indirect_call"


class StackError(Exception):
    pass


@dataclass
class Function:
    name: str
    file: str
    frame: int
    callees: set[str] = field(default_factory=set)


@dataclass(frozen=True, order=True)
class Chain:
    size: int = 0
    names: tuple[str, ...] = ()

    def under(self, caller: Function) -> "Chain":
        return Chain(caller.frame + self.size, (caller.name, *self.names))

    def __str__(self) -> str:
        return " > ".join(self.names)


# By GCC's titles, in which a static function has its file's path and a colon before its name.
Graph = dict[str, Function]


def read_functions(obj: Path) -> Graph:
    text = obj.with_suffix(".ci").read_text()
    graph = {}
    for title, size, kind in re.findall(r'node: { title: "(.*?)".*\\n(\d+) bytes \((.*?)\)', text):
        name = title.rpartition(":")[2]
        if kind not in ("static", "dynamic,bounded"):
            raise StackError(f"{name} has a frame of unbounded size")
        graph[title] = Function(name, obj.stem, int(size))
    for caller, callee in re.findall(r'edge: { sourcename: "(.*?)" targetname: "(.*?)"', text):
        graph[caller].callees.add(callee)
    return graph


def addresses_taken(obj: Path, graph: Graph) -> set[str]:
    """The functions that the object names in any way but a call or a jump."""
    titles = {title: title for title in graph}
    titles |= {found.name: title for title, found in graph.items() if found.file == obj.stem}
    listing = subprocess.check_output(["readelf", "--relocs", "--wide", obj], text=True)
    taken = set()
    for section in listing.split("Relocation section '")[1:]:
        if section.startswith((".rel.debug", ".rel.eh_frame")):
            continue
        for kind, symbol in re.findall(r" (R_\w+) +\w+ +(\S+)", section):
            # A static function goes by the name of its section.
            name = re.sub(r"^\.text\.(unlikely\.|hot\.|startup\.)?", "", symbol)
            if kind in ("R_386_PC32", "R_386_PLT32"):
                continue
            if name in titles:
                taken.add(titles[name])
            elif symbol.startswith(".text"):
                raise StackError(f"{obj.stem} takes an address in {symbol}, which is no function")
    return taken


def read_graph(objects: list[Path], calls: Path) -> Graph:
    graph = {name: Function(name, "", frame) for name, frame in LIBRARY_FRAMES.items()}
    if len({obj.stem for obj in objects}) < len(objects):
        raise StackError(f"two objects have the same name, so {calls.name} cannot tell them apart")
    for obj in objects:
        graph |= read_functions(obj)

    declared = tomllib.loads(calls.read_text())
    reaches: dict[str, list[str]] = declared["reaches"]
    taken = {obj.stem: addresses_taken(obj, graph) for obj in objects}
    known = set(declared["never-called"]).union(*reaches.values())
    for file, titles in taken.items():
        if titles and file not in known:
            name = graph[min(titles)].name
            raise StackError(
                f"{file} takes the address of {name}; say in {calls.name} who calls it"
            )
    for function in graph.values():
        if INDIRECT in function.callees:
            targets = {t for file in reaches.get(function.file, []) for t in taken.get(file, ())}
            if not targets:
                raise StackError(
                    f"{function.name} calls through a pointer; say in {calls.name} where to"
                )
            function.callees = function.callees - {INDIRECT} | targets
    return graph


def deepest_chains(graph: Graph) -> dict[str, Chain]:
    chains: dict[str, Chain] = {}

    def visit(title: str, path: tuple[str, ...]) -> Chain:
        if title not in graph:
            raise StackError(f"{graph[path[-1]].name} calls {title}, whose stack use is unknown")
        if title in path:
            raise StackError(f"{graph[title].name} can call itself, so its stack has no bound")
        if title not in chains:
            below = [visit(callee, (*path, title)) for callee in sorted(graph[title].callees)]
            chains[title] = max(below, default=Chain()).under(graph[title])
        return chains[title]

    for title in graph:
        visit(title, ())
    return chains


def gate_function(name: str, objects: list[Path]) -> Function:
    """Stands for all the code behind it, which may call through no pointer."""
    graph = {title: found for obj in objects for title, found in read_functions(obj).items()}
    return Function(name, "", GATE_FRAME + max(deepest_chains(graph).values()).size)


def deepest_wiped(graph: Graph, chains: dict[str, Chain]) -> Chain:
    """The caller's frame counts, as a tail call starts the wipe above it."""
    wiped = [
        chains[callee].under(function)
        for function in graph.values()
        if WIPER in function.callees
        for callee in function.callees - {WIPER}
    ]
    if not wiped:
        raise StackError(f"no work is followed by {WIPER}")
    return max(wiped)


def configured_stack(config: Path) -> int:
    sizes = re.findall(r"^CONFIG_SMM_MODULE_STACK_SIZE=(0x[0-9a-fA-F]+)$", config.read_text(), re.M)
    if not sizes:
        raise StackError(f"{config} does not set CONFIG_SMM_MODULE_STACK_SIZE")
    return int(sizes[-1], 16)


def check(graph: Graph, stack: int, wipe: int, below: int) -> str:
    chains = deepest_chains(graph)
    deepest, wiped = max(chains.values()), deepest_wiped(graph, chains)
    needed = OUTER_FRAMES + deepest.size
    if below:  # it starts a wipe's depth under the gate's frame, which is itself among the wiped
        needed += below + wiped.size
    if needed > stack:
        raise StackError(
            f"the SMI handler can need {needed} bytes of stack, and has {stack}: {deepest}"
        )
    if wiped.size > wipe:
        raise StackError(f"secrets can lie {wiped.size} bytes deep, and {wipe} are wiped: {wiped}")
    return (
        f"The SMI handler needs at most {needed} of its {stack} bytes of stack.\n"
        f"Secrets lie at most {wiped.size} bytes deep, and {wipe} are wiped."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--config", type=Path, required=True, help="coreboot's configuration")
    parser.add_argument("--wiped", type=int, required=True, help=f"bytes that {WIPER} clears")
    parser.add_argument("--calls", type=Path, required=True, help="where indirect calls go")
    parser.add_argument("--gate", help="a function in assembly that calls other object code")
    parser.add_argument("--behind-gate", type=Path, action="append", default=[], metavar="OBJECT")
    parser.add_argument("--below", type=int, default=0, help="bytes that the gate takes below")
    parser.add_argument("objects", type=Path, nargs="+")
    given = parser.parse_args()
    try:
        graph = read_graph(given.objects, given.calls)
        if given.gate:
            graph[given.gate] = gate_function(given.gate, given.behind_gate)
        print(check(graph, configured_stack(given.config), given.wiped, given.below))
    except (StackError, OSError) as error:
        sys.exit(f"error: {error}")


if __name__ == "__main__":
    main()
