import os
import unicodedata

import pytest
from pydantic import ValidationError

from rag.parsing.errors import SkipPageError
from rag.parsing.limits import FileLimits
from rag.sources.base import SourceError
from rag.sources.registry import check_source, open_source
from rag.sources.settings import SourceSettings
from tests.rag.sources.reading import blocks, write_files


@pytest.fixture
def wiki(tmp_path):
    return tmp_path / "wiki"


def test_files_as_people_save_them_give_the_same_page(wiki, read):
    text = "# Café\n\nLunch is £12 – “cheap”\non Fridays.\n"
    files = {
        "clean.md": text,
        "bom.md": text.encode("utf-8-sig"),
        "wide.md": text.replace("\n", "\r\n").encode("utf-16"),
        "windows.MD": text.encode("cp1252"),
        "chinese.markdown": text.encode("gb18030"),
        unicodedata.normalize("NFD", "Menü du jour.md"): unicodedata.normalize("NFD", text),
        os.fsdecode("Menú.md".encode("cp1252")): text,
    }
    reading = read(path=write_files(wiki, files))
    assert {"Menü du jour.md", "Menú.md"} < set(reading.pages)
    assert [(page.info.title, blocks(page)) for page in reading.pages.values()] == len(files) * [
        ("Café", ["Lunch is £12 – “cheap” on Fridays."])
    ]


def test_include_and_exclude(wiki, read):
    names = (
        "a.MD hr/b.md hr/old/c.md hr/old/keep.md hr/d.txt .trash/e.md node_modules/f.md _Sidebar.md"
    )
    write_files(wiki, dict.fromkeys(names.split(), "Text"))
    reading = read(path=wiki, include=["*.md"], exclude=["./hr/old/*", "!keep.md"])
    assert (set(reading.pages), reading.skipped) == ({"a.MD", "hr/b.md", "hr/old/keep.md"}, {})


def test_symlinks_cannot_reach_files_outside_the_wiki(wiki, tmp_path, read):
    write_files(tmp_path, {"outside/pay.md": "Secret"})
    write_files(wiki, {"a.md": "Text", ".env": "KEY=1", "private/b.md": "Secret", "logo.png": "x"})
    targets = {
        "out.md": "../outside/pay.md",
        "outer": "../outside",
        "env.md": ".env",
        "b.md": "private/b.md",
        "same.md": "a.md",
        "circle": ".",
        "loop.md": "loop.md",
        "broken.md": "absent.md",
    }
    for name, target in targets.items():
        (wiki / name).symlink_to(target)
    os.mkfifo(wiki / "pipe.md")

    reading = read(path=wiki, exclude=["private/"])

    assert set(reading.pages) == {"a.md", "same.md"}
    assert set(reading.skipped) == {*targets, "pipe.md", "logo.png"} - {"same.md", "circle"}
    assert reading.skipped["out.md"] == "it is a link that leads out of the folder"


def test_a_kubernetes_volume_is_read_once(wiki, read):
    write_files(wiki, {"..2026_01/a.md": "Text", "..2026_01/hr/b.md": "Text"})
    for name, target in {"..data": "..2026_01", "a.md": "..data/a.md", "hr": "..data/hr"}.items():
        (wiki / name).symlink_to(target)
    assert set(read(path=wiki).pages) == {"a.md", "hr/b.md"}


def test_a_file_that_changes_after_the_listing(wiki, tmp_path):
    write_files(tmp_path, {"secret.md": "Secret", "wiki/gone.md": "A", "wiki/swapped.md": "B"})
    with open_source(SourceSettings(name="w", path=wiki), FileLimits(), tmp_path) as source:
        entries = list(source.entries())
        for entry in entries:
            (wiki / entry.path).unlink()
        (wiki / "swapped.md").symlink_to(tmp_path / "secret.md")
        for entry, reason in zip(entries, ("cannot be read", "out of the folder"), strict=True):
            with pytest.raises(SkipPageError, match=reason):
                source.read(entry)


def test_a_folder_that_cannot_be_listed_stops_the_source(wiki, read, monkeypatch):
    write_files(wiki, {"a.md": "Text", "locked/b.md": "Text"})
    scandir = os.scandir

    def refuse(folder):  # chmod would not stop root
        if str(folder).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(folder)

    monkeypatch.setattr(os, "scandir", refuse)
    with pytest.raises(SourceError, match=r"locked: Permission denied.*`exclude`"):
        read(path=wiki)
    assert set(read(path=wiki, exclude=["locked"]).pages) == {"a.md"}


@pytest.mark.parametrize(
    ("marker", "folder", "settings", "route"),
    [
        ("mkdocs.yml", "docs", {}, "a%20b/#cafe"),
        ("mkdocs.yml", "", {}, "a%20b/#cafe"),
        ("mkdocs.yml", "docs", {"url_suffix": ".html", "anchors": "none"}, "a%20b.html"),
        ("mkdocs.yml", "docs", {"site": "files"}, "a%20b.md#caf%C3%A9"),
        ("docs/.vitepress/config.js", "docs", {}, "a%20b.html#cafe"),
        ("docs/.obsidian/app.json", "docs", {}, "a+b#Caf%C3%A9"),
    ],
)
def test_the_kind_of_site_is_recognised(wiki, read, marker, folder, settings, route):
    write_files(wiki, {marker: "", "docs/a b.md": "## Café\nText"})
    [page] = read(path=wiki / folder, url="https://w.example", **settings).pages.values()
    assert page.sections[0].url == f"https://w.example/{route}"


def test_the_check_explains_an_empty_or_missing_folder(wiki, tmp_path):
    settings = SourceSettings(name="handbook", path=wiki)
    with pytest.raises(SourceError, match=r"no folder at .*wiki.*`path`"):
        check_source(settings, FileLimits(), tmp_path)
    write_files(wiki, {"logo.png": "x"})
    with pytest.raises(SourceError, match="handbook has no pages"):
        check_source(settings, FileLimits(), tmp_path)
    write_files(wiki, {"a.md": "x"})
    assert check_source(settings, FileLimits(), tmp_path) == "1 page, 1 skipped"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({}, "needs `path`"),
        ({"path": ".", "spaces": ["ENG"]}, "takes no `spaces`"),
        ({"path": ".", "url": "wiki.example.com"}, "must start with https://"),
        ({"type": "confluence", "url": "https://c.example"}, "needs `spaces`"),
        ({"type": "git", "repository": "https://me:hunter2@g.example/a"}, "take the login out"),
        ({"type": "web", "url": "https://w.example", "token_env": "hunter2"}, "not the secret"),
        ({"type": "mediawiki", "url": "https://w.example", "username": "a"}, "needs `token_env`"),
    ],
)
def test_bad_settings_are_explained_without_repeating_a_secret(settings, message):
    with pytest.raises(ValidationError, match=message) as error:
        SourceSettings(name="wiki", **settings)
    assert "hunter2" not in str(error.value)
