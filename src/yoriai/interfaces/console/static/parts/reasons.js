// Why a hit ranked where it did.

import { percent, spaced } from "../format.js";
import { html } from "../ui.js";
import { memoryHref } from "./memories.js";

const NAMED_FROM = 0.05;

/** Each signal's share of the score. The bar's whole length is `strength`, from 0 to 1. */
export function Reasons({ why, strength }) {
  const shares = Object.entries(why.signals).sort(([, first], [, second]) => second - first);
  const colour = (name) => ({ background: `var(--signal-${name.replaceAll(" ", "-")}, var(--faint))` });
  return html`
    <div class="reasons">
      <div class="shares" style=${{ width: percent(strength) }} aria-hidden="true">
        ${shares.map(([name, share]) =>
          html`<i style=${{ flexGrow: 100 * share, ...colour(name) }} title="${name} ${percent(share)}" />`)}
      </div>
      <ul class="legend" aria-label="Reasons">
        ${shares
          .filter(([, share]) => share >= NAMED_FROM)
          .map(([name, share]) => html`<li><i style=${colour(name)} />${spaced(name)} <b>${percent(share)}</b></li>`)}
        ${!shares.length && html`<li>no signal stood out</li>`}
      </ul>
    </div>`;
}

export function BridgeNote({ bridge, hits }) {
  const rank = hits.findIndex((hit) => hit.id === bridge.source) + 1;
  return html`
    <p class="bridge">
      Reached from <a href=${memoryHref(bridge.source)}>${rank ? `hit ${rank}` : "another memory"}</a>${" "}
      through <b>${bridge.link}</b>.${" "}
      ${bridge.direct_rank ? `Direct search put it at ${bridge.direct_rank}.` : "Direct search missed it."}
    </p>`;
}
