#!/usr/bin/env python3
"""Usage: page.py HOST_PROGRAM [FOLDER]. Uses the page in Chromium, with ten entities and with a million.

Given a folder, it leaves a picture of each view there.
"""

import contextlib
import pathlib
import shutil
import subprocess
import sys

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import Select, WebDriverWait

MARKUP = "<img src=x onerror=\"document.title='broken'\"></script>"


class Page:
    def __init__(self, browser, units):
        self.browser = browser
        self.units = units
        self.program = subprocess.Popen([sys.argv[1], str(units)], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                        text=True)
        browser.get(self.program.stdout.readline().strip().removeprefix("inspector="))

    def close(self):
        self.program.kill()

    def wait(self, condition, what):
        WebDriverWait(self.browser, 60, 0.05, [StaleElementReferenceException]).until(lambda _: condition(), what)

    def find(self, selector):
        self.wait(lambda: self.browser.find_elements(By.CSS_SELECTOR, selector), selector)
        return self.browser.find_element(By.CSS_SELECTOR, selector)

    def shows(self, selector, text):
        self.wait(lambda: text in self.find(selector).text, f"{text} in {selector}")

    def holds(self, field, value):
        self.wait(lambda: self.find(f"[id='{field}']").get_attribute("value") == value, f"{value} in {field}")

    def type(self, field, *keys):
        self.find(f"[id='{field}']").send_keys(Keys.CONTROL, "a", Keys.NULL, *keys)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def next_frame(self, tick):
        self.press("f")
        self.shows("#state", f"Paused after tick {tick}")

    def picture(self, name):
        assert self.browser.title == "Weft inspector" and not self.browser.find_elements(By.CSS_SELECTOR, "img, h1 i")
        if len(sys.argv) > 2:
            self.browser.save_screenshot(str(pathlib.Path(sys.argv[2]) / f"{self.units}-{name}.png"))


def find_and_edit(page):
    page.shows("#total", f"of {page.units:,} entities")
    page.shows("h1", "<i>game</i>")
    page.press("/", "health.now < 5", Keys.ENTER)
    page.shows("#total", f"of {page.units * 4 // 10:,} entities")
    page.picture("entities")
    page.type("filter", "helth")
    page.shows("main [role=alert]", "no type is called 'helth'")
    page.type("filter", "poisoned", Keys.ENTER)
    page.shows("#total", "of 1 entities")
    page.press("j")
    page.holds("0v1 name.text", MARKUP)
    page.holds("0v1 Unit.serial", "18446744073709551615")
    page.shows("aside", MARKUP)
    page.shows("aside", "Not shown: Weft cannot see inside it")

    page.type("0v1 health.now", "70000", Keys.ENTER)
    page.shows(".field:has([id='0v1 health.now']) [role=alert]", "does not fit health.now")
    page.picture("refused")
    page.press(Keys.ESCAPE)
    page.holds("0v1 health.now", "1")
    page.type("0v1 health.now", "9", Keys.ENTER)
    page.type("0v1 Unit.side", "blue", Keys.ENTER)
    page.shows("main", 'side: "blue"')
    page.shows("main", "now: 9")
    page.find("[aria-label='Go to 3v1']").click()
    page.shows("aside h2", "3v1")
    page.browser.back()
    page.holds("0v1 health.now", "9")


def watch_and_go_back(page):
    page.find("[aria-label='Watch health.now']").click()
    page.shows("main", "It has not changed yet, and is 9")
    page.press("h")
    page.shows("#history", "1 frames")
    page.press("s")
    page.shows("#state", "Paused after the step “move”")
    for tick in range(3):
        page.next_frame(tick)
    page.shows("main tbody", "2 heal 5 6\n2 poison 7 5")
    page.picture("writers")

    page.shows("#history", "4 frames")
    page.press("1", "[")
    page.shows("#moment", "Looking at tick 1")
    page.holds("0v1 health.now", "7")
    page.browser.refresh()
    page.holds("0v1 health.now", "7")
    page.press("t")
    page.find("html[data-theme=dark]")
    page.picture("past")
    page.press("t", "l")
    page.holds("0v1 health.now", "6")


def see_the_other_views(page):
    page.type("filter", Keys.DELETE, Keys.ENTER)
    page.press("2")
    Select(page.find("#colour")).select_by_value("health.now")
    page.shows("#caption", "10 entities. Blue is" if page.units == 10 else "of 1,000,000 entities. Blue is")
    page.press(Keys.ESCAPE)
    page.picture("map")
    if page.units > 10:
        page.find("canvas").click()
        page.wait(lambda: page.find("aside h2").text != "Entity 0v1", "a click on the map")

    page.find("nav a[data-key='3']").click()
    page.shows("#caption", f"Now {page.units:,}.")
    Select(page.find("#mean")).select_by_value("health.max")
    page.shows("#caption", "Now 10.")
    Select(page.find("#mean")).select_by_value("pos.x")
    page.press(Keys.ESCAPE)
    page.find("header [data-key=p]").click()
    page.wait(lambda: float(page.find("#caption").text.split()[1].rstrip(".")) > 10, "the plot to rise")
    page.picture("plot")
    page.press("4")
    page.shows("main tbody", " ms")
    page.shows("main tbody", "poison (health")
    page.shows("main tbody", MARKUP)
    page.picture("schedule")
    page.press("6")
    page.find("main button[aria-pressed=false]").click()
    page.holds(" weather.wind", "0.5")
    page.picture("resources")
    page.press("7")
    page.shows("main", f"{page.units:,} entities in")
    page.picture("tables")


def see_the_program_go(page):
    # A refused request is logged as a failed load, and nothing else may be.
    problems = [entry for entry in page.browser.get_log("browser") if entry["source"] != "network"]
    assert not problems, problems
    page.program.stdin.close()
    assert page.program.wait() == 0
    page.shows("#state", "Gone")
    page.shows("#notice", "The program has ended")
    page.picture("gone")


options = webdriver.ChromeOptions()
for flag in ("--headless=new", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage", "--no-proxy-server",
             "--disable-background-networking", "--window-size=1366,850"):
    options.add_argument(flag)
options.binary_location = shutil.which("chromium")
with webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options) as chromium:
    for count in 10, 1_000_000:
        with contextlib.closing(Page(chromium, count)) as opened:
            try:
                for part in find_and_edit, watch_and_go_back, see_the_other_views, see_the_program_go:
                    part(opened)
            except Exception:
                print(chromium.find_element(By.TAG_NAME, "body").text[:3000], chromium.get_log("browser"))
                raise
