"""The main paths in Firefox. Playwright drives only its own build of that, so Mozilla's driver does it here."""

import shutil

import pytest

import cachelab
from tests.report import states

pytestmark = pytest.mark.external


@pytest.fixture
def firefox(tmp_path):
    webdriver = pytest.importorskip("selenium.webdriver", reason="needs Selenium")
    browser, driver = shutil.which("firefox-esr") or shutil.which("firefox"), shutil.which("geckodriver")
    if not (browser and driver):
        pytest.skip("needs Firefox and geckodriver on PATH")
    options = webdriver.FirefoxOptions()
    options.binary_location = browser
    for argument in ("--headless", "--width=1280", "--height=900"):
        options.add_argument(argument)
    with webdriver.Firefox(options, webdriver.FirefoxService(driver)) as tab:
        tab.implicitly_wait(60)
        yield tab


def find(within, selector):
    return within.find_element("css selector", selector)


def test_the_path_leads_from_a_change_to_a_line_of_the_log_and_the_charts_are_drawn(firefox, tmp_path):
    history = cachelab.demo()
    firefox.get(history.save(tmp_path / "page.html").as_uri())
    find(firefox, ".chart [data-drawn] .mark-symbol path")
    assert "Tool results" in find(firefox, ".full [data-drawn] .mark-text.role-mark").get_property("textContent")
    number = (history.findings["misses"] > 0).arg_true()[0]
    firefox.find_element("link text", history.findings["title"][number]).click()
    finding = find(firefox, f"#finding-{number + 1}")
    find(finding, ".miss > summary").send_keys("\ue007")  # Enter.
    miss = history.misses_of(history.findings[number]).row(0, named=True)
    assert f"{miss['file']}, line {miss['line']}" in find(finding, ".miss[open]").text
    assert find(firefox, ".changes li").value_of_css_property("background-color") == "rgb(245, 246, 248)"


def test_a_click_on_a_drawn_bar_opens_that_response(firefox, tmp_path):
    from selenium.webdriver import ActionChains

    firefox.get(states.load(tmp_path, "long").session().save(tmp_path / "page.html").as_uri())
    find(firefox, ".chart [data-drawn]")
    bar = firefox.find_elements("css selector", ".plot svg rect")[22]
    firefox.execute_script("arguments[0].scrollIntoView({block: 'center'})", bar)
    ActionChains(firefox).move_to_element(bar).click().perform()
    assert "response 221 of 230" in find(firefox, ".event.chosen").text

    for entry in ("e229", "e34"):  # A miss, whose details are longer, and a row that is not in the trend.
        row = find(firefox, f"tr[data-entry={entry}] summary")
        firefox.execute_script("arguments[0].scrollIntoView({block: 'center'})", row)
        top = "return arguments[0].getBoundingClientRect().top"
        before = firefox.execute_script(top, row)
        ActionChains(firefox).move_to_element(row).click().perform()
        assert find(firefox, f"tr[data-entry={entry}] + .more").is_displayed()
        assert firefox.execute_script(top, row) == pytest.approx(before, abs=1)
