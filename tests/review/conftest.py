import re
import shutil

import polars as pl
import pytest

_EXPECTED = re.compile("status of 4|ERR_FILE_NOT_FOUND")  # a refusal, or a page that was moved
_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="session")
def markup():
    return '</td></script><img src=x onerror=document.title=1><b id=mine>{{ 7 * 7 }} "nzuri" &'


@pytest.fixture(scope="package")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    api.expect.set_options(timeout=60_000)
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=_FLAGS)


@pytest.fixture
def visit(browser):
    """Open an address in a tab that fails the test on any script error or outside request."""
    context, trouble = browser.new_context(), []
    context.set_default_timeout(120_000)

    def open_tab(address, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 900})
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda said: _EXPECTED.search(said.text) or trouble.append(said.text))
        own = ("file:", "data:", "blob:", "http://127.0.0.1:")
        page.on("request", lambda asked: asked.url.startswith(own) or trouble.append(asked.url))
        page.goto(address if isinstance(address, str) else address.as_uri())
        return page

    yield open_tab
    context.close()
    assert not trouble


@pytest.fixture
def posts(project):
    """Write one Kenyan post and these from abroad, which the recipe's place filter removes."""

    def write(abroad, **curate):
        rows = [{"id": "home", "text": "Mvua imenyesha usiku kucha", "location": "Kisumu"}]
        rows += [{"id": key, "text": text, "location": "Kampala"} for key, text in abroad.items()]
        pl.DataFrame(rows).write_csv(project.root / "posts.csv")
        project.content["sources"] = [{"path": "posts.csv"}]
        project.content["curate"] = {"countries": ["KE"], **curate}

    return write
