"""Photograph the report of the simulated demo for the README: `python docs/picture.py`. It needs Chromium."""

import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

import cachelab

with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1000, "height": 1200}, device_scale_factor=1.5)
    page.goto(cachelab.demo(tz="UTC").save(Path(folder, "report.html")).as_uri())
    page.locator("script + div:not([data-drawn])").first.wait_for(state="detached")
    flame = page.locator(".chart svg").first.bounding_box()
    clip = {"x": 0, "y": 0, "width": 1000, "height": flame["y"] + flame["height"] + 4}
    page.screenshot(path=Path(__file__).with_name("report.png"), clip=clip, full_page=True)
