// A room from above: the field, its colour bar, and the obstacles and receivers in it.

import { clamp, fixed, set, svg } from "./dom.js";
import { label, Plot } from "./plot.js";

const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };
const STEPS_ACROSS = 80;
const FINE_STEPS = 10;
const GRIP_PX = 18;

export class Room {
  /** With an `editor`, things can be moved: it gets `move(thing, x, y)` and `remove(thing)`. */
  constructor(host, name, palette, editor) {
    this.plot = new Plot(host, name, () => this.scene && this.draw(this.scene), { left: 42, right: 62 });
    this.editor = editor;
    this.palette = palette;
    this.backdrop = svg("rect", { width: "100%", height: "100%", fill: palette[0] });
    this.image = svg("image", { preserveAspectRatio: "none" });
    this.trajectory = svg("path", { class: "trajectory" });
    this.layer = svg("g");
    this.plot.area.append(this.backdrop, this.image, this.trajectory, this.layer);
    this.nodes = new Map();
  }

  /** `scene` has a `window`, `aperture_m`, `obstacles`, `receivers` and, once known, a `field`. */
  draw(scene) {
    this.scene = scene;
    const { plot } = this;
    const { window: shown, field, aperture_m: aperture } = scene;
    plot.frame({ x: shown.x_m, y: shown.y_m, xLabel: "x (m)", yLabel: "y (m)", rules: false });
    if (field) {
      set(this.image, plot.box(field.x_m, field.y_m));
      if (this.image.getAttribute("href") !== field.image) set(this.image, { href: field.image });
    }
    set(this.image, { visibility: field ? "visible" : "hidden" });
    set(this.trajectory, { d: plot.path(scene.trajectory ?? []) });
    const height = Math.max(plot.y(0) - plot.y(aperture), 8);
    plot.over.replaceChildren(
      svg("rect", { class: "array", x: -2, y: plot.y(0) - height / 2, width: 4, height, rx: 1 }),
      ...(field ? plot.colourBar(this.palette, field.range_db, field.unit) : []),
    );
    this.drawThings(scene);
  }

  // Nodes outlive a redraw, or a drag would lose its pointer and the keyboard its focus.
  drawThings({ obstacles, receivers }) {
    const things = [...obstacles, ...receivers];
    for (const [thing, node] of this.nodes) {
      if (things.includes(thing)) continue;
      node.remove();
      this.nodes.delete(thing);
    }
    obstacles.forEach((obstacle, i) => this.drawObstacle(obstacle, i + 1));
    receivers.forEach((receiver) => this.drawReceiver(receiver));
  }

  drawObstacle(obstacle, number) {
    const node = this.place(obstacle, "obstacle", `Obstacle ${number}`);
    const { width, height } = this.plot.box([0, obstacle.depth_m], [0, obstacle.height_m]);
    const centred = (w, h) => ({ x: -w / 2, y: -h / 2, width: w, height: h });
    const [grip, body, text] = node.children;
    set(grip, centred(Math.max(width + 8, 2 * GRIP_PX), Math.max(height + 8, 2 * GRIP_PX)));
    set(body, centred(width, height));
    text.textContent = this.editor && Math.min(width, height) > 12 ? number : "";
    node.classList.toggle("lossy", obstacle.loss_db !== null);
  }

  drawReceiver(receiver) {
    const [grip, body, text] = this.place(receiver, "receiver", receiver.name).children;
    set(grip, { r: GRIP_PX });
    set(body, { r: 8 });
    set(text, { y: -19 }).textContent = receiver.name;
  }

  place(thing, kind, name) {
    if (!this.nodes.has(thing)) {
      const shape = kind === "obstacle" ? "rect" : "circle";
      const node = svg("g", { class: kind }, svg(shape, { class: "grip" }), svg(shape, { class: "body" }), label(0, 0, ""));
      // Obstacles go under the receivers, which must stay within reach.
      this.layer.insertBefore(node, kind === "obstacle" ? this.layer.querySelector(".receiver") : null);
      this.nodes.set(thing, node);
      if (this.editor) this.makeMovable(node, thing);
    }
    return set(this.nodes.get(thing), {
      transform: `translate(${this.plot.x(thing.x_m)} ${this.plot.y(thing.y_m)})`,
      "aria-label": `${name} at x ${fixed(thing.x_m, 2)} m, y ${fixed(thing.y_m, 2)} m`,
    });
  }

  makeMovable(node, thing) {
    set(node, { tabindex: 0, role: "button", "aria-roledescription": "movable with the arrow keys" });
    node.classList.add("movable");
    const span = () => this.scene.window.x_m[1] - this.scene.window.x_m[0];
    const move = (x, y) =>
      this.editor.move(thing, clamp(x, ...this.scene.window.x_m), clamp(y, ...this.scene.window.y_m));
    let from;
    node.addEventListener("pointerdown", (event) => {
      node.setPointerCapture(event.pointerId);
      from = { ...thing, pageX: event.pageX, pageY: event.pageY };
    });
    node.addEventListener("pointermove", (event) => {
      if (!node.hasPointerCapture(event.pointerId)) return;
      const scale = span() / this.plot.width;
      move(from.x_m + (event.pageX - from.pageX) * scale, from.y_m - (event.pageY - from.pageY) * scale);
    });
    // Browsers ignore `touch-action` inside an SVG, and would scroll the page instead.
    node.addEventListener("touchstart", (event) => event.preventDefault(), { passive: false });
    node.addEventListener("keydown", (event) => {
      if (event.key in ARROWS) {
        const step = span() / STEPS_ACROSS / (event.shiftKey ? FINE_STEPS : 1);
        move(thing.x_m + ARROWS[event.key][0] * step, thing.y_m + ARROWS[event.key][1] * step);
      } else if (event.key === "Delete" || event.key === "Backspace") {
        this.editor.remove(thing);
      } else {
        return;
      }
      event.preventDefault();
    });
  }

  focus(thing) {
    this.nodes.get(thing).focus();
  }
}
