#!/usr/bin/env python3
"""Holds the project to the layers of docs/architecture.md.

A crate may depend only on those that its line below names. Inside a crate, sibling modules may not use each other in a
cycle; a name counts for the module that defines it, however it is re-exported. A module and its own children may use
each other.
"""

import re
import sys
import tomllib
from collections.abc import Iterator
from pathlib import Path

Module = tuple[str, ...]

ROOT = Path(__file__).resolve().parent.parent

MAY_USE = {
    "lanes": "",
    "assets": "lanes",
    "golden": "lanes",
    "shader": "lanes",
    "shared_math": "lanes shader",
    "scene": "lanes assets shader shared_math",
    "frame": "lanes assets shader shared_math scene",
    "cpu_path": "lanes shader shared_math frame",
    "gpu_path": "lanes assets shader shared_math frame",
    "renderer": "lanes assets golden shader shared_math scene frame cpu_path gpu_path",
    ".": "lanes assets golden shader shared_math scene frame renderer",
    # The bindings stand on the public API alone. The Python one takes it from the top crate.
    "bindings/js": "renderer",
    "bindings/python": "",
}

# What an application that depends on `renderer` alone must not have to build.
COMMAND_LINE_ONLY = {"clap", "clap_complete", "httparse", "indicatif", "libtest-mimic", "open", "quick-junit", "winit"}

# The modules of shared_math, from the bottom. Each uses only those of its own line and of the lines before it.
FORMULAS = [
    "bilinear noise sampling sobol tonemap bsdf",
    "records texture render_target mip_pyramid geometry ibl lights",
    "custom material render_pass",
    "g_buffer overlay shadowing floor fog lighting effects",
    "debug_view bindings shading",
    "path_tracing post library",
]

# Modules that are one thing in several files.
NATURAL_CYCLES = [
    # The number interface, and the types in its signatures.
    {f"lanes/number/{name}" for name in ("backend", "integer", "memory", "value")},
    # The packet types, and the levels that choose among them.
    {f"lanes/number/{name}" for name in ("checked", "isa", "level", "wide")},
]


def module_of(crate: str, file: Path) -> Module:
    parts = file.relative_to(ROOT / crate / "src").with_suffix("").parts
    return (crate, *(part for part in parts if part not in ("mod", "lib", "main")))


def leaves(tree: str, prefix: Module = ()) -> Iterator[Module]:
    """Each path of a `use` tree."""
    depth = start = 0
    for at, letter in enumerate(tree + ","):
        depth += (letter == "{") - (letter == "}")
        if letter == "," and depth == 0:
            head, _, braced = tree[start:at].partition("{")
            path = (*prefix, *re.findall(r"\w+", head.split(" as ")[0]))
            yield from leaves(braced.rstrip()[:-1], path) if braced else [path]
            start = at + 1


def absolute(here: Module, path: Module) -> Module:
    if path[:1] == ("crate",):
        return (here[0], *path[1:])
    steps_up = path.count("super")
    return (*here[: len(here) - steps_up], *path[steps_up:])


def uses_between_siblings(crate: str) -> dict[Module, set[Module]]:
    code = {
        module_of(crate, file): re.sub(r"//.*", "", file.read_text()).split("#[cfg(test)]\nmod tests")[0]
        for file in (ROOT / crate / "src").rglob("*.rs")
    }
    aliases = {
        (*here, path[-1]): absolute(here, path)
        for here, text in code.items()
        for tree in re.findall(r"^(?:pub(?:\(\w+\))? )?use ([^;]+);", text, re.MULTILINE)
        for path in leaves(tree)
        if path and (*here, path[-1]) not in code and absolute(here, path)[:-1] in code
    }
    uses: dict[Module, set[Module]] = {}
    for here, text in code.items():
        for tree in re.findall(r"\buse ((?:crate|super)::[^;]+);", text) + re.findall(r"\b(?:crate|super)(?:::\w+)+", text):
            for path in leaves(tree):
                there = absolute(here, path)
                while aliases.get(there, there) != there:
                    there = aliases[there]
                fork = next((at + 1 for at, (own, other) in enumerate(zip(here, there)) if own != other), 0)
                if there[:fork] in code:
                    uses.setdefault(here[:fork], set()).add(there[:fork])
    return uses


def reachable(uses: dict[Module, set[Module]], start: Module) -> set[Module]:
    found: set[Module] = set()
    pending = [start]
    while pending:
        fresh = uses.get(pending.pop(), set()) - found
        found |= fresh
        pending += fresh
    return found


def faults_of(crate: str) -> Iterator[str]:
    dependencies = set(tomllib.loads((ROOT / crate / "Cargo.toml").read_text())["dependencies"])
    forbidden = (set(MAY_USE) | (COMMAND_LINE_ONLY if crate != "." else set())) - set(MAY_USE[crate].split())
    yield from (f"{crate} may not depend on {other}" for other in sorted(dependencies & forbidden))

    uses = uses_between_siblings(crate)
    reach = {module: reachable(uses, module) for module in uses}
    cycles = {frozenset("/".join(to) for to in reach[module] if module in reach.get(to, ())) for module in uses}
    for cycle in cycles:
        if cycle and not any(cycle <= natural for natural in NATURAL_CYCLES):
            yield f"these use each other: {', '.join(sorted(cycle))}"

    if crate == "shared_math":
        layer = {name: height for height, line in enumerate(FORMULAS) for name in line.split()}
        for (_, name, *inner), used in uses.items():
            if not inner:
                yield from (f"{crate}/{name} uses {to[1]}, above it" for to in used if layer[to[1]] > layer[name])


def main() -> None:
    faults = [fault for crate in MAY_USE for fault in faults_of(crate)]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main()
