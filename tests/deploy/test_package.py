"""The built package: one top-level name, and the same behaviour as the checkout."""

import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from importlib.metadata import Distribution
from pathlib import Path

import pytest
from hatchling.builders.sdist import SdistBuilder
from hatchling.builders.wheel import WheelBuilder

from deploy.build_hook import UnsupportedImportError, prefix_imports
from tests.support import ROOT, WIKI, write_config, write_wiki

PACKAGES = ("adapters", "agent", "bot", "rag", "storage")


def rewritten(source):
    return prefix_imports(source.encode(), PACKAGES, "example.py").decode()


@pytest.mark.parametrize(
    "expected",
    [
        "from wikibot.bot import app\n",
        "from wikibot.rag.text.words import (\n    one,\n    two as three,\n)\n",
        "def late():\n    from wikibot.agent.graph import Agent\n",
        "if TYPE_CHECKING: from  wikibot.storage.database import Database\n",
        "name = '维基'; from wikibot.bot import app; from wikibot.rag import library\n",
        "from \\\n    wikibot.adapters import cli\n",
        "import os\r\n\x0c\r\nfrom wikibot.bot import app\r\n",
    ],
)
def test_imports_of_our_packages_get_the_prefix(expected):
    assert rewritten(expected.replace("wikibot.", "")) == expected


@pytest.mark.parametrize(
    "source",
    [
        "from botocore import client\nimport ragged\nfrom telegram.bot import Bot\n",
        "from . import bot\nfrom .storage import tables\n",
        '"""Usage:\n\nfrom bot import app\n"""\n# from rag import library\n',
        "open('bot.yaml')\nraise RefusedError('storage')\n",
        "import_module(f'{__package__}.bot')\nimport_module('..slack', __package__)\n",
    ],
)
def test_everything_else_is_unchanged(source):
    assert rewritten(source) == source


@pytest.mark.parametrize(
    "statement",
    [
        "import bot",
        "import os, rag.library",
        "import storage.schema as schema",
        "import_module('adapters.mcp.http')",
        "importlib.import_module(f'adapters.{name}.platform')",
        "import_module('.http', package='adapters.mcp')",
        "asyncio.to_thread(import_module, 'adapters.mcp.http')",
        "__import__('agent')",
    ],
)
def test_an_import_that_cannot_be_rewritten_is_an_error(statement):
    with pytest.raises(UnsupportedImportError, match=r"example\.py:2: cannot rewrite"):
        rewritten(f"import os\n{statement}\n")


def build_and_unpack(project, target, version="standard"):
    [wheel] = WheelBuilder(str(project)).build(directory=str(target.parent), versions=[version])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(target)
    return target


def contents(folder):
    files = (file for file in folder.rglob("*") if file.is_file())
    return {
        file.relative_to(folder): file.read_bytes()
        for file in files
        if "__pycache__" not in file.parts
    }


def entry_point(site):
    [metadata] = site.glob("*.dist-info")
    return Distribution.at(metadata).entry_points["wikibot"]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return build_and_unpack(ROOT, tmp_path_factory.mktemp("wheel") / "site")


@pytest.fixture
def run_installed(site, tmp_path):
    """Runs Python on the wheel, in a folder whose own modules have our packages' names."""
    for name in PACKAGES:
        (tmp_path / f"{name}.py").write_text("raise SystemExit('Imported the wrong module')")

    def run(*arguments):
        result = subprocess.run(
            [sys.executable, *arguments],
            cwd=tmp_path,
            env={**os.environ, "PYTHONPATH": str(site)},
            capture_output=True,
            text=True,
        )
        assert result.returncode == 0, result.stderr
        return result.stdout

    return run


def test_the_wheel_has_one_top_level_name(site):
    assert [path.name for path in site.iterdir() if path.suffix != ".dist-info"] == ["wikibot"]


def test_the_wheel_has_every_file_and_only_imports_differ(site):
    expected = {Path("__init__.py"): (ROOT / "wikibot.py").read_bytes(), Path("py.typed"): b""}
    for package in PACKAGES:
        expected |= {package / name: data for name, data in contents(ROOT / package).items()}
    built = contents(site / "wikibot")
    assert built.keys() == expected.keys()
    for name, data in built.items():
        assert data.replace(b"from wikibot.", b"from ") == expected[name], name


def test_the_sdist_builds_the_same_wheel(site, tmp_path):
    [sdist] = SdistBuilder(str(ROOT)).build(directory=str(tmp_path))
    with tarfile.open(sdist) as archive:
        archive.extractall(tmp_path / "source", filter="data")
    [project] = (tmp_path / "source").iterdir()
    assert contents(build_and_unpack(project, tmp_path / "site")) == contents(site)


def test_the_docker_context_builds_the_same_wheel(site, tmp_path):
    for line in (ROOT / ".dockerignore").read_text().splitlines():
        if line.startswith("!"):
            source, copy = ROOT / line[1:], tmp_path / "context" / line[1:]
            copy.parent.mkdir(parents=True, exist_ok=True)
            (shutil.copytree if source.is_dir() else shutil.copy)(source, copy)
    assert contents(build_and_unpack(tmp_path / "context", tmp_path / "site")) == contents(site)


def test_an_editable_install_runs_the_checkout(tmp_path):
    site = build_and_unpack(ROOT, tmp_path / "site", "editable")
    [path_file] = (path for path in site.iterdir() if path.suffix != ".dist-info")
    assert path_file.read_text() == str(ROOT)
    assert entry_point(site).value == "adapters.cli:main"


def test_the_wheel_answers_beside_modules_with_our_packages_names(run_installed, tmp_path, models):
    write_wiki(tmp_path / "wiki", WIKI)
    write_config(tmp_path)
    script = (ROOT / ".ci/use_installed.py").read_text()
    assert "140 EUR" in run_installed("-c", script)


def test_the_wheels_command_shows_help_without_heavy_imports(run_installed, site):
    command = entry_point(site)
    script = f"""
import atexit, sys
atexit.register(lambda: print(*sys.modules))
from {command.module} import {command.attr} as main
main()
"""
    *usage, modules = run_installed("-c", script, "--help").splitlines()
    assert usage[0].startswith("Usage: wikibot")
    assert not {"numpy", "sqlalchemy", "langgraph", "fastapi"} & set(modules.split())
