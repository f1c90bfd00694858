"""The page in headless Chromium."""

import os
import re
import shutil
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from compas_ci.featuremap.model import Route
from compas_ci.jobs.report import page_model
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import ChangedLine, Finding, Place, Plan, Reason, Result, SubjectResult
from compas_ci.report.html import page as render
from compas_ci.report.page_model import File, Function, Page
from tests.support import FILE

MARKUP = "</script><!--<script><img/src/onerror=alert(1)>\"'&amp;{{7*7}}"


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("COMPAS_TEST_EVERYTHING"):
        pytest.skip("there is no chromium on PATH")
    assert chromium, "CI needs chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a page offline. Any error, dialog, breach of its policy or request for another file fails the test."""
    page, trouble = browser.new_page(offline=True, viewport={"width": 1400, "height": 800}), []
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: trouble.append(message.text))
    page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))

    def visit(model, address=""):
        (tmp_path / "page.html").write_text(render(model), "utf-8")
        page.goto((tmp_path / "page.html").as_uri() + address)
        return page

    yield visit
    page.close()
    assert trouble == []


def chosen(page):
    return page.locator(".line[aria-selected] .text")


def test_from_a_feature_to_its_lines_and_back(repo, visit):
    page = visit(page_model("kv", repo.root))
    expect(page.locator("#ranking tbody th").first).to_have_text("value=list")
    expect(page.locator("#cover li").first).to_be_visible()
    expect(page.locator("#tree li li:has(> .row a:text-is('flag')) summary")).to_contain_text("flag")
    expect(page.locator(".line")).to_have_count(0)

    page.locator("#ranking").get_by_role("link", name="value=colour").click()
    expect(chosen(page)).to_contain_text("digits = text[1:3]")
    marked = [text.strip() for text in page.locator(".marked .text").all_text_contents()]
    assert {"level = int(digits, 16)", "return parse_colour(text)"} <= set(marked)
    assert "items = []" not in marked

    page.locator(f"#line-{repo.line('items = []')} .text").click()
    page.locator("#about-line").get_by_role("link", name="value=list").click()
    expect(page.locator("#tree [aria-current]")).to_have_text("list")
    expect(page.locator(".marked").first).to_contain_text("items = []")
    page.go_back()
    expect(page.locator("#tree [aria-current]")).to_have_text("colour")

    page.get_by_role("link", name="Not reached").click()
    page.locator("#uncalled").get_by_role("link", name="dumps").click()
    expect(page.locator(".line[aria-selected] .label")).to_have_text("not reached")


def test_the_keyboard_is_enough(repo, visit):
    page = visit(page_model("kv", repo.root))
    for key in ("/", *"colour", "Enter"):
        page.keyboard.press(key)
    expect(chosen(page)).to_contain_text("digits = text[1:3]")
    steps = [("n", "level = int"), ("p", "digits ="), ("End", "return pairs"), ("Home", "Lines of"), ("n", "digits =")]
    for key, text in [*steps, ("ArrowDown", "if not re.fullmatch")]:
        page.keyboard.press(key)
        expect(chosen(page)).to_contain_text(text)
        expect(chosen(page)).to_be_in_viewport()
    page.keyboard.press("Escape")
    expect(page.locator(".marked")).to_have_count(0)
    page.keyboard.press("ArrowUp")
    page.keyboard.press("Enter")
    expect(page.locator("#about-value h2")).to_have_text("value=colour")
    page.keyboard.press("Tab")
    expect(page.locator("#about-line a").first).to_be_focused()


def test_text_is_legible_in_light_and_dark(repo, visit):
    page = visit(page_model("kv", repo.root), "#view=source")

    def luminance(selector, part):
        colours = page.locator(selector).evaluate_all(f"all => all.map(node => getComputedStyle(node).{part})")
        channels = ([int(n) / 255 for n in re.findall(r"\d+", colour)[:3]] for colour in set(colours))
        return [
            sum(w * ((c + 0.055) / 1.055) ** 2.4 for w, c in zip((0.2126, 0.7152, 0.0722), rgb, strict=True))
            for rgb in channels
        ]

    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("#theme")).to_have_attribute("aria-pressed", str(scheme == "dark").lower())
        (paper,) = luminance("body", "backgroundColor")
        assert (paper < 0.5) == (scheme == "dark")
        for ink in luminance(".label, .text, .number, a", "color"):
            assert (max(ink, paper) + 0.05) / (min(ink, paper) + 0.05) >= 4.5
    page.click("#theme")
    assert luminance("body", "backgroundColor")[0] > 0.5


def test_a_finding_leads_to_its_line(repo, visit):
    repo.edit("int(digits, 16)", "int(digits)")
    repo.run(status=1)
    page = visit(page_model(str(repo.root / "compas-out"), repo.root))
    expect(page.locator("h1")).to_contain_text("Failed")
    finding = page.locator(".finding").first
    expect(finding).to_contain_text("ValueError")
    expect(finding.get_by_role("link", name="value=colour")).to_be_visible()
    finding.get_by_role("link", name=FILE).click()
    expect(chosen(page)).to_contain_text("int(digits)")
    expect(chosen(page).locator("mark").first).to_have_text("changed")


def test_markup_stays_text(repo, visit):
    repo.edit("items = []", f"items = []  # {MARKUP}\u202e")
    plain = page_model("kv", repo.root).maps["kv"]
    value = f"{MARKUP.replace('=', '')}=__proto__"
    route = Route("values", (value,), rate=100)
    odd = File(MARKUP, ["pass"], (Function(MARKUP, 1, ((1, 1, route),)),))
    found = replace(plain.map, values=plain.map.values | {value: plain.map.values["value=list"]}, cover=((value,),))
    finding = Finding(
        MARKUP,
        Kind.CRASH,
        True,
        Origin.VALID,
        (value, MARKUP),
        MARKUP,
        base=MARKUP,
        head=MARKUP + "\ud800",
        difference=MARKUP,
        place=Place(MARKUP, 1),
        trace=(MARKUP,),
        preview=MARKUP,
        options={MARKUP: MARKUP},
        owners=(MARKUP,),
    )
    plan = Plan("slices", reasons=(Reason(MARKUP, MARKUP, MARKUP, (1,), ((MARKUP,),)),))
    ran = SubjectResult(MARKUP, plan, 1, (finding,), changed=(ChangedLine(MARKUP, 1, False),), notes=(MARKUP,))
    maps = {MARKUP: replace(plain, map=found, files=(*plain.files, odd)), "kv": plain}
    page = visit(Page(maps, Result((ran,), base=MARKUP, notes=(MARKUP,)), (MARKUP,)))

    def is_inert():
        return page.locator("img").count() == 0 and page.locator("script").count() == 2

    expect(page.locator(".finding pre").first).to_have_text(MARKUP)
    assert page.title().startswith(MARKUP)
    assert is_inert()
    page.locator(".finding a.value").click()
    expect(page.locator("#about-value h2")).to_have_text(value)
    expect(page.locator("#about-line code")).to_have_text(MARKUP)
    expect(page.locator(".label")).to_have_text(value)
    assert is_inert()
    page.select_option("#file", FILE)
    expect(page.locator(f"#line-{repo.line('items = []')}")).to_contain_text(f"# {MARKUP}\\u202e")
    assert is_inert()
    page.get_by_role("link", name="Overview").click()
    expect(page.locator("#cover li")).to_have_text(value)
    assert is_inert()
    page.select_option("#subject", "kv")
    expect(page.locator("h1:visible")).to_have_text("kv")


def test_a_large_map_is_drawn_one_file_at_a_time(repo, visit):
    plain, route = page_model("kv", repo.root).maps["kv"], Route("values", ("value=list",), rate=100)
    lines = [f"x = {number}" for number in range(1, 1001)]
    function = Function("f", 1, tuple((line, line, route) for line in range(1, 1001)))
    files = tuple(File(f"m{number}.py", lines, (function,)) for number in range(60))
    page = visit(Page({"kv": replace(plain, files=files)}), "#view=source&file=m59.py&line=850")
    expect(chosen(page)).to_have_text("x = 850")
    expect(chosen(page)).to_be_in_viewport()
    assert page.locator(".line").count() == 1000
    page.evaluate("location.hash = 'view=source&file=absent&line=x&value=constructor&subject=other'")
    expect(page.locator("#file")).to_have_value("m0.py")
