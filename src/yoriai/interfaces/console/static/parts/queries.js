// Logged queries in a table.

import { clip, milliseconds } from "../format.js";
import { href } from "../router.js";
import { html } from "../ui.js";
import { Ago, Tag } from "./basics.js";

const TONES = { hit: "green", miss: "amber", error: "accent" };

export const duration = ({ metadata }) => milliseconds(metadata.processing_time && 1_000 * metadata.processing_time);

export const Outcome = ({ query }) => html`
  <${Tag} tone=${TONES[query.outcome]}>${query.outcome}<//>${" "}
  ${query.has_spike && html`<${Tag} tone="accent">spike<//>`}
  ${query.bypassed && html`<${Tag}>bypass<//>`}`;

export const QueryTable = ({ queries }) => html`
  <div class="card table">
    <table>
      <thead>
        <tr><th>Question</th><th>Outcome</th><th>Agent</th><th>Call</th><th class="numeric">Took</th><th>When</th></tr>
      </thead>
      <tbody>
        ${queries.map(
          (query) => html`
            <tr key=${query.id} data-item>
              <td class="wide">
                <a class="said" href=${href("query", { id: query.id })}>${clip(query.text, 160) || "(no text)"}</a>
              </td>
              <td><${Outcome} query=${query} /></td>
              <td class="muted">${clip(query.agent ?? "", 20)}</td>
              <td class="muted">${query.kind}</td>
              <td class="muted numeric">${duration(query)}</td>
              <td class="muted"><${Ago} time=${query.timestamp} /></td>
            </tr>`,
        )}
      </tbody>
    </table>
  </div>`;
