import re
import shutil
import subprocess

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.helpers import BIN, QUICK

pytestmark = pytest.mark.browser


def test_the_printed_link_opens_the_table_of_runs(gapfit):
    gapfit("run", "impute.method=mean", *QUICK)
    with subprocess.Popen([BIN / "gapfit", "ui"], stdout=subprocess.PIPE, text=True) as server:
        try:
            link = next(
                found[0] for line in server.stdout if (found := re.search(r"http\S+", line))
            )
            assert link.startswith("http://127.0.0.1:")
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(
                    executable_path=shutil.which("chromium")
                ).new_page(viewport={"width": 1800, "height": 900})
                page.goto(link)
                expect(page.get_by_text("horse_colic study")).to_be_visible(timeout=60_000)
                for text in ("cv_log_loss", "horse_colic mean newton"):
                    expect(page.get_by_text(text).first).to_be_visible()
        finally:
            server.terminate()  # not SIGINT, which a shell makes its background jobs ignore
    assert server.returncode == 0
