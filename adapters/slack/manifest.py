"""The app's manifest, and the link that creates an app from it."""

import json
from pathlib import Path
from urllib.parse import quote

import yaml

MANIFEST = Path(__file__).with_name("manifest.yaml")


def creation_link() -> str:
    manifest = json.dumps(yaml.safe_load(MANIFEST.read_text("utf-8")), separators=(",", ":"))
    return f"https://api.slack.com/apps?new_app=1&manifest_json={quote(manifest, safe='')}"
