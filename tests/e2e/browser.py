"""The dashboard in a real Chromium."""

import json
from pathlib import Path

from selenium import webdriver
from selenium.common.exceptions import (
    ElementClickInterceptedException,
    StaleElementReferenceException,
)
from selenium.webdriver.chrome.service import Service

from helpers import eventually

QUIET = """headless no-sandbox disable-gpu disable-quic no-first-run disable-background-networking
    disable-component-update disable-sync disable-dev-shm-usage"""
AXE = Path(__file__).parents[2] / "build/agents/axe/node_modules/axe-core/axe.min.js"
# The first control with that text that a person could press now.
FIND = """
const [label, within] = arguments;
return [...document.querySelectorAll(`${within} :is(a, button, summary)`)].find(
    (one) => one.checkVisibility() && one.innerText.includes(label) && !one.ariaDisabled
        && !one.closest(".settling, .loading"));
"""
# Stands in for a network that fails for one operation, before or after the head has the request.
FAULTS = """
const real = window.fetch;
window.fetch = async (address, options) => {
    const fault = window.faults?.[JSON.parse(options.body).op];
    if (fault === "answer") await (await real(address, options)).text();
    if (fault) throw new TypeError("Failed to fetch");
    return real(address, options);
};
"""


def serve_dashboard(world, *flags):
    return json.loads(world.background("ui", "--json", *flags).stdout.readline())["url"]


class Browser:
    def __init__(self):
        options = webdriver.ChromeOptions()
        for flag in QUIET.split():
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        self.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": FAULTS})
        self.look(1280, 860)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        self.driver.quit()

    def open(self, world, path="/"):
        self.root, secret = serve_dashboard(world).split("/#")
        self.server = world.children[-1]
        self.driver.get(f"{self.root}{path}#{secret}")

    def go(self, path):
        self.driver.get(self.root + path)

    def look(self, width, height, scheme="light", scale=1):
        screen = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    # Looking.

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def of(self, selector, expression):
        return self.evaluate(f"document.querySelector({json.dumps(selector)})?.{expression}")

    def count(self, selector):
        return self.evaluate(f"document.querySelectorAll({json.dumps(selector)}).length")

    def text(self, selector="body"):
        return self.of(selector, "innerText") or ""

    def until(self, condition):
        try:
            return eventually(condition)
        except AssertionError:
            raise AssertionError(f"it never held:\n{self.text()}\n{self.complaints()}") from None

    def shows(self, text, selector="body"):
        self.until(lambda: text in self.text(selector))

    def is_in_view(self, selector):
        """Whether it is on the screen, and nothing covers it."""
        return self.driver.execute_script(
            """const element = document.querySelector(arguments[0]);
            const { x, y, width, height } = element.getBoundingClientRect();
            return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));""",
            selector,
        )

    def barriers(self):
        """What axe-core finds serious or critical."""
        self.until(lambda: not self.count(".loading, [aria-disabled]"))
        if not self.evaluate("'axe' in window"):
            self.driver.execute_script(AXE.read_text())
        found = self.evaluate("axe.run({ resultTypes: ['violations'], preload: false })")[
            "violations"
        ]
        return [
            (one["id"], node["html"], node["failureSummary"])
            for one in found
            for node in one["nodes"]
            if one["impact"] in ("serious", "critical")
        ]

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]

    # Acting.

    def control(self, label, within="main"):
        return self.until(lambda: self.driver.execute_script(FIND, label, within))

    def click(self, label, within="main"):
        def clicked():
            try:
                return not self.control(label, within).click()
            except (ElementClickInterceptedException, StaleElementReferenceException):
                return False

        self.until(clicked)

    def double_click(self, label, within, between):
        """Two clicks on one spot. The page has done what `between` waits for before the second."""
        script = """arguments[0].scrollIntoView({ block: "center" });
            const { x, y, width, height } = arguments[0].getBoundingClientRect();
            return { x: x + width / 2, y: y + height / 2 };"""
        spot = self.driver.execute_script(script, self.control(label, within))
        for count in (1, 2):
            for kind in ("mousePressed", "mouseReleased"):
                event = {**spot, "type": kind, "button": "left", "clickCount": count}
                self.driver.execute_cdp_cmd("Input.dispatchMouseEvent", event)
            self.until(between)

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def type(self, selector, text):
        """In place of what the field has."""
        self.until(lambda: self.of(selector, "checkVisibility()"))
        self.of(selector, "focus()")
        self.of(selector, "select()")
        self.driver.execute_cdp_cmd("Input.insertText", {"text": text})

    def lose(self, **faults):
        """By operation, its "request" or its "answer"."""
        named = {op.replace("_", "."): fault for op, fault in faults.items()}
        self.evaluate(f"window.faults = {json.dumps(named)}")
