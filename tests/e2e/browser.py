"""The dashboard in a real Chromium."""

import json

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from helpers import eventually

QUIET = """headless no-sandbox disable-gpu disable-quic no-first-run disable-background-networking
    disable-component-update disable-sync disable-dev-shm-usage"""


def serve_dashboard(world, *flags):
    return json.loads(world.background("ui", "--json", *flags).stdout.readline())["url"]


class Browser:
    def __init__(self, world):
        options = webdriver.ChromeOptions()
        for flag in QUIET.split():
            options.add_argument(f"--{flag}")
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = webdriver.Chrome(service=Service("/usr/bin/chromedriver"), options=options)
        world.closers.append(self.driver.quit)
        self.look(1280, 860)

    def look(self, width, height, scheme="light", scale=1):
        screen = {"width": width, "height": height, "deviceScaleFactor": scale, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})

    def evaluate(self, expression):
        return self.driver.execute_script(f"return {expression}")

    def text(self, selector="body"):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).innerText")

    def shows(self, text, selector="body"):
        try:
            eventually(lambda: text in self.text(selector))
        except AssertionError:
            raise AssertionError(f"{text!r} never showed:\n{self.text()}") from None

    def click(self, label, within="main"):
        def clicked():
            try:
                buttons = self.driver.find_elements(By.CSS_SELECTOR, f"{within} button")
                found = next((button for button in buttons if label in button.text), None)
                return found and not found.click()
            except StaleElementReferenceException:
                return False

        eventually(clicked)

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    def complaints(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]
