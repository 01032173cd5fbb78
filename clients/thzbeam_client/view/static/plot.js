// Axes in SVG, drawn at the size they have on screen so that text stays legible on a phone.

import { fixed, set, svg } from "./dom.js";

/** Round values across a range, about `count` of them, each with its text. */
function ticks([low, high], count) {
  const rough = (high - low) / Math.max(count, 2);
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= 0.8 * rough);
  const digits = Math.max(0, -Math.floor(Math.log10(step)));
  const values = [];
  for (let n = Math.ceil(low / step - 1e-9); n * step <= high + 1e-9 * step; n++) values.push(n * step);
  return values.map((value) => [value, fixed(value, digits)]);
}

export const label = (x, y, text, anchor = "middle", more = {}) =>
  svg("text", { x, y, "text-anchor": anchor, "dominant-baseline": "central", ...more }, text);

const upright = (x, y, text) => label(x, y, text, "middle", { transform: `rotate(-90 ${x} ${y})` });

/** Call `draw` whenever a visible element's width changes. */
export function onResize(host, draw) {
  let width = 0;
  new ResizeObserver(() => {
    if (host.clientWidth && host.clientWidth !== width) requestAnimationFrame(draw);
    width = host.clientWidth;
  }).observe(host);
}

export class Plot {
  /** `area` is clipped to the axes; `over` is drawn on top, in the same pixels, and is not. */
  constructor(host, name, redraw, margins = {}) {
    this.host = host;
    this.margins = { left: 50, right: 10, top: 8, bottom: 36, ...margins };
    this.axes = svg("g", { "aria-hidden": true });
    this.area = svg("svg");
    this.over = svg("g");
    this.root = svg("svg", { role: "group", "aria-label": name }, this.axes, this.area, this.over);
    host.append(this.root);
    onResize(host, redraw);
  }

  /** Draw the axes. Without a `height`, a unit is as long on one as on the other. */
  frame({ x, y, xLabel, yLabel, height, rules = true }) {
    const { left, right, top, bottom } = this.margins;
    this.width = Math.max(this.host.clientWidth - left - right, 40);
    this.height = height ?? (this.width * (y[1] - y[0])) / (x[1] - x[0]);
    this.x = (value) => ((value - x[0]) / (x[1] - x[0])) * this.width;
    this.y = (value) => ((y[1] - value) / (y[1] - y[0])) * this.height;
    const [w, h, shift] = [this.width, this.height, { transform: `translate(${left} ${top})` }];
    set(this.root, { width: left + w + right, height: top + h + bottom });
    set(this.area, { x: left, y: top, width: w, height: h });
    set(this.over, shift);
    const kind = rules ? "rule" : "tick";
    set(this.axes, shift).replaceChildren(
      ...ticks(x, w / 70).flatMap(([value, text]) => [
        svg("path", { class: kind, d: `M${this.x(value)} ${rules ? 0 : h}V${h + 4}` }),
        label(this.x(value), h + 12, text),
      ]),
      ...ticks(y, h / 40).flatMap(([value, text]) => [
        svg("path", { class: kind, d: `M-4 ${this.y(value)}H${rules ? w : 0}` }),
        label(-7, this.y(value), text, "end"),
      ]),
      svg("rect", { class: "rule", width: w, height: h }),
      label(w / 2, h + 28, xLabel),
      upright(8 - left, h / 2, yLabel),
    );
  }

  /** The parts of a colour bar in the right margin. `palette` runs from `low` to `high`. */
  colourBar(palette, [low, high], unit) {
    const { width, height } = this;
    const id = `${this.host.id}-colours`;
    const stops = palette.map((colour, i) => svg("stop", { offset: i / (palette.length - 1), "stop-color": colour }));
    return [
      svg("linearGradient", { id, x1: 0, x2: 0, y1: 1, y2: 0 }, ...stops),
      svg("rect", { x: width + 8, width: 10, height, fill: `url(#${id})` }),
      ...ticks([low, high], Math.min(height / 36, 6)).map(([value, text]) =>
        label(width + 22, (height * (high - value)) / (high - low), text, "start")),
      upright(width + 55, height / 2, unit),
    ];
  }

  /** SVG path data through `[x, y]` points. */
  path(points) {
    return points.map(([x, y], i) => `${i ? "L" : "M"}${this.x(x).toFixed(1)} ${this.y(y).toFixed(1)}`).join("");
  }

  /** The attributes of a rectangle between two ranges. */
  box([x0, x1], [y0, y1]) {
    return { x: this.x(x0), y: this.y(y1), width: this.x(x1) - this.x(x0), height: this.y(y0) - this.y(y1) };
  }
}
