// One entity: what was true of it when, and the memories that name it.

import { call, change, may, useCall, useLoad } from "../api.js";
import { plain } from "../format.js";
import { Action, Concealed, Empty, Fields, Heading, Loaded, Section } from "../parts/basics.js";
import { MemoryList } from "../parts/memories.js";
import { Timeline } from "../parts/timeline.js";
import { go, href } from "../router.js";
import { html } from "../ui.js";

const FACTS_SHOWN = 200;

export function EntityPage({ asked }) {
  const state = useCall("entities.get", { entity: asked.id });
  return html`<${Loaded} state=${state}>${(entity) => html`<${Entity} entity=${entity} asked=${asked} />`}<//>`;
}

function Entity({ entity, asked }) {
  const { id } = entity;
  const known_at = asked.known_at && `${asked.known_at}T23:59:59`;
  const facts = useLoad(() => call("facts.timeline", { entity: id, known_at, limit: FACTS_SHOWN }), [id, known_at]);
  const mentions = useCall("entities.mentions", { entity: id, limit: 20 });
  const about = [entity.type, entity.aliases.length > 0 && `also known as ${entity.aliases.join(", ")}`];
  return html`
    <${Heading} title=${entity.name} about=${about.filter(Boolean).join(" · ")}>
      <a class="button" href=${href("graph", { entity: id })}>Graph</a>
      ${may("write") && html`<a class="button" href=${href("erase", { kind: "entity", target: id })}>Erase…</a>`}
    <//>
    <section>
      <div class="row">
        <h2>Timeline</h2>
        <label class="options end">As believed on
          <input
            type="date"
            defaultValue=${asked.known_at}
            onChange=${(event) => go("entity", { id: asked.id, known_at: event.target.value })}
          />
        </label>
      </div>
      <${Loaded} state=${facts}>
        ${(facts) => html`
          ${facts.length
            ? html`<${Timeline} entity=${entity} facts=${facts} />`
            : html`
              <${Empty} title="No facts">
                ${known_at ? "Nothing had been recorded by then." : "Nothing has been stated about it."}
              <//>`}
          ${facts.length >= FACTS_SHOWN &&
            html`<p class="muted">These are the latest. <code>yoriai facts timeline</code> lists them all.</p>`}`}
      <//>
    </section>
    <div class="split">
      <${Section} title="Memories that name it">
        <${Loaded} state=${mentions}>
          ${(memories) =>
            memories.length
              ? html`<${MemoryList} memories=${memories} />`
              : html`<${Empty} title="None">No memory has this name or an alias in it.<//>`}
        <//>
      <//>
      <${Section} title="Properties"><${Properties} entity=${entity} /><//>
    </div>`;
}

function Properties({ entity }) {
  const shown = (key, value) => html`<${Concealed} when=${entity.sensitive.includes(key)}>${plain(value)}<//>`;
  const merged = (source) =>
    html`<code>${source}</code> <${Action} run=${() => change("entities.unmerge", { source })}>Unmerge<//>`;
  return html`
    <${Fields} pairs=${[
      ["Id", html`<code>${entity.id}</code>`],
      ...Object.entries(entity.properties).map(([key, value]) => [key, shown(key, value)]),
      ...entity.merged.map((source) => ["Merged in", merged(source)]),
    ]} />`;
}
