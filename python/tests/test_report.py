"""The reports, as headless Chromium shows them."""

import functools
import json
import os
import shlex
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from common import PENGUINS
from playwright.sync_api import sync_playwright

import minrisk

HOSTILE = '<script>alert("x")<\'script>&amp;'
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# The labels of charts that leave their chart or touch another, and the cards whose content spills out.
CLASHES = """() => {
    const found = [], box = node => node.getBoundingClientRect();
    for (const chart of document.querySelectorAll('svg')) {
        const labels = [...chart.querySelectorAll('text')], frame = box(chart);
        for (const [at, label] of labels.entries()) {
            const a = box(label);
            const meets = b => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
            const out = [frame.left - a.left, a.right - frame.right, frame.top - a.top, a.bottom - frame.bottom];
            if (Math.max(...out) > 1 || labels.slice(at + 1).map(box).some(meets)) found.push(label.textContent);
        }
    }
    const boxes = [...document.querySelectorAll('html, figure, .mistake, td, th')];
    const spilling = boxes.filter(node => node.scrollWidth > node.clientWidth + 1);
    return found.concat(spilling.map(node => node.textContent.slice(0, 40)));
}"""


@pytest.fixture(scope="module")
def browser():
    program = os.environ.get("CHROMIUM") or shutil.which("chromium")
    assert program, "these tests need chromium on the PATH, or named in CHROMIUM"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


def command(folder, *arguments):
    line = [sys.executable, "-m", "minrisk", *map(str, arguments)]
    return json.loads(subprocess.run(line, cwd=folder, capture_output=True, check=True).stdout)


def shown(key, value, text, figures):
    """A mean squared error is shown as its root, and a difference between two as a share of one."""
    if "rise" in key and figures.get("log_loss"):
        value /= figures["log_loss"]["risk"]["estimate"]
    elif figures.get("loss") == "squared" and not any(word in key for word in ("rows", "calibration", "coverage")):
        if "rise" not in key and "difference" not in key:
            return max(value, 0) ** 0.5
        value /= (figures["against"] if "difference" in key else figures)["risk"]["estimate"]
    return value * (100 if "%" in text else 1)


def opened(browser, path, figures, needed=("rows", "risk.estimate", "risk.low", "risk.high")):
    """The page, once it is known to be quiet and tidy and to hold these figures. Also the keys that it holds."""
    page, noises = browser.new_page(), []
    for event in "console", "pageerror", "dialog", "request":
        page.on(event, lambda noise: noises.append(getattr(noise, "url", noise)))
    page.goto(path.as_uri())
    assert noises == [path.as_uri()]
    assert path.stat().st_size < 2_000_000
    assert page.locator("script").count() == 0
    assert "NaN" not in page.content()
    for width in 1200, 400:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate(CLASHES) == []
    keys = set()
    for key, value, text in page.eval_on_selector_all(
        "data", "all => all.map(n => [n.dataset.key, n.value, n.innerText])"
    ):
        steps = [int(step) if step.isdigit() else step for step in key.split(".")]
        if steps[0] in figures:
            expected = functools.reduce(lambda found, step: found[step], steps, figures)
            assert float(value) == expected
            assert float(text.rstrip("%").replace(",", "")) == pytest.approx(
                shown(key, expected, text, figures), rel=0.05
            )
            keys.add(key)
    assert keys >= set(needed)
    return page, keys


def titles(page):
    return set(page.locator("h3").all_inner_texts())


def test_classes(browser, tmp_path):
    line = ["fit", PENGUINS, "--target", "species", "--test", PENGUINS, "--report", "a b.html", "--json"]
    found = command(tmp_path, *line)
    page, keys = opened(
        browser, tmp_path / "a b.html", command(tmp_path, "inspect", "penguins.minrisk", "--json") | found
    )
    assert keys >= {"baseline.estimate", "bayes_risk.high", "training_risk", "test.estimate", "importance.0.rise.low"}
    assert "candidates.0.risk.estimate" in keys
    assert 1 < page.locator("figure:has-text('Candidates') .row").count() <= 5 < len(found["candidates"])
    assert page.inner_text(".headline").startswith(
        f"Expect it to be right for {1 - found['risk']['estimate']:.1%} of new"
    )
    headings = [title.split(",")[0] for title in page.locator("h2").all_inner_texts()]
    assert headings.index("How it does on held-out rows") < headings.index("How it was chosen")
    assert found["advice"] in page.inner_text("figure:has-text('Learning curve')")
    assert titles(page) >= {"Candidates", f"Tuning {found['model']}", "Learning curve", "Calibration", "Importance"}
    assert found["advice"] in page.inner_text(".answer")
    assert shlex.split(page.inner_text("pre")) == ["minrisk", *map(str, line)]
    counts = np.reshape(page.locator(".confusion data").all_inner_texts(), (3, 3)).astype(int)
    assert counts.sum(axis=1).tolist() == [152, 68, 124]
    assert 1 - counts.trace() / 344 == pytest.approx(found["candidates"][0]["risk"]["estimate"])
    # Each mistake names the line that holds its truth.
    assert page.locator(".mistake").count() == 344 - counts.trace()
    for card in page.locator(".mistake").all():
        at = int(card.inner_text().rsplit("line ", 1)[1])
        assert PENGUINS.read_text().splitlines()[at - 1].startswith(card.locator("b").nth(1).inner_text())


def test_costs_and_evaluation(browser, tmp_path):
    pd.DataFrame(minrisk.simulate("two-gaussians", 3000)).to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "costs.csv").write_text("truth,0,1\n0,0,1\n1,3,0\n")
    command(tmp_path, "fit", "rows.csv", "--target", "y", "--positive", "1", "--model", "lda", "--json")
    line = ["evaluate", "rows.minrisk", "rows.csv", "--costs", "costs.csv", "--against", "rows.minrisk"]
    found = command(tmp_path, *line, "--report", "a.html", "--json")
    page, keys = opened(browser, tmp_path / "a.html", found)
    assert keys >= {"classes.1.answers.0", "against.difference.low"}
    assert titles(page) >= {"Confusion matrix", "Risk against the threshold", "Decision regions"}
    assert page.locator(".confusion small").all_inner_texts() == ["× 0", "× 1", "× 3", "× 0"]
    assert "best threshold at 25.0%" in page.inner_text("body")
    # At thresholds of 0 and 1 the risks are about 1/2 and 3/2, and at the best one it is the model's.
    path = page.locator("figure:has-text('Risk against') .line").get_attribute("d")
    heights = [float(point.split()[1]) for point in path[1:].split("L")]
    ends = [found["classes"][0]["count"] / 3000, 3 * found["classes"][1]["count"] / 3000]
    drawn = ends[0] + (heights[25] - heights[0]) / (heights[100] - heights[0]) * (ends[1] - ends[0])
    assert drawn == pytest.approx(found["risk"]["estimate"], abs=0.003)


@pytest.mark.parametrize(("columns", "title"), [(["x"], "The fitted curve"), (["day", "shop"], "The fitted surface")])
@pytest.mark.parametrize(("unit", "offset"), [(1, 0), (1e-9, 0), (1e4, -1e12)])
def test_regression(browser, tmp_path, columns, title, unit, offset):
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    frame = pd.DataFrame({"x": unit * x + offset, "day": pd.to_datetime(1.7e9 + 1e7 * x, unit="s")})
    frame = frame.assign(
        shop=["WWWWWWWWWWWWWW", "東京都中央区銀座店", "b", "c"] * 50, y=unit * (x**2 + noise / 3) + offset
    )
    frame[[*columns, "y"]].to_csv(tmp_path / "rows.csv", index=False)
    found = command(tmp_path, "fit", "rows.csv", "--target", "y", "--report", "a.html", "--json")
    assert titles(opened(browser, tmp_path / "a.html", found)[0]) >= {title, "Predicted against true", "Residuals"}


def test_amounts_lead_with_their_usual_error_and_have_subgroups(browser, tmp_path):
    random = np.random.default_rng(0)
    rows = pd.DataFrame({"area": random.uniform(50, 300, 400), "town": random.choice(["a", HOSTILE, None], 400)})
    rows["price"] = 2000 * rows.area * random.lognormal(0, 0.1, 400)
    rows.assign(old=1900 * rows.area).to_csv(tmp_path / "rows.csv", index=False)
    command(tmp_path, "fit", "rows.csv", "--target", "price", "--ignore", "old", "--model", "ridge", "--json")
    line = ["evaluate", "rows.minrisk", "rows.csv", "--by", "town", "--against-column", "old"]
    found = command(tmp_path, *line, "--report", "a.html", "--json")
    page, keys = opened(browser, tmp_path / "a.html", found)
    assert keys >= {"by.2.risk.high", "by.0.calibration.gap.low", "by.1.coverage.estimate", "against.difference.low"}
    errors = abs(minrisk.load(tmp_path / "rows.minrisk").predict(rows) - rows.price)
    size, share = (np.quantile(sizes, 0.5, method="inverted_cdf") for sizes in (errors, errors / rows.price))
    assert page.inner_text(".headline").startswith(f"Half of its answers are within {size:,.0f} (or {share:.2%}) of")
    labels = page.locator("figure:has(h3:text-is('Coverage')) .row > :first-child").all_inner_texts()
    assert [label.strip() for label in labels] == [HOSTILE, "a", "(missing)"]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(("rare", "common"), [("bad", "good"), ("sick", "healthy")])
def test_a_rare_class_comes_first_wherever_it_sorts(browser, tmp_path, rare, common):
    random = np.random.default_rng(0)
    x = random.normal(size=2000)
    y = np.where(random.logistic(2 * x - 4) > 0, rare, common)
    result = minrisk.fit({"x": x, "y": y}, "y", model="logistic", features="plain", report=tmp_path / "a.html")
    page, _ = opened(browser, tmp_path / "a.html", result.to_dict())
    assert page.inner_text(".headline").startswith(f"{np.mean(y == rare):.2%} of the rows are '{rare}'. It finds")
    assert str(result).startswith(page.inner_text(".headline")[:60])
    for title in "Calibration", "Risk against the threshold", "Effect of x":
        text = page.inner_text(f"figure:has(h3:text-is('{title}'))")
        assert rare in text
        assert common not in text
    # Most rows are unlikely to be of the rare class, so the middle point of the calibration lies to the left.
    path = page.locator("figure:has(h3:text-is('Calibration')) .line").get_attribute("d")
    assert np.median([float(point.split()[0]) for point in path[1:].split("L")]) < 120


def test_drift(browser, tmp_path):
    rows = pd.read_csv(PENGUINS).rename(columns={"island": HOSTILE})
    rows.to_csv(tmp_path / "rows.csv", index=False)
    rows.assign(bill_length_mm=rows.bill_length_mm + 9, **{HOSTILE: "<b>new</b>"}).to_csv(
        tmp_path / "new.csv", index=False
    )
    command(tmp_path, "fit", "rows.csv", "--target", "species", "--model", "lda", "--json")
    for name, start, moved in ("rows.csv", "Nothing has moved", 0), ("new.csv", "In 344 rows, 2 of 7 columns", 2):
        found = command(tmp_path, "drift", "rows.minrisk", name, "--report", "a.html", "--json")
        page, _ = opened(browser, tmp_path / "a.html", found, [f"columns.{at}.distance" for at in range(7)])
        assert page.inner_text(".headline").startswith(start)
        assert page.locator("figure:has(h3:text-is('Columns that moved')) .row").count() == moved


def test_images_and_their_names(browser, tmp_path):
    random = np.random.default_rng(0)
    for at in range(30):
        path = tmp_path / "photos" / [HOSTILE, "b"][at % 2] / f"{HOSTILE}{at}.pgm"
        path.parent.mkdir(exist_ok=True, parents=True)
        path.write_bytes(b"P5 12 9 255 " + random.bytes(108))
    found = command(tmp_path, "fit", "photos", "--report", "a.html", "--json")
    page, _ = opened(browser, tmp_path / "a.html", found)
    sizes = page.eval_on_selector_all(".mistake img", "all => all.map(n => [n.naturalWidth, n.naturalHeight])")
    assert len(sizes) == page.locator(".mistake").count() > 0
    assert all(size == [160, 120] for size in sizes)
    assert f"/{HOSTILE}" in page.locator(".mistake").first.inner_text()


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("classes", [2, 7, 77])
def test_texts_stay_texts_and_a_notebook_shows_the_same(browser, tmp_path, classes):
    random = np.random.default_rng(0)
    y = np.arange(20 * classes) % classes
    cells = [f"{HOSTILE}{at}" for at in random.integers(0, 3, len(y))]
    data = {
        f"{HOSTILE} x": y + random.normal(size=len(y)),
        f"{HOSTILE} c": cells,
        HOSTILE: [f"{HOSTILE}{k}" for k in y],
    }
    result = minrisk.fit(data, HOSTILE, model="lda", report=tmp_path / "a.html")
    page, _ = opened(browser, tmp_path / "a.html", result.to_dict())
    assert page.inner_text("h1") == f"Predicting {HOSTILE}"
    assert page.inner_text("pre").startswith(f"minrisk.fit(data, target={HOSTILE!r}, model='lda', report=")
    assert page.locator(".mistake").first.inner_text().count(HOSTILE) == 5
    text = page.inner_text("body")
    page.set_content(result._repr_html_())
    assert page.frame_locator("iframe").locator("body").inner_text() == text
