"""Opens a page in a real browser, narrow and wide."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

BROWSER = shutil.which("chromium") or shutil.which("google-chrome")
needs_a_browser = pytest.mark.skipif(not BROWSER, reason="no chromium is on the PATH")
WIDTHS = (360, 1400)
# A frame has a viewport of its own, and a headless window cannot be as narrow as a phone.
MEASURE = """
const frames = [...document.querySelectorAll("iframe")];
onload = () => document.title = JSON.stringify(frames.map(frame => {
  const page = frame.contentDocument, images = [...page.images];
  page.querySelectorAll("details").forEach(each => each.open = true);
  return {
    scrolls_to: page.documentElement.scrollWidth, text: page.body.innerText, images: images.length,
    broken_images: images.filter(each => !each.naturalWidth).length,
  };
}))
"""


def laid_out(page, scratch):
    frames = "".join(f'<iframe width={w} src="{page.as_uri()}"></iframe>' for w in WIDTHS)
    (scratch / "frames.html").write_text(f"<!doctype html>{frames}<script>{MEASURE}</script>")
    options = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
    options += ["--disable-component-update", "--host-resolver-rules=MAP * ~NOTFOUND"]
    options += ["--no-proxy-server", "--allow-file-access-from-files"]
    options += [f"--user-data-dir={scratch / 'profile'}"] + ["--no-sandbox"] * (os.geteuid() == 0)
    shown = subprocess.run(
        [BROWSER, *options, "--dump-dom", (scratch / "frames.html").as_uri()],
        capture_output=True,
        text=True,
        check=True,
        timeout=120,
    ).stdout
    found = json.loads(html.unescape(re.search("<title>(.*?)</title>", shown, re.S)[1]))
    return dict(zip(WIDTHS, found, strict=True))
