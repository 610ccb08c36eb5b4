"""The page in Chromium, at the widths of a desktop and of a phone."""

import pytest

pytestmark = pytest.mark.browser

# Boxes hold a line's leading as well as its letters, so neighbours may touch by a little.
MISPLACED_LABELS = """() => [...document.querySelectorAll("figure svg")].flatMap(svg => {
    const frame = svg.getBoundingClientRect(), slack = 2 * frame.width / svg.viewBox.baseVal.width;
    const labels = [...svg.querySelectorAll("text")]
        .map(text => [text.textContent, text.getBoundingClientRect()]);
    const isOutside = box => box.left < frame.left || box.right > frame.right
        || box.top < frame.top || box.bottom > frame.bottom;
    const overlap = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > slack
        && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > slack;
    return labels.flatMap(([text, box], n) => [
        ...(isOutside(box) ? [`clipped: ${text}`] : []),
        ...labels.slice(n + 1).filter(other => overlap(box, other[1]))
            .map(other => `overlap: ${text} and ${other[0]}`),
    ]).map(fault => `${svg.parentElement.id} ${fault}`);
})"""


@pytest.mark.parametrize("width", [1280, 390])
@pytest.mark.parametrize(
    "name",
    ["horses", "pair", "hostile", "wide", "diverged", "sweep", "stress", "validation", "curves"],
)
def test_page_loads_cleanly_and_fits(browser, report, name, width):
    address = (report(name).folder / "report.html").as_uri()
    faults, requests = [], []
    with browser.new_context(viewport={"width": width, "height": 800}, offline=True) as context:
        page = context.new_page()
        page.on("console", lambda message: faults.append(message.text))
        page.on("pageerror", lambda error: faults.append(error.message))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")

        assert page.locator(".verdict").bounding_box()["y"] < 400
        assert page.locator("figure svg").count() > 0
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(MISPLACED_LABELS) == []
    assert faults == []
    assert requests == [address]
