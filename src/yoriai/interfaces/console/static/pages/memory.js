// One memory: its text, its versions, where it came from and who has read it.

import { call, change, may, useCall, useLoad } from "../api.js";
import { formatMoment, percent, plain, spaced } from "../format.js";
import { Action, Empty, Fields, Heading, Loaded, Section, Tag } from "../parts/basics.js";
import { EntityLink, FactList } from "../parts/facts.js";
import { Difference, fetchMemories, MemoryList, Provenance } from "../parts/memories.js";
import { QueryTable } from "../parts/queries.js";
import { href } from "../router.js";
import { html, useState } from "../ui.js";

const SOURCES_SHOWN = 20;
const DIFFERENCES_UP_TO = 20_000;

async function load(id) {
  const [versions, facts, entities] = await Promise.all([
    call("history", { id }),
    call("facts.citing", { memory: id }),
    call("entities.mentioned_in", { memory: id }),
  ]);
  const memory = versions.at(-1);
  return { memory, versions, facts, entities, sources: await fetchMemories(memory.sources.slice(0, SOURCES_SHOWN)) };
}

export function MemoryPage({ asked: { id } }) {
  return html`<${Loaded} state=${useLoad(() => load(id), [id])}>${(loaded) => html`<${Memory} ...${loaded} />`}<//>`;
}

function Memory({ memory, versions, facts, entities, sources }) {
  const [revising, setRevising] = useState(null);
  const more = memory.sources.length > sources.length && `the first ${sources.length} of ${memory.sources.length}`;
  return html`
    <${Heading} title=${memory.title ?? "Memory"}>
      ${
        may("write") &&
        html`
          <button onClick=${() => setRevising(memory)}>Revise</button>
          <a class="button" href=${href("erase", { target: memory.id })}>Erase…</a>`
      }
    <//>
    <div class="split">
      <div>
        ${
          revising
            ? html`<${Revision} memory=${revising} close=${() => setRevising(null)} />`
            : html`
              <div class="card whole">
                <p class="said" dir="auto">${memory.content}</p><${Provenance} memory=${memory} />
              </div>`
        }
        ${versions.length > 1 && html`<${Section} title="Versions"><${Versions} versions=${versions} /><//>`}
        ${sources.length > 0 &&
          html`<${Section} title="Sources" about=${more}><${MemoryList} memories=${sources} /><//>`}
        ${facts.length > 0 && html`<${Section} title="Facts that rest on it"><${FactList} facts=${facts} /><//>`}
      </div>
      <${Details} memory=${memory} entities=${entities} />
    </div>
    <${Readers} id=${memory.id} />`;
}

function Revision({ memory, close }) {
  const [content, setContent] = useState(memory.content);
  const save = () => change("revise", { id: memory.id, content, expected_version: memory.version }).then(close);
  return html`
    <section>
      <textarea aria-label="New text" value=${content} onInput=${(event) => setContent(event.target.value)} />
      <div class="row">
        <${Action} tone="primary" run=${save}>Save as version ${memory.version + 1}<//>
        <button onClick=${close}>Cancel</button>
      </div>
    </section>`;
}

function Versions({ versions }) {
  const row = (version, index) => {
    const [other, tag] = index ? [versions[index - 1], "ins"] : [versions[1], "del"];
    const { content } = version;
    return html`
      <li class="card">
        <p class="said excerpt" dir="auto">
          ${content.length + other.content.length > DIFFERENCES_UP_TO
            ? content
            : html`<${Difference} text=${content} other=${other.content} tag=${tag} />`}
        </p>
        <p class="provenance">
          <span>version ${version.version}</span><span>${formatMoment(version.created_at)}</span>
          ${version.agent && html`<span>by ${version.agent}</span>`}
          ${index === versions.length - 1 && html`<${Tag} tone="green">current<//>`}
        </p>
      </li>`;
  };
  return html`<ol class="stack">${versions.map(row).reverse()}</ol>`;
}

function Details({ memory, entities }) {
  const metadata = Object.entries(memory.metadata).map(([key, value]) => [
    key,
    html`<div class="excerpt">${plain(value)}</div>`,
  ]);
  return html`
    <div>
      <${Fields} pairs=${[
        ["Id", html`<code>${memory.id}</code>`],
        ["Speaker", memory.speaker],
        ["Session", memory.session],
        ["Happened", memory.time && formatMoment(memory.time)],
        ["Written", formatMoment(memory.created_at)],
        ["Expires", memory.expires_at && formatMoment(memory.expires_at)],
        ["Source", memory.source],
        ["Tier", spaced(memory.tier)],
        ["Confidence", percent(memory.confidence)],
        ["Importance", percent(memory.importance_score)],
        ["Names", entities.length > 0 && entities.map((entity) => html`<div><${EntityLink} ...${entity} /></div>`)],
      ]} />
      ${metadata.length > 0 && html`<${Section} title="Metadata"><${Fields} pairs=${metadata} /><//>`}
    </div>`;
}

function Readers({ id }) {
  return html`
    <${Section} title="Queries that it served">
      <${Loaded} state=${useCall("queries.history", { memory_id: id, limit: 20 })}>
        ${(queries) =>
          queries.length
            ? html`<${QueryTable} queries=${queries} />`
            : html`<${Empty} title="None yet">No logged query has retrieved it.<//>`}
      <//>
    <//>`;
}
