import time

import pytest

from rag.sources.base import SourceError
from tests.fakes.web_site import FakeSite, Response
from tests.rag.sources.reading import blocks


def test_templates_redirects_namespaces_and_anchors(real_mediawiki, read):
    wiki = real_mediawiki
    wiki.edit("Vorlage:Frist", "30 Tage")
    wiki.edit("Hilfe:Spesen", "#REDIRECT [[Hilfe:Reisekosten]]")
    wiki.edit(
        "Hilfe:Reisekosten",
        "== Schritt 1: Café & mehr ==\nFrist: {{Frist}}<ref>Laut Vertrag.</ref>, [[Fehlt]].\n"
        "== Notiz ==\nA\n== Notiz ==\nB\n<references/>\n[[Kategorie:Geld]]",
    )
    settings = wiki.settings | {"url": f"{wiki.url}/index.php/Hauptseite", "namespaces": ["hilfe"]}

    before = read(**settings)

    [page] = before.pages.values()
    assert (page.info.title, page.info.aliases) == ("Hilfe:Reisekosten", ("Hilfe:Spesen",))
    assert blocks(page) == ["Frist: 30 Tage, Fehlt.", "A", "B", "1. Laut Vertrag."]
    assert [link.target for link in page.info.links] == ["Fehlt"]
    assert [section.url.partition("#")[2] for section in page.sections] == [
        "Schritt_1:_Caf%C3%A9_%26_mehr",
        "Notiz",
        "Notiz_2",
    ]

    time.sleep(1)  # the wiki's clock counts whole seconds
    wiki.edit("Vorlage:Frist", "14 Tage")
    wiki.run("runJobs")
    after = read(**settings)
    assert after.stamps != before.stamps
    assert "14 Tage" in after.pages["Hilfe:Reisekosten"].markdown


def test_mistakes_are_explained(real_mediawiki, read, monkeypatch):
    with pytest.raises(SourceError, match=r"private.*BotPasswords"):
        read(type="mediawiki", url=real_mediawiki.url)
    with pytest.raises(SourceError, match=r"no namespace Rezepte.*Vorlage"):
        read(**real_mediawiki.settings, namespaces=["Rezepte"])
    monkeypatch.setenv("MEDIAWIKI_PASSWORD", "a" * 32)
    with pytest.raises(SourceError, match="refused the login"):
        read(**real_mediawiki.settings)
    with FakeSite() as site, pytest.raises(SourceError, match=r"api\.php"):
        read(type="mediawiki", url=site.url)


def test_lag_and_continuation(read, pauses):
    """A wiki on SQLite never lags, and would need 500 pages to fill a batch."""
    first = {"title": "A", "pageid": 1, "lastrevid": 1, "redirects": [{"title": "One"}]}
    batches = [
        Response({"error": {"code": "maxlag", "info": "Waiting"}}, headers={"Retry-After": 5}),
        {"query": {"pages": [first]}, "continue": {"rdcontinue": "x", "continue": "||"}},
        {
            "batchcomplete": True,
            "query": {"pages": [{"title": "A", "pageid": 1, "redirects": [{"title": "Two"}]}]},
            "continue": {"gapcontinue": "B", "continue": "gapcontinue||"},
        },
        {"query": {"pages": [{"title": "B", "pageid": 2, "lastrevid": 2}]}},
    ]

    def api(request):
        if request.query.get("meta") == "siteinfo":
            return {"query": {"general": {}, "namespaces": {"0": {"id": 0, "name": ""}}}}
        if request.query["action"] == "query":
            return batches.pop(0)
        gone = {"error": {"code": "nosuchpageid"}}
        return gone if request.query["pageid"] == "2" else {"parse": {"text": "<p>Text</p>"}}

    with FakeSite({"/w/api.php": api}) as site:
        reading = read(type="mediawiki", url=f"{site.url}/wiki/Main_Page")

    assert reading.pages["A"].info.aliases == ("One", "Two")
    assert list(reading.skipped) == ["B"]
    assert pauses == [5]
    last = [request.query for request in site.requests if "generator" in request.query][-1]
    assert (last["gapcontinue"], "rdcontinue" in last) == ("B", False)
