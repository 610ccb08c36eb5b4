import re
import sqlite3
import subprocess
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.helpers import BIN, clinic
from tests.pipeline.faults.kit import wait_until
from tests.pipeline.kit import SMALLEST

pytestmark = pytest.mark.browser

# Of each run's name, from the top: the characters that its cell has room for.
VISIBLE = """links => links.map(link => {
    const text = document.createTreeWalker(link, NodeFilter.SHOW_TEXT).nextNode()
    const cell = link.closest('.ag-cell').getBoundingClientRect(), range = new Range()
    let end = text.length
    range.setStart(text, 0)
    do range.setEnd(text, end)
    while (range.getBoundingClientRect().right > cell.right - 20 && end--)
    return [cell.top, range.toString()]
}).sort((a, b) => a[0] - b[0]).map(found => found[1])"""


@pytest.fixture
def ui(gapfit, tmp_path):
    """The printed link, and the file of the server's errors."""
    for year in (2023, 2024):
        clinic(seed=year).to_csv(f"credit_{year}_export.csv", index=False)
    old, new = (["run", f"credit_{y}_export.csv", "--target", "outcome"] for y in (2023, 2024))
    gapfit(*old, *SMALLEST, "train.l2=1", "--out", "first")
    gapfit(*new, *SMALLEST, "train.l2=1")
    gapfit(*old, *SMALLEST, "train.l2=100")
    gapfit(*old, *SMALLEST, "-m", "train.l2=1,10")
    gapfit("validate", "first/model", "credit_2024_export.csv")
    errors = tmp_path / "errors.txt"
    with (
        errors.open("w") as file,
        subprocess.Popen([BIN / "gapfit", "ui"], stdout=subprocess.PIPE, stderr=file) as server,
    ):
        try:
            printed = ""
            while "Ctrl-C" not in printed and (line := server.stdout.readline()):
                printed += line.decode()
            yield printed, errors
        finally:
            server.terminate()  # not SIGINT, which a shell makes its background jobs ignore
    assert server.returncode == 0


def test_runs_can_be_told_apart_wherever_the_user_comes_from(ui, browser, tmp_path):
    def check(step, has_scores):
        expect(names).to_have_count(5, timeout=60_000)
        expect(page.get_by_text("cv_log_loss")).to_have_count(int(has_scores))
        page.screenshot(path=tmp_path / f"{step}.png")
        starts = "holds: credit_2023", "l2 sweep", "l2=100", "credit_2024", "credit_2023"
        shown = names.evaluate_all(VISIBLE)
        assert all(map(str.startswith, shown, starts)), shown

    def open_a_run():
        names.filter(has_text="l2=100").click()
        expect(page.get_by_text("About this run")).to_be_visible(timeout=60_000)

    printed, errors = ui
    link = re.search(r"http://127\.0\.0\.1:\S+", printed)[0]
    keep_view, keep_mode = re.findall(r'press "(.*?)"', printed)
    page = browser.new_page(viewport={"width": 1800, "height": 700})
    names = page.locator(".ag-cell[col-id*='Run Name'] a")
    page.goto(link)
    check("link", True)
    expect(page.get_by_text("credit_2024_export.csv").first).to_be_visible()
    for _ in range(3):
        page.reload()
        check("reload", False)
    open_a_run()
    page.go_back()
    check("back", False)

    page.goto("about:blank")
    page.goto(link)
    page.get_by_role("button", name=keep_view).click()
    open_a_run()
    page.get_by_text(keep_mode).click()
    check("mode", True)
    page.reload()
    check("kept", True)
    open_a_run()
    page.go_back()
    check("kept_back", True)
    open_a_run()
    page.get_by_role("link", name="Runs", exact=True).first.click()  # not under GenAI
    check("runs", True)
    assert "Traceback" not in errors.read_text()

    with closing(sqlite3.connect("mlflow.db")) as store:
        store.execute("drop table runs")
    page.reload()
    wait_until(lambda: "no such table: runs" in errors.read_text())
