"""Hatch build hook that makes `wikibot` the wheel's only top-level name.

pyproject.toml moves the five packages under `wikibot/`. This hook adds the same prefix to their
imports and to the command's entry point, and makes wikibot.py the package's `__init__.py`.
"""

import ast
import re
from collections.abc import Collection
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.builders.wheel import WheelBuilderConfig

PREFIX = "wikibot."

_FROM_KEYWORD = re.compile(rb"from[\s\\]+")
_IMPORT_FUNCTIONS = ("import_module", "__import__")


class UnsupportedImportError(Exception):
    """An import that works in the checkout but would fail in the installed package."""


class PrefixImportsHook(BuildHookInterface[WheelBuilderConfig]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":  # runs the checkout as it is
            return
        packages = [Path(folder).name for folder in self.build_config.only_include]
        files = {"__init__.py": Path(self.root, "wikibot.py")}
        for file in self.build_config.builder.recurse_selected_project_files():
            if file.path.endswith(".py"):
                files[file.relative_path] = Path(file.path)
        contents = {
            name: prefix_imports(path.read_bytes(), packages, str(path))
            for name, path in files.items()
        }
        contents["py.typed"] = b""

        self._staging = TemporaryDirectory()
        for name, content in contents.items():
            staged = Path(self._staging.name, name)
            staged.parent.mkdir(parents=True, exist_ok=True)
            staged.write_bytes(content)
            build_data["force_include"][str(staged)] = name

        scripts = self.metadata.core.scripts
        scripts.update({command: PREFIX + target for command, target in scripts.items()})

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        if version != "editable":
            self._staging.cleanup()


def prefix_imports(source: bytes, packages: Collection[str], filename: str) -> bytes:
    """Turn `from bot.x import y` into `from wikibot.bot.x import y`, and change nothing else.

    Line numbers are kept, so a traceback from an installed copy matches the checkout.
    """
    lines = source.splitlines(keepends=True)
    positions = []
    for node in ast.walk(ast.parse(source, filename)):
        if not isinstance(node, ast.Import | ast.ImportFrom | ast.Call):
            continue
        if not any(name.partition(".")[0] in packages for name in _imported_modules(node)):
            continue
        start = sum(map(len, lines[: node.lineno - 1])) + node.col_offset  # both count bytes
        if not (keyword := _FROM_KEYWORD.match(source, start)):
            raise UnsupportedImportError(
                f"{filename}:{node.lineno}: cannot rewrite `{ast.unparse(node)}`. "
                "Use `from package.module import name`, or a module name relative to __package__."
            )
        positions.append(keyword.end())
    for position in sorted(positions, reverse=True):
        source = source[:position] + PREFIX.encode() + source[position:]
    return source


def _imported_modules(node: ast.Import | ast.ImportFrom | ast.Call) -> list[str]:
    if isinstance(node, ast.Import):
        return [alias.name for alias in node.names]
    if isinstance(node, ast.ImportFrom):
        return [node.module] if node.module and not node.level else []
    # The function can also be an argument, as in `to_thread(import_module, "bot.app")`.
    parts = [node.func, *node.args, *(keyword.value for keyword in node.keywords)]
    if not any(ast.unparse(part).rpartition(".")[2] in _IMPORT_FUNCTIONS for part in parts):
        return []
    heads = [part.values[0] if isinstance(part, ast.JoinedStr) else part for part in parts]
    return [str(head.value) for head in heads if isinstance(head, ast.Constant)]
