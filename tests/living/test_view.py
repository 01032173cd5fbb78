"""The view's server over a real socket, and its page in headless Chromium."""

import base64
import io
import os
import re
import shutil
import sys

import httpx
import numpy as np
import pytest
from matplotlib.image import imread
from playwright.sync_api import expect, sync_playwright

from thzbeam import Obstacle, Scene
from thzbeam_cli.local_service import free_port, running
from thzbeam_client.emulation.fields import Window, map_gain, ridge
from thzbeam_client.emulation.scenario import read_scenario

FLAGS = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
OBSTACLE = {"x_m": 0.5, "y_m": 0.0, "depth_m": 0.2, "height_m": 0.2}
SCENE = {
    "profile": "airy-paper",
    "scheme": "matched-codeword",
    "receiver": {"x_m": 1.2, "y_m": -0.5},
    "obstacles": [OBSTACLE],
}
PATIENCE_MS = 120_000


@pytest.fixture(scope="module")
def view_url(service_url):
    port = free_port()
    command = [sys.executable, "-m", "thzbeam_cli", "view", f"--port={port}", "--url", service_url]
    with running(command, port, dict(os.environ)) as server:
        yield server.url
        assert server.log.read_text() == f"The view is at {server.url}\n"
    assert server.process.returncode == 0


@pytest.fixture(scope="module")
def api(view_url):
    with httpx.Client(base_url=f"{view_url}/api", timeout=120, trust_env=False) as client:
        yield client


@pytest.fixture(scope="module")
def browser():
    if (chromium := shutil.which("chromium")) is None:
        pytest.skip("the page was not tested in a browser: no chromium on PATH")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def page(browser, view_url):
    page = browser.new_page(base_url=view_url, reduced_motion="reduce")
    page.set_default_timeout(PATIENCE_MS)
    faults, urls = [], []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: urls.append(request.url))
    yield page
    page.close()
    assert faults == []
    assert [url for url in urls if not url.startswith((view_url, "data:", "blob:"))] == []


def brightness(url):
    return imread(io.BytesIO(base64.b64decode(url.split(",")[1])), "jpeg").sum(axis=2)


def settled(page, tab="beam"):
    expect(page.locator(f"#{tab}")).to_have_attribute("aria-busy", "false")


def test_the_gains_are_those_of_an_independent_simulator(api):
    answer = api.post("beam", json=SCENE).json()
    assert answer["focusing"]["gain_db"] == pytest.approx(10.33, abs=0.3)
    assert answer["exhaustive"]["gain_db"] == pytest.approx(12.25, abs=0.3)
    assert answer["chosen"]["gain_db"] == pytest.approx(answer["exhaustive"]["gain_db"], abs=0.1)
    x_m, y_m = np.transpose(answer["chosen"]["trajectory"])
    assert np.interp(1.2, x_m, y_m) == pytest.approx(-0.5, abs=0.02)

    field = answer["chosen"]["field"]
    pixels = brightness(field["image"])
    column = round(1.2 / field["x_m"][1] * pixels.shape[1])
    down_m = np.linspace(*field["y_m"][::-1], len(pixels))
    assert down_m[pixels[:, column].argmax()] == pytest.approx(-0.5, abs=0.02)


def test_a_map_and_its_ridge_follow_a_focused_beam():
    scene = Scene(100e9, 255, [Obstacle(**OBSTACLE | {"y_m": -1.0})])
    channel = scene.channel([2.0, 0.3])[0]
    weights = np.exp(-1j * np.angle(channel)) / np.sqrt(255)
    gains = map_gain(scene, weights, Window((0, 3), (-0.6, 0.6)))
    at_focus = gains.gain_db[round(len(gains.gain_db) * 2 / 3)]
    assert at_focus.max() == pytest.approx(13.71, abs=0.5)  # A pixel is a third of the spot.
    x_m, y_m = ridge(gains, (2.0, 0.3))[:40].T
    np.testing.assert_allclose(y_m, 0.15 * x_m, atol=0.005)


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"obstacles": [OBSTACLE] * 9}, 422, "at most 8"),
        ({"obstacles": [OBSTACLE] * 900}, 413, "Too Large"),
        ({"obstacles": [OBSTACLE | {"depth_m": 50.0}]}, 422, "obstacle 1 is too large"),
        ({"receiver": {"x_m": 900.0, "y_m": 0.0}}, 422, "the receiver is outside the room"),
        ({"receiver": {"x_m": 0.5, "y_m": 0.0}}, 422, "no signal reaches the receiver"),
        ({"profile": "umimo-64"}, 422, "give an airy one"),
        ({"profile": "elsewhere"}, 404, "airy-paper"),
        ({"scheme": "tree"}, 422, "use one of"),
    ],
)
def test_a_scene_past_the_limits_is_refused(api, change, status, cause):
    response = api.post("beam", json=SCENE | change)
    assert response.status_code == status
    assert cause in response.text


def test_a_long_sweep_is_thinned_for_the_page_but_counted_whole(api):
    answer = api.post("beam", json=SCENE | {"scheme": "airy-bs"}).json()
    (reports,) = [round_["reports"] for round_ in answer["rounds"]]
    assert answer["num_probes"] == 130_050
    assert len(reports) <= 512
    assert max(power_db for _, power_db in reports) == 0


def test_the_first_layer_cannot_tell_a_pair_from_its_mirrors(api):
    angles = {"tx_angle_rad": np.arcsin(0.75), "rx_angle_rad": np.arcsin(-0.2)}
    steps = api.post("pair", json={"profile": "umimo-256", "scheme": "first-layer", **angles})
    step = steps.json()["steps"][1]
    mirrors = [(0.25, -0.8), (0.25, -0.2), (0.75, -0.8), (0.75, -0.2)]
    places = sorted((place["tx_cosine"], place["rx_cosine"]) for place in step["places"])
    np.testing.assert_allclose(places, mirrors, atol=1 / 255)
    pixels = brightness(step["likeness"])
    for tx, rx in mirrors:
        assert pixels[round(128 * (1 - rx)), round(128 * (1 + tx))] > 0.9 * pixels.max()
        assert pixels[round(128 * (1 + rx)), round(128 * (1 + tx))] < 0.5 * pixels.max()


def test_dragging_and_keys_move_the_scene_and_a_link_restores_it(page, tmp_path):
    page.goto("/")
    settled(page)
    image, receiver = page.locator("#chosen-map image"), page.locator("#chosen-map .receiver")
    before = image.get_attribute("href")
    box, room = receiver.locator(".body").bounding_box(), image.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + room["width"] / 4, y, steps=3)
    page.mouse.up()
    settled(page)
    assert image.get_attribute("href") != before
    x_m = float(page.get_by_label("Receiver x (m)").input_value())
    assert x_m == pytest.approx(1.68 + 2.8 / 4, abs=0.02)

    page.get_by_role("button", name="Add obstacle").press("Enter")
    y_m = float(page.get_by_label("Obstacle 2 y (m)").input_value())
    page.keyboard.press("ArrowUp")
    page.locator("#chosen-map .obstacle").first.press("Delete")
    expect(page.locator("#focusing-map .obstacle")).to_have_count(1)
    page.get_by_role("button", name="Copy link").click()
    settled(page)
    tiles = page.locator("#beam-tiles").inner_text()

    page.reload()
    settled(page)
    assert page.locator("#beam-tiles").inner_text() == tiles
    with page.expect_download() as download:
        page.get_by_role("button", name="Download TOML").click()
    download.value.save_as(tmp_path / "scene.toml")
    scenario = read_scenario(tmp_path / "scene.toml")
    assert scenario.ues[0].path[0].x_m == x_m
    assert [each.path[0].y_m for each in scenario.obstacles] == [pytest.approx(y_m + 2.8 / 80)]


def test_a_finger_drags_an_obstacle_and_not_the_page(page):
    page.set_viewport_size({"width": 375, "height": 500})
    page.goto("/")
    settled(page)
    box = page.locator("#chosen-map .obstacle .body").bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    touch = page.context.new_cdp_session(page)
    for kind, up in ("touchStart", 0), ("touchMove", 20), ("touchMove", 40), ("touchEnd", None):
        points = [] if up is None else [{"x": x, "y": y - up}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    moved = page.locator("#chosen-map .obstacle .body").bounding_box()
    assert (moved["y"], page.evaluate("scrollY")) == (pytest.approx(box["y"] - 40, abs=1), 0)


def test_errors_appear_as_text_and_go_when_mended(page):
    page.goto("/#obstacles=1_0_30_0.2")
    expect(page.get_by_role("alert")).to_contain_text("obstacle 1 is too large")
    page.get_by_role("button", name="Remove obstacle 1").click()
    expect(page.get_by_role("alert")).to_be_hidden()
    page.route("**/api/beam", lambda route: route.fulfill(status=502, json={"detail": "<b>x</b>"}))
    page.get_by_role("button", name="Measure again").click()
    expect(page.get_by_role("alert")).to_have_text("<b>x</b>")
    expect(page.locator("#chosen-map image")).to_be_hidden()


def test_a_link_to_what_is_not_offered_says_what_is_shown_instead(page):
    page.goto("/#profile=lab&scheme=compact")
    expect(page.locator("#notice")).to_contain_text("Showing profile airy-paper in place of lab.")
    page.get_by_label("Link SNR").select_option("20")
    expect(page.locator("#notice")).to_be_hidden()


def test_a_failed_alignment_hides_the_last_one(page):
    page.goto("/#tab=pair")
    settled(page, "pair")
    expect(page.locator("#notice")).to_be_hidden()
    page.route("**/api/pair", lambda route: route.fulfill(status=502), times=1)
    page.get_by_role("button", name="Measure again").click()
    expect(page.locator("#pair-tiles")).to_be_hidden()
    page.get_by_role("button", name="Measure again").click()
    expect(page.locator("#pair-tiles")).to_be_visible()


def test_mirrors_appear_and_vanish_and_all_fits_a_phone(page):
    def fits():
        return page.evaluate("document.documentElement.scrollWidth") <= 375

    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/")
    settled(page)
    assert fits()
    assert page.locator("#scene").evaluate("t => t.offsetWidth <= t.parentNode.clientWidth")
    page.get_by_role("tab", name="Bend a beam").press("ArrowRight")
    settled(page, "pair")
    expect(page.locator("#plane .candidate")).to_have_count(4)
    assert page.get_by_label("Round", exact=True).bounding_box()["width"] > 300
    page.get_by_label("Round", exact=True).press("End")
    expect(page.locator("#plane .candidate")).to_have_count(1)
    expect(page.locator("#plane .gone")).to_have_count(3)
    expect(page.locator("#pair-tiles dd.good")).to_contain_text("0.0 dB")
    assert fits()


def test_a_scenario_plays_with_its_timeline(page):
    page.set_viewport_size({"width": 375, "height": 700})
    page.goto("/#tab=living&scenario=outdoor&scheme=tree")
    settled(page, "living")
    expect(page.get_by_label("Beam shown")).to_have_value("tree")
    expect(page).to_have_url(re.compile("scheme=tree&ue=0"))
    expect(page.locator("#living-table tbody tr")).to_have_count(2)
    expect(page.locator("#gain-line .line")).to_have_count(2)
    page.get_by_label("Time", exact=True).fill("300")
    expect(page.locator("#living-label")).to_contain_text("at 3.0")
    expect(page.locator("#living-map image")).to_be_visible()
    page.get_by_role("button", name="Play").click()
    expect(page.locator("#living-label")).not_to_contain_text("at 3.0")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
