// Search, with each hit's reasons. With no question, the latest memories.

import { call, events, useCall, useLoad } from "../api.js";
import { percent, writtenDay } from "../format.js";
import { Empty, Loaded, Meter, parseFilters, Section, submitting, Tag } from "../parts/basics.js";
import { FactList } from "../parts/facts.js";
import { MemoryCard, MemoryList } from "../parts/memories.js";
import { BridgeNote, Reasons } from "../parts/reasons.js";
import { go, href } from "../router.js";
import { html, useState } from "../ui.js";

const LATEST = 20;

// Every search is logged, so coming back from a hit must not ask again.
let remembered = null;
for (const name of ["changed", "signedin"]) events.addEventListener(name, () => (remembered = null));

async function search({ q, effort, as_of, now, filters, archive }) {
  const parameters = { query: q, effort, as_of, now, filters: parseFilters(filters), archive: Boolean(archive) };
  const key = JSON.stringify(parameters);
  if (remembered?.key !== key) remembered = { key, found: await call("search", parameters) };
  return remembered.found;
}

export function SearchPage({ asked }) {
  const [round, setRound] = useState(0);
  const submit = (fields) => {
    remembered = null;
    if (href("search", fields) === location.hash) setRound(round + 1);
    else go("search", fields);
  };
  return html`
    <h1 class="unseen">Search</h1>
    <form class="ask" role="search" onSubmit=${submitting(submit)}>
      <div class="row">
        <input
          type="search"
          name="q"
          value=${asked.q ?? ""}
          aria-label="Question"
          placeholder="Ask what your agent asked"
          autocomplete="off"
        />
        <button class="primary">Search</button>
      </div>
      <div class="row options">
        <label>Effort
          <select name="effort" value=${asked.effort ?? ""}>
            <option value="fast">fast</option><option value="">normal</option><option value="deep">deep</option>
          </select>
        </label>
        <label>As of <input type="date" name="as_of" value=${asked.as_of?.slice(0, 10) ?? ""} /></label>
        <label class="grow">
          Filter
          <input class="code" name="filters" value=${asked.filters ?? ""} placeholder=${'{"agent": "planner"}'} />
        </label>
        <label><input type="checkbox" name="archive" checked=${Boolean(asked.archive)} /> Archive</label>
      </div>
    </form>
    ${asked.q?.trim() ? html`<${Results} asked=${asked} round=${round} />` : html`<${Latest} asked=${asked} />`}`;
}

function Latest({ asked: { filters, archive } }) {
  const state = useLoad(
    () =>
      call("entries", { filters: parseFilters(filters), archive: Boolean(archive), newest_first: true, limit: LATEST }),
    [filters, archive],
  );
  const none =
    filters || archive
      ? html`
        <${Empty} title="No memory matches">Change the filter, or look ${archive ? "outside" : "in"} the archive.<//>`
      : html`
        <${Empty} title="Nothing is stored yet">
          Connect an agent, or try <code>yoriai add "We ship on Friday."</code>
        <//>`;
  return html`
    <${Loaded} state=${state}>
      ${(memories) =>
        memories.length
          ? html`<${Section} title="Latest memories"><${MemoryList} memories=${memories} /><//>`
          : none}
    <//>`;
}

function Results({ asked, round }) {
  const state = useLoad(() => search(asked), [JSON.stringify(asked), round]);
  return html`
    <${Loaded} state=${state}>
      ${(found) => html`
        <${Verdict} found=${found} />
        ${found.notices.map((notice) => html`<p class="note">${notice}</p>`)}
        ${found.facts.length > 0 && html`<${FactList} facts=${found.facts} />`}
        ${found.hits.length
          ? html`<${Hits} hits=${found.hits} />`
          : html`<${Empty} title="No hits">Try other words, or fewer filters.<//>`}`}
    <//>`;
}

const Verdict = ({ found }) => html`
  <div class="verdict" role="status">
    <span><${Meter} share=${found.confidence} /> <b>${percent(found.confidence)}</b> confident</span>
    ${found.is_miss && html`<${Tag} tone="amber">probably not in memory<//>`}
    ${found.has_spike && html`<${Tag} tone="accent">spike<//>`}
    ${found.period && html`<span>“${found.period.phrase}” read as <b>${days(found.period)}</b></span>`}
    ${found.unmatched.length > 0 && html`<span>No memory has <b>${found.unmatched.slice(0, 6).join(", ")}</b></span>`}
    ${found.query_id && html`<a class="end" href=${href("query", { id: found.query_id })}>In the log</a>`}
  </div>`;

/** The period's end is not part of it, so the last day is the one just before. */
function days({ start, end }) {
  const last = new Date(new Date(`${end.slice(0, 19)}Z`) - 1).toISOString();
  return [...new Set([start, last].map(writtenDay))].join(" to ");
}

const wasLifted = ({ why: { bridge } }, rank) => bridge && (bridge.direct_rank ?? Infinity) > rank;

function Hits({ hits }) {
  const best = Math.max(...hits.map((hit) => hit.score), Number.MIN_VALUE);
  const reasons = (hit) => html`
    <span class="score" title="Score">${hit.score.toFixed(2)}</span>
    <${Reasons} why=${hit.why} strength=${Math.max(hit.score / best, 0.08)} />`;
  return html`
    <ol class="stack ranked">
      ${hits.map(
        (hit, index) => html`
          <${MemoryCard} key=${hit.id} memory=${hit} words=${hit.why.words} aside=${reasons(hit)}>
            ${wasLifted(hit, index + 1) && html`<${BridgeNote} bridge=${hit.why.bridge} hits=${hits} />`}
          <//>`,
      )}
    </ol>`;
}
