import pytest

from rag.pages.status import declared_status
from rag.parsing.markdown import parse_markdown


def status_of(text):
    return declared_status(parse_markdown(text, path="page.md"))


@pytest.mark.parametrize(
    ("text", "status"),
    [
        ("---\nstatus: Deprecated\n---\n# VPN\n\nUse UDP.", "deprecated"),
        ("---\narchived: true\n---\n# VPN\n\nUse UDP.", "archived"),
        ("# VPN (deprecated)\n\nUse UDP.", "deprecated"),
        ("# [ARCHIVED] VPN\n\nUse UDP.", "archived"),
        ("# Obsolete: VPN\n\nUse UDP.", "deprecated"),
        ("# VPN\n\n> **Deprecated:** see the new page.\n\nUse UDP.", "deprecated"),
        ("# VPN\n\nStatus: archived\n\nUse UDP.", "archived"),
        ("# VPN\n\n> [!WARNING] This page is **DEPRECATED**, and kept.", "deprecated"),
        ("# VPN\n\n> 🚧 This document is outdated and untested.", "outdated"),
        ("# VPN\n\nThe team was closed. This page has been archived.", "archived"),
        ("# VPN\n\n## Overview\n\nNote: this guide is no longer maintained.", "outdated"),
        ("# VPN\n\n本文已过时，请看新版。", "outdated"),
        ("# VPN\n\nDiese Seite ist veraltet.", "outdated"),
        ("# VPN\n\nCette page est obsolète.", "deprecated"),
    ],
)
def test_a_page_that_says_so_of_itself(text, status):
    assert status_of(text) == status


@pytest.mark.parametrize(
    "text",
    [
        "---\ndeprecated: false\ntags: [deprecated]\n---\n# VPN\n\nUse UDP.",
        "# Deprecated APIs\n\nDeprecated endpoints are removed after a year.",
        "# Feature deprecation process\n\nThis page is about deprecated features.",
        "# Restoring archived projects\n\nArchived projects are read-only.",
        "# Sass\n\nLibSass is now deprecated. This page describes how to migrate.",
        "# VPN\n\nThis page may be out of date.",
        "# VPN\n\nThis page is not deprecated.",
        "# VPN\n\nIf this page is outdated, tell us.",
        "# VPN\n\nThis page is archived every year.",
        "# VPN\n\nParts of this page are outdated.",
        "# Style\n\nAdd this notice:\n\n“This page is deprecated.”",
        "# Style\n\n```\nThis page is deprecated.\n```",
        "# API\n\n## GET /v1/users\n\nDeprecated. Use v2.",
        "# Tickets\n\nA ticket has a state.\n\nArchived: nobody can edit it.",
        "# 宿舍\n\n本文写于2020年，其中的部分内容已过时。",
    ],
)
def test_a_page_that_only_mentions_it(text):
    assert status_of(text) is None
