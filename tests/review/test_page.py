import shutil

import polars as pl
import pytest
from PIL import Image

from mavuno.collect.summary import CollectSummary
from mavuno.review.page import render
from mavuno.runtime.blocks import (
    Bars,
    Bullets,
    Figure,
    Heading,
    Notice,
    Paragraph,
    Section,
    Table,
    write_report,
)
from mavuno.runtime.summary import Finding

MARKUP = '</td></script><img src=x onerror=document.title=1><b id=mine>{{ 7 * 7 }}</b> "nzuri" &'
LONG_ID = "1760000000000000123"
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_FLAGS)


def opened(browser, path, width=1280):
    page = browser.new_page(viewport={"width": width, "height": 900})
    page.trouble = []
    page.on("pageerror", lambda error: page.trouble.append(error))
    page.on("console", lambda message: page.trouble.append(message.text))
    page.on("request", lambda r: r.url.startswith("http") and page.trouble.append(r.url))
    page.goto(path.as_uri())
    return page


def curate(project, abroad):
    rows = [{"id": "home", "text": "Mvua imenyesha usiku kucha", "location": "Kisumu"}]
    rows += [{"id": key, "text": text, "location": "Kampala"} for key, text in abroad.items()]
    pl.DataFrame(rows).write_csv(project.root / "posts.csv")
    project.content |= {"sources": [{"path": "posts.csv"}], "curate": {"countries": ["KE"]}}
    return project.run("curate")["curate"]


def test_every_block_shows_markup_as_text(project, browser, monkeypatch):
    folder = project.workspace.folder("collect")
    folder.mkdir(parents=True)
    Image.new("RGB", (40, 30), "teal").save(folder / "chart.png")
    blocks = [
        *(Paragraph(MARKUP), Heading(MARKUP), Notice("warn", MARKUP), Bullets([MARKUP])),
        Table([MARKUP], [[MARKUP]], MARKUP, searchable=True),
        Table(["Empty"], [], folded=True),
        Bars(MARKUP, [(MARKUP, 3)]),
        Bars("Empty", []),
        Figure("chart.png", MARKUP),
    ]
    write_report([Section(MARKUP, blocks)], project.workspace.folder("collect"), public=False)
    summary = CollectSummary(headline=MARKUP, findings=[Finding(level="stop", message=MARKUP)])
    path = project.root / "page.html"
    path.write_text(render(MARKUP, "", project.workspace, {"collect": summary}), encoding="utf-8")
    page = opened(browser, path)
    assert page.locator("body").text_content().count(MARKUP) == 16
    assert page.locator("#verdict h2").inner_text() == "Stopped: 1 problem needs a fix"
    assert page.locator("img").evaluate_all("all => all.map(i => i.naturalWidth)") == [40]
    assert page.locator("#mine").count() == 0 and not page.trouble


def test_earlier_stages_start_folded_and_a_link_opens_them(project, browser):
    curate(project, {"away": "Safari ilichelewa"})
    page = opened(browser, project.workspace.review_page)
    assert page.locator(".chapter[open]").evaluate_all("all => all.map(c => c.id)") == ["curate"]
    assert not page.locator("#collect-1").is_visible()
    page.locator("nav").get_by_text("collect", exact=True).click()
    assert page.locator("#collect-1").is_visible()
