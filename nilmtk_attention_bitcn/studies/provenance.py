"""What a result depends on besides its data, so that it is reused just while none of it changes."""

import ast
import hashlib
import json
import platform
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from importlib.metadata import distribution, distributions, packages_distributions, version
from importlib.util import find_spec, resolve_name
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import keras

from nilmtk_attention_bitcn.engine.presets import model_folder
from nilmtk_attention_bitcn.plugin import api

PACKAGE = __name__.partition(".")[0]
LIBRARIES = {
    *("nilmtk-attention-bitcn", "nilmtk", "nilmtk-s14pe", "nilmtk-contrib"),
    *("keras", "tensorflow", "jax", "torch", "numpy", "pandas"),
}
SETTINGS = (".json", ".toml", ".yaml")

_distributions = cache(packages_distributions)


def versions() -> dict[str, str]:
    installed = {(each.name or "").lower().replace("_", "-"): each for each in distributions()}
    libraries = {name: installed[name].version for name in sorted(LIBRARIES & set(installed))}
    return {"python": platform.python_version(), "backend": keras.backend.backend(), **libraries}


def setup_checksum(model_class: type, options: Mapping[str, Any], *facts: Any) -> str:
    """Of the facts, the options, the files that they name, and the code that the class runs."""
    code = _code(model_class.__module__), _parsed(Path(api.__file__).read_bytes())[0]
    described = [model_class.__qualname__, code, options, *facts]
    digest = hashlib.sha256(json.dumps(described, sort_keys=True, default=str).encode())
    for key, value in options.items():
        if isinstance(value, str) and value and "path" in key and "save" not in key:
            place = Path(value).expanduser()
            with suppress(FileNotFoundError):
                place = model_folder(value)
            for file in filter(Path.is_file, (place, *sorted(place.rglob("*")))):
                digest.update(file.read_bytes())
    return digest.hexdigest()[:10]


def _code(start: str) -> dict[str, Any]:
    """A checksum of each module that `start` imports, directly or not, or its library's version."""
    own, waiting = {PACKAGE, start.partition(".")[0]}, {start}
    found: dict[str, Any] = {}
    while waiting := waiting - found.keys():
        name = waiting.pop()
        top, found[name] = name.partition(".")[0], None
        if top in sys.stdlib_module_names or not top:
            continue
        if top not in own and _is_installed(top):
            found[top] = [version(each) for each in sorted(_distributions().get(top, []))]
            waiting |= {keras.backend.backend()} if top == "keras" else set()
        elif (spec := _spec(name)) and (file := Path(spec.origin or "")).is_file():
            found[name], imports = _module(spec, file)
            waiting |= {name.rpartition(".")[0], *imports}
    return {name: each for name, each in found.items() if each}


def _module(spec: ModuleSpec, file: Path) -> tuple[list[str], set[str]]:
    """The checksums of a module and of the settings files that it names, and what it imports."""
    if file.suffix != ".py":
        return [hashlib.sha256(file.read_bytes()).hexdigest()], set()
    checksum, imports, texts = _parsed(file.read_bytes())
    names = {resolve_name(each, spec.parent) for each in imports if spec.parent or each[0] != "."}
    if not spec.submodule_search_locations:  # A package holds whatever anyone has imported of it.
        names |= set(_origins(sys.modules.get(spec.name)))
    settings = filter(Path.is_file, (file.parent / text for text in texts))
    return [checksum, *(hashlib.sha256(each.read_bytes()).hexdigest() for each in settings)], names


@cache
def _parsed(source: bytes) -> tuple[str, list[str], list[str]]:
    """A checksum that ignores comments, docstrings and layout; the imports; the settings files."""
    tree, imports, texts = ast.parse(source), [], []
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not _is_docstring(each)]
        if isinstance(node, ast.Import):
            imports += [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (f"{node.module}." if node.module else "")
            imports += [module + each.name for each in node.names]
            imports += [module[:-1]] if node.module else []
        elif isinstance(node, ast.Constant) and str(node.value).endswith(SETTINGS):
            texts.append(str(node.value)[-255:])
    return hashlib.sha256(ast.dump(tree).encode()).hexdigest(), imports, texts


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _origins(module: ModuleType | None) -> Iterator[str]:
    """Where a loaded module's names are from, which finds lazy and computed imports too."""
    for value in vars(module).values() if module else ():
        if isinstance(value, ModuleType):
            yield value.__name__
        elif isinstance(value, type | FunctionType):
            yield value.__module__ or ""


def _is_installed(top: str) -> bool:
    """In the usual folder, or in another that pip was given. An editable install is not."""
    spec = _spec(top)
    places = [spec.origin or "", *(spec.submodule_search_locations or [])] if spec else []
    return any(
        {"site-packages", "dist-packages"} & {*each.parts} or each in _copied_by_pip(top)
        for each in map(Path, places)
    )


@cache
def _copied_by_pip(top: str) -> set[Path]:
    """Only an installer writes a RECORD. Without one, `files` lists a project's own sources."""
    owners = map(distribution, _distributions().get(top, []))
    files = (file for each in owners if each.read_text("RECORD") for file in each.files or [])
    return {Path(file.locate()) for file in files}


def _spec(name: str) -> ModuleSpec | None:
    """Found without importing anything."""
    if module := sys.modules.get(name):
        file = vars(module).get("__file__")  # A script that is being run has no spec.
        return vars(module).get("__spec__") or ModuleSpec(name, None, origin=file)
    if "." not in name:
        return find_spec(name)
    package, _, own_name = name.rpartition(".")
    places = parent.submodule_search_locations if (parent := _spec(package)) else None
    # By its full name, a folder without __init__.py is found only in a package that is imported.
    if spec := PathFinder.find_spec(own_name, places) if places else None:
        spec.name = name
    return spec
