import pytest

from tests.rag.sources.reading import blocks, commit, read_source, write_files

APP = """---
description: Tides for 28 days.
---

# Tide app

## 1. Phones & tablets

{% hint style="warning" %}
#### Old phones
They are not supported.
{% endhint %}

{% tabs %}
{% tab title="Android" %}
Scan the code.
{% endtab %}
{% tab title="iPhone" %}
Ask for a [berth](../#whats-new).
{% endtab %}
{% endtabs %}

## Alerts <a href="#surge" id="surge"></a>

{% embed url="https://video.example.com/tour" %}
A tour
{% endembed %}

{% if visitor.claims.staff %}
The gate code is 1234.
{% endif %}

{% code title="tide.yaml" %}
```yaml
a: {% tab %}
```
{% endcode %}
"""
FILES = {
    ".gitbook.yaml": "root: ./docs/\n",
    "docs/README.md": "# Harbour\n\n## What's new?\n\nNothing.",
    "docs/SUMMARY.md": "# Table of contents\n\n* [Old fees](old.md)",
    "docs/Moorings/README.md": "# Moorings\n\nEleven nights.",
    "docs/Moorings/app.md": APP,
    "docs/old.md": "---\nhidden: true\n---\n# Old fees\n\nNineteen euros.",
}


@pytest.mark.parametrize("kind", ["folder", "git"])
def test_a_gitbook_site(tmp_path, kind):
    wiki = commit(write_files(tmp_path / "wiki", FILES), {})
    reading = read_source(tmp_path, type=kind, path=wiki, url="https://w.example/")
    assert reading.titles == {"Harbour", "Moorings", "Tide app"}
    assert reading.skipped == {"docs/old.md": "it is marked hidden: true"}
    assert reading.titled("Harbour").sections[0].url == "https://w.example/#whats-new"
    assert reading.titled("Moorings").info.url == "https://w.example/moorings"
    page = reading.titled("Tide app")
    assert [(s.headings[-1:], s.url.partition("#")[2]) for s in page.sections] == [
        ((), ""),
        (("1. Phones & tablets",), "id-1.-phones-and-tablets"),
        (("Android",), "id-1.-phones-and-tablets"),
        (("iPhone",), "id-1.-phones-and-tablets"),
        (("Alerts",), "surge"),
    ]
    assert blocks(page) == [
        "Tides for 28 days.",
        "**Warning: Old phones**",
        "They are not supported.",
        "Scan the code.",
        "Ask for a [berth](https://w.example/#whats-new).",
        "[https://video.example.com/tour](https://video.example.com/tour)",
        "A tour",
        "**tide.yaml**",
        "```yaml\na: {% tab %}\n```",
    ]
    assert page.omitted == ("text for some readers only",)


def test_a_hidden_page_stays_out_when_links_go_to_the_repository(tmp_path):
    wiki = write_files(tmp_path / "wiki", FILES)
    reading = read_source(tmp_path, path=wiki, url="https://github.com/acme/w/blob/main/")
    assert "Old fees" not in reading.titles
    assert reading.titled("Moorings").info.url.endswith("/main/docs/Moorings/README.md")
