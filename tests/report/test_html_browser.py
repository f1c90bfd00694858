"""The page in headless Chromium."""

import os
import re
import shutil
from dataclasses import replace
from itertools import count
from urllib.parse import urlencode

import pytest
from playwright.sync_api import expect, sync_playwright

from compas_ci.featuremap.model import Route, ValueFacts
from compas_ci.jobs.report import page_model
from compas_ci.mapping.overview import Rank
from compas_ci.model.enums import Kind, Origin
from compas_ci.model.result import ChangedLine, Finding, Place, Plan, Reason, Result, SubjectResult
from compas_ci.report.html import page as render
from compas_ci.report.page_model import File, Function, Page
from tests.github.results import SKIPPED, result_with
from tests.report.every_kind import EVERY_KIND
from tests.support import FILE

MARKUP = "</script><!--<script><img/src/onerror=alert(1)>\"'&amp;{{7*7}}"


@pytest.fixture(scope="module")
def tab():
    """One for all tests, since a new one costs more than most of them."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and not os.environ.get("COMPAS_TEST_EVERYTHING"):
        pytest.skip("there is no chromium on PATH")
    assert chromium, "CI needs chromium on PATH"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        trouble = []
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("console", lambda message: trouble.append(message.text))
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda request: request.is_navigation_request() or trouble.append(request.url))
        yield page, trouble


@pytest.fixture(scope="module")
def mapped(_template):
    return page_model("kv", _template.root)


@pytest.fixture
def visit(tab, tmp_path):
    """Opens a page offline. Any error, dialog, breach of its policy or request for another file fails the test."""
    page, trouble = tab
    trouble.clear()
    page.set_viewport_size({"width": 1280, "height": 600})
    page.emulate_media(color_scheme="light")
    files = (tmp_path / f"{number}.html" for number in count())

    def visit(model, address=""):
        file = next(files)
        file.write_text(render(model), "utf-8")
        page.goto(file.as_uri() + address)
        return page

    yield visit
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


def test_the_keyboard_is_enough(mapped, visit):
    page = visit(mapped)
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


def test_text_is_legible_in_light_and_dark(mapped, visit):
    page = visit(mapped, "#view=source")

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


def test_a_finding_leads_to_its_lines_and_they_lead_back(repo, visit):
    repo.edit("    level = int(digits, 16)\n", "    level = dumps([digits, 16])\n")
    repo.run(status=1, inputs=40)
    page = visit(page_model(str(repo.root / "compas-out"), repo.root))
    expect(page.locator("h1")).to_contain_text("Failed")
    finding = page.locator(".finding").first
    expect(finding).to_contain_text("TypeError")
    expect(finding.get_by_role("link", name="value=colour")).to_be_visible()
    finding.get_by_text("The base's whole result").click()
    expect(finding.locator(".whole")).to_contain_text("'grey'")

    finding.locator(".trace li:has(mark) a").click()
    expect(chosen(page)).to_contain_text("level = dumps")
    expect(chosen(page).locator("mark").first).to_have_text("changed")
    page.go_back()
    expect(finding.locator(".whole")).to_be_visible()
    finding.locator(".trace a").last.click()
    expect(page.locator(".line[aria-selected] .label")).to_have_text("reached in this run")
    chosen(page).get_by_role("link", name="crash").click()
    expect(finding).to_be_focused()
    page.get_by_role("link", name="Not reached").click()
    expect(page.locator("#uncalled")).not_to_contain_text("dumps")


def test_every_count_is_of_todays_code(repo, visit):
    repo.edit("    items = []\n", "    items = []\n    added = 1\n")
    repo.edit('def dumps(pairs):\n    return "".join(f"{key}={value}" for key, value in pairs)\n', "")
    page = visit(page_model("kv", repo.root))
    reached, total = map(int, re.findall(r"\d+", page.locator(".lead").inner_text())[:2])
    legend = dict(text.rsplit(" ", 1) for text in page.locator(".reach + .legend li").all_inner_texts())
    assert sum(map(int, legend.values())) == total and legend["not in the map"] == "1"
    page.get_by_role("link", name="Not reached").click()
    expect(page.locator(".lead")).to_contain_text(re.compile(f"^{legend.get('not reached', 0)} statement"))
    page.get_by_role("link", name="Source").click()
    expect(page.locator("#file option:checked")).to_contain_text(f"{reached} of {total} reached")


def crowded(mapped):
    """The map with many values of long names, of which the last two share a line, and one has no code."""
    view = mapped.maps["kv"]
    values = [
        f"ancillary_chunk.international_text={name}_compressed_with_a_language" for name in "abcdefghijklmnopqrst"
    ]
    routes = [Route("values", (value,)) for value in values[:-2]]
    routes.append(Route("values", via=((values[-2],), (values[-1],))))
    lines = [f"        part_{at} = self.stream.read_exactly(length - len(header), {'name, ' * 9})" for at in range(19)]
    functions = tuple(Function(f"Reader.read_{at}", at + 1, ((at + 1, at + 1, one),)) for at, one in enumerate(routes))
    facts = dict.fromkeys([*values, "size=idle"], ValueFacts(5))
    ranking = (*view.overview.ranking, *(Rank(value, 1, 0, "long.py::Reader.read_1") for value in values))
    return values, replace(
        view,
        map=replace(view.map, values=view.map.values | facts),
        files=(*view.files, File("src/kv/long.py", lines, functions)),
        overview=replace(view.overview, ranking=ranking),
    )


def test_a_value_leads_to_a_line_of_its_name_or_says_that_it_has_none(mapped, visit):
    values, view = crowded(mapped)
    page = visit(Page({"kv": view}), "#view=source&" + urlencode({"value": values[-1]}))
    expect(page.locator(".line[aria-selected] .label")).to_have_text(f"{values[-1]} or …")
    page.evaluate("location.hash = 'view=source&value=size%3Didle'")
    expect(page.locator("#codeless")).to_contain_text("No statement needs this value")
    expect(page.locator(".line")).to_have_count(0)
    page.get_by_role("link", name="Overview").click()
    page.locator("#reading").get_by_role("link", name="parse_list").click()
    expect(chosen(page)).to_have_text("items = []")


def test_search_finds_functions_and_files_and_puts_the_exact_name_first(mapped, visit):
    page = visit(Page({"kv": crowded(mapped)[1]}))
    for wanted, first in [("read_1", "Reader.read_1"), ("text", "value=text"), ("long.py", "src/kv/long.py")]:
        page.fill("#filter", wanted)
        expect(page.locator("#tree a").first).to_have_text(first)
    page.fill("#filter", "dumps")
    page.keyboard.press("Enter")
    expect(page.locator("#about-line code")).to_have_text("dumps")


def test_back_and_reload_keep_the_place_the_open_lists_and_the_theme(mapped, visit):
    values, view = crowded(mapped)
    page = visit(Page({"kv": view}))
    page.click("#theme")
    page.click("#ranking .more")
    page.locator("#tree summary", has_text="international_text").click()
    link = page.locator("#ranking").get_by_role("link", name=values[17])
    page.evaluate("document.querySelector('main').scrollTop = 500")
    link.scroll_into_view_if_needed()
    place = link.bounding_box()
    link.click()
    page.keyboard.press("ArrowUp")
    for come_back in (page.go_back, page.reload):
        come_back()
        expect(link).to_be_in_viewport()
        assert link.bounding_box() == place
        expect(page.locator("#theme")).to_have_attribute("aria-pressed", "true")
    page.get_by_role("link", name="Source").click()
    expect(chosen(page)).to_contain_text("part_16 ")


CUT_OFF = """() => [...document.querySelectorAll("body, header, main, #code, #panel, #tree, th, td, .label, .text")]
    .filter((node) => node.checkVisibility() && node.scrollWidth > node.clientWidth + 1)
    .map((node) => `${node.tagName} ${node.id} ${node.textContent.slice(0, 40)}`)"""


def widths(page):
    """Yields each with the characters that a line of source must have room for, and sees that nothing is cut off."""
    for width, characters in ((400, 48), (800, 72), (1280, 64)):
        page.set_viewport_size({"width": width, "height": 600})
        expect(page.locator("#tree")).to_be_visible(visible=width > 1000)
        yield width, characters
        assert page.evaluate(CUT_OFF) == [], width


def test_nothing_is_cut_off_at_any_width(mapped, visit):
    values, view = crowded(mapped)
    maps = {"kv": view, "other": mapped.maps["kv"]}
    for result, verdict in ((result_with(changed=()), "Passed"), (SKIPPED, "Nothing to test"), (EVERY_KIND, "Failed")):
        page = visit(Page(maps, result))
        page.evaluate("document.querySelectorAll('#findings details').forEach((one) => (one.open = true))")
        for _ in widths(page):
            expect(page.locator("h1:visible")).to_contain_text(verdict)
    expect(page.locator(".finding h3")).to_have_count(len(Kind))
    expect(page.locator(".costs tr").last).to_have_text("2,974 bytes3.6 ms106.8 ms")
    expect(page.locator("[data-subject=other]")).to_contain_text("Not affected")
    for name in ("Not reached", "Overview"):
        page.get_by_role("link", name=name).click()
        for _ in widths(page):
            expect(page.locator("#view h1")).to_be_visible()

    room = "node => node.clientWidth / (0.602 * parseFloat(getComputedStyle(node).fontSize))"  # A monospaced glyph.
    for at, (width, characters) in enumerate(widths(page)):
        page.keyboard.press("/")
        page.fill("#filter", values[at])
        assert page.evaluate(CUT_OFF) == []
        page.keyboard.press("Enter")
        expect(page.locator(".line[aria-selected] .label")).to_have_text(values[at])
        expect(page.locator(".line[aria-selected] .label")).to_be_in_viewport(ratio=0.99)
        expect(page.locator("#tree")).to_be_visible(visible=width > 1000)
        assert chosen(page).evaluate(room) >= characters
    page.click("#fold")
    expect(page.locator("#tree")).to_be_hidden()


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


def test_a_large_map_is_drawn_one_file_at_a_time(mapped, visit):
    plain, route = mapped.maps["kv"], Route("values", ("value=list",), rate=100)
    lines = [f"x = {number}" + " + 1" * 60 * (number % 3 == 0) for number in range(1, 1001)]
    function = Function("f", 1, tuple((line, line, route) for line in range(1, 1001)))
    files = tuple(File(f"m{number}.py", lines, (function,)) for number in range(60))
    page = visit(Page({"kv": replace(plain, files=files)}), "#view=source&file=m59.py&line=850")
    expect(chosen(page)).to_have_text("x = 850")
    expect(chosen(page)).to_be_in_viewport()
    assert page.locator(".line").count() == 1000
    page.evaluate("location.hash = 'view=source&file=absent&line=x&value=constructor&subject=other'")
    expect(page.locator("#file")).to_have_value("m0.py")
