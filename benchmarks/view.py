"""How long the view takes from moving the receiver to showing the new beam. About a minute.

    python benchmarks/view.py

Needs chromium on PATH. Prints the last table of docs/results/emulation.md.
"""

import os
import shutil
import statistics
import sys

from playwright.sync_api import sync_playwright

from thzbeam_cli.local_service import free_port, running

SCHEMES = ("compact", "matched", "airy-dl", "airy-bs")
NUM_MOVES = 20
FLAGS = ("--disable-gpu", "--disable-quic")  # Playwright itself turns off background traffic.

# One key press, timed until the frame after the one in which the answer is drawn.
MOVE = """async () => {
  const frame = () => new Promise(requestAnimationFrame);
  const started = performance.now();
  const key = new KeyboardEvent("keydown", { key: "ArrowRight" });
  document.querySelector("#chosen-map .receiver").dispatchEvent(key);
  while (document.querySelector("#beam[aria-busy=true]")) await frame();
  await frame();
  return performance.now() - started;
}"""


def main() -> None:
    port = free_port()
    command = [sys.executable, "-m", "thzbeam_cli", "view", f"--port={port}"]
    with running(command, port, dict(os.environ)) as view, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        print("| Scheme | Median redraw (ms) | Slowest (ms) |\n| --- | --- | --- |")
        for scheme in SCHEMES:
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            page.goto(f"{view.url}/#scheme={scheme}")
            page.wait_for_selector("#beam[aria-busy=false]")
            shown = page.locator("#beam-form [name=scheme]").input_value()
            times_ms = [page.evaluate(MOVE) for _ in range(NUM_MOVES)]
            print(f"| `{shown}` | {statistics.median(times_ms):.0f} | {max(times_ms):.0f} |")
            page.close()


if __name__ == "__main__":
    main()
