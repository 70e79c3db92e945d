"""The deployment files, checked by the tools that will read them."""

import json
import os
import shutil
import subprocess

import pytest

from tests.support import ROOT, require


def compose(*arguments, **variables):
    program = shutil.which("docker-compose")
    require(program, "docker-compose is not installed")
    return subprocess.run(
        [program, *arguments, "config", "--format", "json"],
        cwd=ROOT / "deploy",
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("", {"wikibot"}),
        ("--profile monitoring", {"wikibot", "prometheus", "grafana"}),
        ("-f compose.yaml -f replicas.yaml --profile replicas", {"wikibot", "postgres", "chroma"}),
    ],
)
def test_each_profile_starts_its_services_and_mounts_what_exists(arguments, expected):
    result = compose(*arguments.split(), POSTGRES_PASSWORD="a test")
    assert result.returncode == 0, result.stderr
    services = json.loads(result.stdout)["services"]
    assert services.keys() == expected
    for service in services.values():
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
        mounts = [each["source"] for each in service["volumes"] if each["type"] == "bind"]
        assert all(map(os.path.exists, mounts))


def test_replicas_refuse_to_start_without_a_password():
    arguments = ("-f", "compose.yaml", "-f", "replicas.yaml", "--profile", "replicas")
    assert "Set POSTGRES_PASSWORD" in compose(*arguments, POSTGRES_PASSWORD="").stderr


def test_the_workflow_is_valid():
    require(shutil.which("actionlint"), "actionlint is not installed")
    result = subprocess.run(["actionlint", ROOT / ".github/workflows/ci.yml"], capture_output=True)
    assert result.returncode == 0, result.stdout
