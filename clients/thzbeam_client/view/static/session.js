// Talking to the server, showing what went wrong, and keeping the scene in the address.

import { byId, offer } from "./dom.js";

export function showError(error) {
  byId("error").textContent = error?.message ?? "";
  byId("error").hidden = !error;
}

/** GET a path, or POST a JSON body to it. A refusal throws with the server's own words. */
export async function call(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`api/${path}`, body && post).catch(() => {
    throw new Error("The view's server does not answer. Is `thzbeam view` still running?");
  });
  if (response.ok) return response;
  const refusal = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The view's server answered ${response.status}.`);
}

export const ask = async (path, body) => (await call(path, body)).json();

/** Wrap a job so that one runs at a time, and calls made meanwhile become one further run. */
export function latest(job, panel) {
  let running = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (running) return;
    running = true;
    panel?.setAttribute("aria-busy", true);
    while (wanted) {
      wanted = false;
      await job().then(() => showError(null), showError);
    }
    running = false;
    panel?.setAttribute("aria-busy", false);
  };
}

let addressTimer;

/** Put a tab's state in the address. Browsers limit how often, so a drag does it once at its end. */
export function remember(tab, state, delayMs = 200) {
  const write = () => {
    if (!byId(tab).hidden) history.replaceState(null, "", `#${new URLSearchParams({ tab, ...state })}`);
  };
  clearTimeout(addressTimer);
  if (delayMs) addressTimer = setTimeout(write, delayMs);
  else write();
}

const REPORTS = {
  power: ["Power, 1 dB steps", { report: "power", power_step_db: 1 }],
  exact: ["Exact power", { report: "power", power_step_db: 0 }],
  nr: ["5G NR: 4 strongest", { report: "nr" }],
  iq: ["Complex samples", { report: "iq" }],
};

/** Fill a form's `report` and `snr` choices. */
export function offerRadios(fields, snrsDb, report, snr) {
  offer(fields.report, Object.entries(REPORTS).map(([name, [text]]) => [name, text]), report);
  offer(fields.snr, [["none", "No noise"], ...snrsDb.map((snrDb) => [snrDb, `${snrDb} dB`])], snr);
}

export const radioOf = ({ report, snr }) =>
  ({ ...REPORTS[report.value][1], snr_db: snr.value === "none" ? null : Number(snr.value) });

export function offerSchemes(select, schemes, wanted) {
  offer(select, schemes.map(({ name, origin }) => [name, `${name} (${origin})`]), wanted);
}
