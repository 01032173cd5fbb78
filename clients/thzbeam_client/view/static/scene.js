// The scene that the user edits: on the maps, in its table and in the address.

import { byId, clamp, fillTable, html } from "./dom.js";

const FIELDS = ["x_m", "y_m", "depth_m", "height_m", "loss_db"];
const HEADER = ["", "x (m)", "y (m)", "Depth (m)", "Height (m)", "Loss (dB)", ""];

const tidy = (value) => Number(value.toFixed(4));
const pack = (thing) => FIELDS.map((name) => thing[name] ?? "").join("_").replace(/_+$/, "");

function unpack(text) {
  const values = text.split("_").map(Number);
  return Object.fromEntries(FIELDS.map((name, i) => [name, values[i] ?? null]));
}

export class Scene {
  /** `onChange` is called after each edit. */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /** The scene in an address, or the room's own. The server judges what an address holds. */
  load(room, { receiver, obstacles } = {}) {
    this.room = room;
    const { x_m, y_m } = receiver === undefined ? room.receiver : unpack(receiver);
    this.receiver = { name: "Receiver", x_m: x_m || 0, y_m: y_m || 0 };
    this.obstacles = obstacles?.split("*").filter(Boolean).map(unpack) ?? structuredClone(room.obstacles);
    this.obstacles.length = Math.min(this.obstacles.length, room.max_obstacles + 1);
    this.drawTable();
  }

  get address() {
    return { receiver: pack(this.receiver), obstacles: this.obstacles.map(pack).join("*") };
  }

  get body() {
    return { receiver: { x_m: this.receiver.x_m, y_m: this.receiver.y_m }, obstacles: this.obstacles };
  }

  move(thing, x, y) {
    const nearest = this.room.whole_window.x_m[1] / 40;
    thing.x_m = tidy(Math.max(x, nearest));
    thing.y_m = tidy(y);
    this.drawTable();
    this.onChange();
  }

  /** Add an obstacle beside the line to the receiver, and return it. */
  add() {
    const along = 0.3 + ((0.17 * this.obstacles.length) % 0.55);
    const [size, side] = [this.room.aperture_m, this.obstacles.length % 2 ? -1 : 1];
    const obstacle = {
      x_m: tidy(along * this.receiver.x_m),
      y_m: tidy(clamp(along * this.receiver.y_m + 0.6 * side * size, ...this.room.whole_window.y_m)),
      depth_m: Number((0.3 * size).toPrecision(1)),
      height_m: Number((0.7 * size).toPrecision(1)),
      loss_db: null,
    };
    this.obstacles.push(obstacle);
    this.drawTable();
    this.onChange();
    return obstacle;
  }

  remove(thing) {
    if (thing === this.receiver) return;
    this.obstacles = this.obstacles.filter((obstacle) => obstacle !== thing);
    this.drawTable();
    this.onChange();
    byId("add-obstacle").focus({ preventScroll: true });
  }

  drawTable() {
    const rows = this.obstacles.map((obstacle, i) => {
      const remove = html("button", { type: "button", "aria-label": `Remove obstacle ${i + 1}` }, "×");
      remove.addEventListener("click", () => this.remove(obstacle));
      return [`Obst. ${i + 1}`, ...FIELDS.map((name) => this.input(obstacle, name, `Obstacle ${i + 1}`)), remove];
    });
    const receiver = FIELDS.slice(0, 2).map((name) => this.input(this.receiver, name, "Receiver"));
    fillTable(byId("scene"), HEADER, [["Receiver", ...receiver], ...rows]);
    byId("add-obstacle").disabled = this.obstacles.length >= this.room.max_obstacles;
  }

  input(thing, name, owner) {
    const optional = name === "loss_db";
    const input = html("input", {
      type: "number",
      step: "any",
      value: thing[name] ?? "",
      placeholder: optional ? "opaque" : "",
      "aria-label": `${owner} ${HEADER[FIELDS.indexOf(name) + 1]}`,
    });
    input.addEventListener("change", () => {
      if (input.value !== "") thing[name] = input.valueAsNumber;
      else if (optional) thing[name] = null;
      else input.value = thing[name];
      this.onChange();
    });
    return input;
  }
}
