// The first tab: the beam that a scheme chooses in a scene, beside the best focusing beam.

import { byId, chance, count, fillTable, fillTiles, fixed, html, offer, percent, signed, svg } from "./dom.js";
import { Plot } from "./plot.js";
import { Room } from "./room.js";
import { Scene } from "./scene.js";
import { ask, call, latest, offerRadios, offerSchemes, radioOf, remember } from "./session.js";

const SWEEP_RANGE_DB = 45;

function describe({ angle_rad, distance_m, curvature_per_m }) {
  if (angle_rad === undefined) return "per-element phases";
  const bend = curvature_per_m ? `, curvature ${fixed(curvature_per_m)} /m` : "";
  return `${fixed(angle_rad, 3)} rad, focus ${fixed(distance_m)} m${bend}`;
}

export class BeamTab {
  constructor(setup, address) {
    this.rooms = setup.rooms;
    this.fields = byId("beam-form").elements;
    this.seed = Number(address.seed ?? 0);
    this.scene = new Scene(() => this.change());
    this.maps = {
      chosen: new Room(byId("chosen-map"), "Field of the scheme's beam", setup.palette, this.scene),
      focusing: new Room(byId("focusing-map"), "Field of the best focusing beam", setup.palette, this.scene),
    };
    this.sweep = new Plot(byId("sweep"), "Reported power of each probe", () => this.drawSweep());
    this.train = latest(async () => {
      this.result = await ask("beam", this.body).catch((error) => {
        this.result = null; // An old beam in a new scene would be a lie.
        this.draw();
        throw error;
      });
      this.draw();
    }, byId("beam"));

    offer(this.fields.profile, this.rooms.map(({ profile }) => [profile, profile]), address.profile ?? "airy-paper");
    offerRadios(this.fields, [40, 30, 25, 20, 15, 10], address.report, address.snr ?? 30);
    this.fields.whole.checked = address.whole === "true";
    this.enterRoom(address);
    this.listen();
    this.change();
  }

  listen() {
    byId("beam-form").addEventListener("change", ({ target }) => {
      if (target.name === "profile") this.enterRoom({ scheme: this.fields.scheme.value });
      this.change();
    });
    byId("add-obstacle").addEventListener("click", () => this.maps.chosen.focus(this.scene.add()));
    byId("beam-again").addEventListener("click", () => {
      this.seed += 1;
      this.change();
    });
    byId("share").addEventListener("click", async () => {
      this.remember(0);
      const say = (text) => (byId("beam-status").textContent = text);
      say("The address bar holds this scene.");
      // The clipboard is offered only to pages on localhost or HTTPS.
      await navigator.clipboard?.writeText(location.href).then(() => say("Link copied."), () => {});
    });
    byId("download").addEventListener("click", async () => {
      const href = URL.createObjectURL(await (await call("scene.toml", this.body)).blob());
      html("a", { href, download: "scene.toml" }).click();
      URL.revokeObjectURL(href);
    });
  }

  enterRoom(address) {
    this.room = this.rooms.find(({ profile }) => profile === this.fields.profile.value);
    this.result = null;
    offerSchemes(this.fields.scheme, this.room.schemes, address.scheme ?? "compact");
    this.scene.load(this.room, address);
  }

  get body() {
    const { profile, scheme, whole } = this.fields;
    const choices = { profile: profile.value, scheme: scheme.value, whole_room: whole.checked };
    return { ...choices, ...this.scene.body, radio: radioOf(this.fields), seed: this.seed };
  }

  remember(delayMs) {
    const choices = Object.fromEntries(["profile", "scheme", "report", "snr"].map((n) => [n, this.fields[n].value]));
    remember("beam", { ...choices, whole: this.fields.whole.checked, seed: this.seed, ...this.scene.address }, delayMs);
  }

  change() {
    const hidden = (axis) => {
      const [low, high] = this.room.close_window[axis];
      return this.scene.receiver[axis] < low || this.scene.receiver[axis] > high;
    };
    if (hidden("x_m") || hidden("y_m")) this.fields.whole.checked = true;
    const { report, scheme } = this.fields;
    const { needs_iq: needsIq } = this.room.schemes.find(({ name }) => name === scheme.value);
    if (!report.disabled) this.chosenReport = report.value;
    report.value = needsIq ? "iq" : this.chosenReport;
    report.disabled = needsIq;
    byId("beam-status").textContent = "";
    this.drawMaps();
    this.remember();
    this.train();
  }

  draw() {
    const { result } = this;
    this.drawMaps();
    this.drawSweep();
    this.drawTiles();
    this.drawCandidates();
    for (const name of Object.keys(this.maps)) {
      const beam = result?.[name];
      byId(`${name}-label`).textContent = beam ? `${fixed(beam.gain_db)} dB · ${describe(beam)}` : "";
    }
  }

  drawMaps() {
    const { room, scene } = this;
    for (const [name, map] of Object.entries(this.maps)) {
      map.draw({
        window: this.fields.whole.checked ? room.whole_window : room.close_window,
        aperture_m: room.aperture_m,
        obstacles: scene.obstacles,
        receivers: [scene.receiver],
        field: this.result?.[name].field,
        trajectory: this.result?.[name].trajectory,
      });
    }
  }

  drawTiles() {
    const names = ["Gain over exhaustive sweep", "Gain over best focusing", "Probes", "Confidence", "Array hidden"];
    if (!this.result) return fillTiles(byId("beam-tiles"), names.map((name) => [name, "–", "no answer"]));
    const { chosen, focusing, exhaustive, confidence, num_probes: probes } = this.result;
    const over = (other) => chosen.gain_db - other.gain_db;
    const mood = (gainDb) => (gainDb < -1 ? "bad" : gainDb >= 0.05 ? "good" : "");
    const sure = confidence === null ? "this scheme states none" : "of being within 1 dB";
    const tiles = [
      [`${signed(over(exhaustive))} dB`, `whose best codeword gives ${fixed(exhaustive.gain_db)} dB`, mood(over(exhaustive))],
      [`${signed(over(focusing))} dB`, `which gives ${fixed(focusing.gain_db)} dB`, mood(over(focusing))],
      [probes.toLocaleString("en"), `${percent(probes / exhaustive.num_probes, 2)} of the sweep's ${exhaustive.num_probes.toLocaleString("en")}`],
      [chance(confidence), sure, confidence !== null && confidence < 0.5 ? "bad" : ""],
      [percent(this.result.blockage_ratio), "as the receiver sees it"],
    ];
    fillTiles(byId("beam-tiles"), tiles.map((tile, i) => [names[i], ...tile]));
  }

  drawSweep() {
    const { sweep: plot, result } = this;
    const total = result?.num_probes ?? 1;
    plot.frame({ x: [0, total + 1], y: [-SWEEP_RANGE_DB, 2], height: 150, xLabel: "Probe", yLabel: "Power (dB)" });
    const width = Math.min(Math.max((0.6 * plot.width) / total, 1), 6);
    plot.area.replaceChildren(...(result?.rounds ?? []).map((round) => svg("path", {
      class: round.of_candidates ? "candidate-stem" : "probe-stem",
      "stroke-width": width,
      d: round.reports.map(([probe, powerDb]) => plot.path([[probe, -SWEEP_RANGE_DB], [probe, powerDb]])).join(""),
    })));
    byId("sweep-label").textContent = result ? `${result.reports}, ${count(result.num_rounds, "round")}` : "";
  }

  drawCandidates() {
    const candidates = this.result?.candidates ?? [];
    const free = candidates[0]?.angle_rad === undefined;
    const names = free ? ["Beam"] : ["Angle (rad)", "Focus (m)", "Curvature (1/m)"];
    const rows = candidates.map((beam) => [
      beam.rank,
      ...(free ? ["per-element phases"] : [fixed(beam.angle_rad, 3), fixed(beam.distance_m), fixed(beam.curvature_per_m)]),
      fixed(beam.reported_db),
      fixed(beam.gain_db),
    ]);
    const chosenRow = candidates.findIndex((beam) => beam.chosen);
    fillTable(byId("candidates"), ["Rank", ...names, "Report (dB)", "True gain (dB)"], rows, chosenRow);
    byId("candidates-label").textContent = chosenRow < 0 ? "" : `the radio kept number ${candidates[chosenRow].rank}`;
  }
}
