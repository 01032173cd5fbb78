// The second tab: a beam-pair alignment, a round at a time.

import { byId, chance, count, fillLegend, fillTable, fillTiles, fixed, offer, percent, set, signed, svg } from "./dom.js";
import { label, onResize, Plot } from "./plot.js";
import { ask, latest, offerRadios, offerSchemes, radioOf, remember } from "./session.js";

const RINGS_DB = [0, 10, 20];
const FAN_FLOOR_DB = -10;
const LEAST_BOX_PX = 8;
const SAME_PLACE = 0.12;

const radians = (degrees) => (degrees * Math.PI) / 180;
const cross = (x, y, arm) => `M${x - arm} ${y}H${x + arm}M${x} ${y - arm}V${y + arm}`;
const near = (a, b) => Math.hypot(a.tx_cosine - b.tx_cosine, a.rx_cosine - b.rx_cosine) < SAME_PLACE;

/** The stretches of cosine that a beam covers. Past either end it wraps to the other. */
function covered({ elements, cosine }) {
  if (elements === 1) return [[-1, 1]];
  return [-2, 0, 2]
    .map((shift) => [cosine + shift - 1 / elements, cosine + shift + 1 / elements])
    .filter(([low, high]) => low < 1 && high > -1);
}

export class PairTab {
  constructor(setup, address) {
    this.profiles = setup.pairs;
    this.fields = byId("pair-form").elements;
    this.slider = byId("pair-round");
    this.seed = Number(address.seed ?? 0);
    this.round = Number.parseInt(address.round ?? 1) || 0;
    this.plane = new Plot(byId("plane"), "Candidate pairs by direction cosine at each end", () => this.draw(), { right: 62 });
    onResize(byId("tx-fan"), () => this.draw());
    this.align = latest(async () => {
      this.result = await ask("pair", this.body).catch((error) => {
        byId("pair").classList.add("unanswered"); // Its figures are another link's.
        throw error;
      });
      byId("pair").classList.remove("unanswered");
      this.slider.max = this.result.steps.length - 1;
      this.go(this.round);
    }, byId("pair"));

    const { profile, tx, rx } = this.fields;
    offer(profile, this.profiles.map((each) => [each.profile, each.profile]), address.profile ?? "umimo-256");
    this.offerSchemes(address.scheme ?? "first-layer");
    offerRadios(this.fields, [30, 20, 10, 0], address.report ?? "exact", address.snr);
    [tx.value, rx.value] = [address.tx ?? 52, address.rx ?? -11];
    fillLegend(byId("plane-legend"), [
      ["true pair", svg("path", { class: "truth", d: cross(9, 7, 7) })],
      ["candidate", svg("circle", { class: "candidate", cx: 9, cy: 7, r: 6 })],
      ["just ruled out", svg("circle", { class: "gone", cx: 9, cy: 7, r: 6 })],
      ["probed", svg("rect", { class: "probe", x: 1, y: 1, width: 16, height: 12 })],
    ]);
    this.listen();
    this.change();
  }

  listen() {
    byId("pair-form").addEventListener("input", ({ target }) => {
      if (target.name === "profile") this.offerSchemes(this.fields.scheme.value);
      this.change();
    });
    byId("pair-again").addEventListener("click", () => {
      this.seed += 1;
      this.change();
    });
    byId("pair-back").addEventListener("click", () => this.go(this.round - 1));
    byId("pair-next").addEventListener("click", () => this.go(this.round + 1));
    this.slider.addEventListener("input", () => this.go(this.slider.valueAsNumber));
  }

  offerSchemes(wanted) {
    const { schemes } = this.profiles.find(({ profile }) => profile === this.fields.profile.value);
    offerSchemes(this.fields.scheme, schemes, wanted);
  }

  get body() {
    const { profile, scheme, tx, rx } = this.fields;
    const angles = { tx_angle_rad: radians(tx.valueAsNumber), rx_angle_rad: radians(rx.valueAsNumber) };
    return { profile: profile.value, scheme: scheme.value, ...angles, radio: radioOf(this.fields), seed: this.seed };
  }

  remember() {
    remember("pair", { ...Object.fromEntries(new FormData(byId("pair-form"))), seed: this.seed, round: this.round });
  }

  change() {
    for (const end of ["tx", "rx"]) byId(`${end}-angle`).value = `${fixed(this.fields[end].valueAsNumber, 0)}°`;
    this.remember();
    this.align();
  }

  go(round) {
    if (!this.result) return;
    const last = this.result.steps.length - 1;
    this.round = this.slider.value = Math.min(Math.max(round, 0), last);
    byId("pair-round-label").value = `Round ${this.round} of ${last}`;
    set(byId("pair-back"), { "aria-disabled": this.round === 0 });
    set(byId("pair-next"), { "aria-disabled": this.round === last });
    this.remember();
    this.draw();
  }

  draw() {
    if (!this.result) return;
    const step = this.result.steps[this.round];
    this.drawPlane(step);
    for (const end of ["tx", "rx"]) this.drawFan(end, step);
    this.drawFigures(step);
  }

  drawPlane({ probes, places, likeness }) {
    const { plane: plot, result: { truth, steps, likeness_scale: scale } } = this;
    plot.frame({ x: [-1, 1], y: [-1, 1], xLabel: "Tx direction cosine", yLabel: "Rx direction cosine" });
    const centre = (place) => ({ cx: plot.x(place.tx_cosine), cy: plot.y(place.rx_cosine) });
    const radius = (place) => 3 + 0.05 * plot.width * Math.sqrt(place.probability);
    const visible = ({ x, y, width, height }) => {
      const [w, h] = [Math.max(width, LEAST_BOX_PX), Math.max(height, LEAST_BOX_PX)];
      return { x: x + (width - w) / 2, y: y + (height - h) / 2, width: w, height: h };
    };
    const before = steps[this.round - 1]?.places ?? [];
    const gone = before.filter((old) => old.probability >= 0.02 && !places.some((place) => near(place, old)));
    const { cx, cy } = centre(truth);
    plot.area.replaceChildren(
      ...(likeness ? [svg("image", { href: likeness, ...plot.box([-1, 1], [-1, 1]) })] : []),
      ...probes.flatMap(({ tx, rx }) => covered(tx).flatMap((across) =>
        covered(rx).map((up) => svg("rect", { class: "probe", ...visible(plot.box(across, up)) })))),
      ...gone.map((place) => svg("circle", { class: "gone", ...centre(place), r: radius(place) })),
      ...places.map((place) => svg("circle", { class: "candidate", ...centre(place), r: radius(place) })),
      svg("path", { class: "truth", d: cross(cx, cy, 10) }),
    );
    plot.over.replaceChildren(...places.filter((place) => place.probability >= 0.05).map((place) => {
      const at = centre(place);
      const side = place.rx_cosine > 0.75 ? 1 : -1;
      return label(at.cx, at.cy + side * (radius(place) + 10), chance(place.probability), "middle", { class: "strong" });
    }), ...(likeness ? plot.colourBar(scale.palette, scale.range_db, "Difference in reports (dB rms)") : []));
    byId("plane-label").textContent = places.length ? count(places.length, "candidate") : "no candidate yet";
  }

  /** One end's beams of this round, as gain over angle from broadside. */
  drawFan(end, step) {
    const host = byId(`${end}-fan`);
    const { angles_rad: angles, patterns_db: patterns, peak_db: peak, truth } = this.result;
    const width = Math.max(host.clientWidth, 120);
    const reach = Math.min(width / 2 - 34, 190);
    const [x0, y0] = [width / 2, reach + 20];
    const length = (gainDb) => (reach * Math.max(gainDb - FAN_FLOOR_DB, 0)) / (peak - FAN_FLOOR_DB);
    const at = (angle, r) => [x0 + r * Math.sin(angle), y0 - r * Math.cos(angle)];
    const ray = (angle, kind) => svg("path", { class: kind, d: `M${x0} ${y0}L${at(angle, reach)}` });
    const ring = (r) => svg("path", { class: "rule", d: `M${x0 - r} ${y0}A${r} ${r} 0 0 1 ${x0 + r} ${y0}` });
    const lobe = (kind) => (number) => svg("path", {
      class: kind,
      d: `M${x0} ${y0}${patterns[number].map((gainDb, i) => `L${at(angles[i], length(gainDb)).map((v) => v.toFixed(1))}`).join("")}Z`,
    });
    const rings = RINGS_DB.filter((gainDb) => gainDb < peak);
    host.replaceChildren(svg("svg", { width, height: y0 + 34, role: "img", "aria-label": `Beams at the ${end} end` },
      ring(reach),
      ...rings.flatMap((gainDb) => [ring(length(gainDb)), label(x0 + length(gainDb), y0 + 12, gainDb)]),
      ...[-90, -60, -30, 0, 30, 60, 90].flatMap((degrees) =>
        [ray(radians(degrees), "rule"), label(...at(radians(degrees), reach + (degrees ? 17 : 11)), `${fixed(degrees, 0)}°`)]),
      label(x0 + reach / 2, y0 + 26, "Gain (dB)"),
      ...[...new Set(step.probes.map((probe) => probe[end].pattern))].map(lobe("probe")),
      ...(step.chosen ? [step.chosen[end].pattern] : []).map(lobe("candidate")),
      ...(step.chosen ? [] : step.places).map((place) => ray(place[`${end}_angle_rad`], "candidate-stem")),
      ray(truth[`${end}_angle_rad`], "best"),
    ));
    for (const caption of document.querySelectorAll(".fan-label")) {
      caption.textContent = step.chosen ? "last probes and chosen beam" : "probes and candidates";
    }
  }

  drawFigures(step) {
    const beam = ({ elements, cosine }) => (elements === 1 ? "1 element" : `${elements} at ${fixed(cosine, 2)}`);
    const total = this.result.num_exhaustive_probes.toLocaleString("en");
    const gain = step.over_exhaustive_db;
    fillTiles(byId("pair-tiles"), [
      ["Probes so far", step.num_probes.toLocaleString("en"), `an exhaustive sweep takes ${total}`],
      ["Confidence", chance(step.confidence), step.confidence === null ? "none stated" : "of being within 1 dB"],
      ["Gain over exhaustive sweep", gain === null ? "–" : `${signed(gain)} dB`,
        step.chosen ? "of the pair chosen" : "if it stopped now", gain === null ? "" : gain < -1 ? "bad" : "good"],
    ]);
    fillTable(byId("pair-probes"), ["Tx beam", "Rx beam", "Power (dB)"],
      step.probes.map(({ tx, rx, power_db: power }) => [beam(tx), beam(rx), power === null ? "unheard" : fixed(power)]));
    fillTable(byId("pair-candidates"), ["Tx cosine", "Rx cosine", "Chance"],
      step.places.map((place) => [fixed(place.tx_cosine, 3), fixed(place.rx_cosine, 3), percent(place.probability, 1)]));
  }
}
