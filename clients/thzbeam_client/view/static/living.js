// The third tab: a scenario played back, with each scheme's timeline.

import { byId, fillLegend, fillTable, fixed, offer, percent, set, svg } from "./dom.js";
import { Plot } from "./plot.js";
import { Room } from "./room.js";
import { ask, latest, offerSchemes, remember } from "./session.js";

const SLOWDOWN = 4;
const GAIN_RANGE_DB = 28;

const stroke = (attributes) => svg("path", { d: "M0 7H18", ...attributes });

export class LivingTab {
  constructor(setup, address) {
    this.scenarios = setup.scenarios;
    this.fields = byId("living-form").elements;
    this.slider = byId("living-time");
    this.seed = Number(address.seed ?? 0);
    this.wanted = { scheme: address.scheme ?? "", ue: address.ue ?? 0 };
    this.map = new Room(byId("living-map"), "The room and its beams", setup.palette);
    this.gain = new Plot(byId("gain-line"), "Gain over time", () => this.drawLines(), { bottom: 20 });
    this.air = new Plot(byId("air-line"), "Training air time so far", () => this.drawLines());
    this.emulate = latest(() => this.fetchRun(), byId("living"));
    this.showRoom = latest(() => this.fetchRoom(), byId("living-map"));

    offer(this.fields.scenario, this.scenarios.map(({ name }) => [name, name]), address.scenario ?? "walker");
    byId("living-form").addEventListener("change", ({ target }) => {
      if (target.name === "scenario") this.emulate();
      else if (this.run) this.drawLines().seek(this.frame);
      this.remember();
    });
    byId("living-again").addEventListener("click", () => {
      this.seed += 1;
      this.emulate();
      this.remember();
    });
    byId("living-play").addEventListener("click", () => this.play(!this.playing));
    this.slider.addEventListener("input", () => {
      this.play(false);
      if (this.run) this.seek(this.slider.valueAsNumber);
    });
    this.emulate();
  }

  /** The form's choices. Until a run has offered its schemes and UEs, those of the address. */
  get shown() {
    return { ...this.wanted, ...Object.fromEntries(new FormData(byId("living-form"))) };
  }

  remember() {
    remember("living", { ...this.shown, seed: this.seed });
  }

  async fetchRun() {
    const name = this.fields.scenario.value;
    byId("scenario-text").textContent = this.scenarios.find((each) => each.name === name).description;
    this.play(false);
    this.run = null;
    byId("living-wait").hidden = false;
    byId("living-result").hidden = byId("living-play").disabled = true;
    this.run = await ask("runs", { scenario: name, seed: this.seed }).finally(() => (byId("living-wait").hidden = true));
    byId("living-result").hidden = byId("living-play").disabled = false;
    const { scheme, ue } = this.shown;
    offerSchemes(this.fields.scheme, this.run.schemes, scheme);
    offer(this.fields.ue, this.run.exhaustive_gain_db.map((_, number) => [number, `UE ${number}`]), ue);
    this.remember();
    this.slider.max = this.run.times_s.length - 1;
    this.drawTable();
    this.drawLines().seek(0);
    this.play(!matchMedia("(prefers-reduced-motion: reduce)").matches);
  }

  async fetchRoom() {
    const { run, frame } = this;
    if (!run) return;
    const scheme = this.fields.scheme.value;
    const room = await ask(`runs/${run.id}/room?${new URLSearchParams({ scheme, frame })}`);
    if (run !== this.run) return;
    this.map.draw(room);
    byId("living-label").textContent = `with the beams of ${scheme} at ${fixed(run.times_s[frame], 2)} s`;
  }

  play(playing) {
    cancelAnimationFrame(this.animation);
    this.playing = playing;
    byId("living-play").textContent = playing ? "Pause" : "Play";
    if (!playing) return;
    const last = this.run.times_s.length - 1;
    const [first, started] = [this.frame < last ? this.frame : 0, performance.now()];
    const tick = () => {
      const passed = (performance.now() - started) / 1000 / SLOWDOWN / this.run.frame_s;
      this.seek(Math.min(first + Math.floor(passed), last));
      if (this.frame === last || byId("living").hidden) this.play(false);
      else this.animation = requestAnimationFrame(tick);
    };
    tick();
  }

  seek(frame) {
    this.frame = this.slider.value = frame;
    const text = `${fixed(this.run.times_s[frame], 2)} s`;
    byId("living-time-label").value = `${text}, slowed ${SLOWDOWN}×`;
    set(this.slider, { "aria-valuetext": text });
    this.drawCursors();
    this.showRoom();
  }

  drawCursors() {
    for (const plot of [this.gain, this.air]) {
      const x = plot.x(this.run.times_s[this.frame] ?? 0);
      plot.over.replaceChildren(svg("path", { class: "cursor", d: `M${x} 0V${plot.height}` }));
    }
  }

  drawLines() {
    const { run, gain, air } = this;
    if (!run) return this;
    const [ue, shown] = [Number(this.fields.ue.value), this.fields.scheme.value];
    const x = [0, run.times_s.length * run.frame_s];
    const top = Math.max(...run.exhaustive_gain_db[ue]) + 3;
    const y = [top - GAIN_RANGE_DB, top];
    const mostMs = Math.max(1, ...run.schemes.map((scheme) => scheme.spent_ms.at(-1)));
    gain.frame({ x, y, height: 190, xLabel: "", yLabel: "Gain (dB)" });
    air.frame({ x, y: [0, 1.05 * mostMs], height: 100, xLabel: "Time (s)", yLabel: "Training (ms)" });
    const through = (plot, values) => plot.path(values.map((value, i) => [run.times_s[i], value]));
    const onTop = run.schemes.toSorted((a, b) => (a.name === shown) - (b.name === shown));
    const lines = (plot, valuesOf) => onTop.map((scheme) => svg("path", {
      class: "line", stroke: scheme.colour, opacity: scheme.name === shown ? 1 : 0.7, d: through(plot, valuesOf(scheme)),
    }));
    gain.area.replaceChildren(
      ...run.blocked_s[ue].map((spell) => svg("rect", { class: "shade", ...gain.box(spell, y) })),
      svg("path", { class: "threshold", d: gain.path(x.map((time) => [time, run.outage_db])) }),
      ...lines(gain, (scheme) => scheme.gain_db[ue]),
      svg("path", { class: "best", d: through(gain, run.exhaustive_gain_db[ue]) }),
    );
    air.area.replaceChildren(...lines(air, (scheme) => scheme.spent_ms));
    this.drawCursors();
    return this;
  }

  drawTable() {
    const { schemes, blocked_s: blocked } = this.run;
    const milliseconds = (seconds) => fixed(seconds === null ? null : 1000 * seconds, 0);
    const header = [
      "Scheme", "Radio reports", "Gain / exhaustive", "Outage", "Recovery (ms)", "Air time in training",
      "Throughput (Gbit/s)", "Trainings", "Sweeps when unsure", "Searches without the service",
    ];
    fillTable(byId("living-table"), header, schemes.map((row) => [
      `${row.name} (${row.origin})`, row.reports, fixed(row.gain_ratio, 2), percent(row.outage_share, 1),
      milliseconds(row.mean_recovery_s), percent(row.training_share, 1), fixed(row.throughput_bit_per_s / 1e9, 2),
      row.num_trainings, row.num_unsure_sweeps, row.num_offline_searches,
    ]));
    fillLegend(byId("living-legend"), [
      ...schemes.map(({ name, colour }) => [name, stroke({ stroke: colour, "stroke-width": 3 })]),
      ["best codeword", stroke({ class: "best" })],
      ["outage", stroke({ class: "threshold" })],
      ...(blocked.flat().length ? [["path cut", svg("rect", { class: "shade", width: 18, height: 14 })]] : []),
    ]);
  }
}
