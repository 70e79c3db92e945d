"""Schemathesis sends what the OpenAPI description allows, and what it forbids."""

import asyncio
import os
import sys

EXAMPLES = os.environ.get("SCHEMATHESIS_EXAMPLES", "4")


async def test_no_request_gets_a_server_error_or_an_undocumented_reply(site, tmp_path):
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "schemathesis.cli", "run", f"{site.url}/openapi.json"),
        f"--header=Authorization: Bearer {site.token('ops')}",
        "--checks=not_a_server_error,status_code_conformance,response_schema_conformance",
        "--phases=examples,fuzzing",
        f"--max-examples={EXAMPLES}",
        "--seed=7",
        "--generation-database=none",
        "--exclude-operation-id=pause",  # from then on, 503 is the right answer to most requests
        "--no-color",
        cwd=tmp_path,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output = (await process.communicate())[0].decode()
    assert process.returncode == 0, output
    assert "passed" in output
