// Starts the page and switches between its tabs.

import { BeamTab } from "./beam.js";
import { byId, set } from "./dom.js";
import { LivingTab } from "./living.js";
import { PairTab } from "./pair.js";
import { ask, showError } from "./session.js";

const KINDS = { beam: BeamTab, pair: PairTab, living: LivingTab };
const NAMES = Object.keys(KINDS);
const RETRY_MS = 2000;

/** Say where a shared link asks for a choice that is not offered, and so shows something else. */
function noteSubstitutes(panel, address) {
  const changes = [...panel.querySelectorAll("select")]
    .filter(({ name, value }) => value && address[name] && address[name] !== value)
    .map(({ name, value }) => `${name} ${value} in place of ${address[name]}`);
  byId("notice").textContent = `The link asks for what is not offered here. Showing ${changes.join(", ")}.`;
  byId("notice").hidden = !changes.length;
}

function start(setup) {
  const address = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const first = NAMES.includes(address.tab) ? address.tab : NAMES[0];
  const tabs = {};

  function open(name) {
    showError(null);
    byId("notice").hidden = true;
    for (const other of NAMES) {
      set(byId(`tab-${other}`), { "aria-selected": other === name, tabindex: other === name ? 0 : -1 });
      byId(other).hidden = other !== name;
    }
    tabs[name] ??= new KINDS[name](setup, name === first ? address : {});
    tabs[name].remember();
  }

  NAMES.forEach((name, place) => {
    const button = byId(`tab-${name}`);
    button.addEventListener("click", () => open(name));
    button.addEventListener("keydown", ({ key }) => {
      const step = { ArrowRight: 1, ArrowLeft: NAMES.length - 1 }[key];
      if (!step) return;
      const next = NAMES[(place + step) % NAMES.length];
      byId(`tab-${next}`).focus();
      open(next);
    });
  });
  open(first);
  noteSubstitutes(byId(first), address);
}

function connect() {
  ask("setup").then(start, (error) => {
    showError(error);
    setTimeout(connect, RETRY_MS);
  });
}

addEventListener("error", showError);
addEventListener("unhandledrejection", ({ reason }) => showError(reason));
addEventListener("hashchange", () => location.reload()); // Someone pasted a shared scene.
addEventListener("change", () => (byId("notice").hidden = true));
addEventListener("submit", (event) => event.preventDefault());
connect();
