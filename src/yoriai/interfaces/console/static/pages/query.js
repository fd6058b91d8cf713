// One logged query: what the agent was told, and which memories that came from.

import { call, change, useCall, useLoad } from "../api.js";
import { formatMoment, number, plain } from "../format.js";
import { Action, Empty, Fields, Heading, Loaded, Meter, Section, Tag } from "../parts/basics.js";
import { fetchMemories, MemoryCard, MemoryList } from "../parts/memories.js";
import { duration, Outcome, QueryTable } from "../parts/queries.js";
import { href } from "../router.js";
import { html } from "../ui.js";

const RELATIONS = { query_retrieval: "retrieved", query_context: "through the graph", query_bypass: "already known" };
const NAMES = {
  reasoning_quality: "Confidence",
  retrieved_docs_count: "Hits",
  cycle_number: "Attempts",
  llm_provider: "LLM",
  search: "Arguments",
  graph_metrics: "Spike metrics",
  adaptive_loop: "Each attempt",
};
const SHOWN_ELSEWHERE = ["processing_time", "error_state"];

async function load(query_id) {
  const [query, edges] = await Promise.all([call("queries.get", { query_id }), call("queries.edges", { query_id })]);
  const memories = await fetchMemories(edges.map((edge) => edge.memory_id));
  const served = edges.map((edge, index) => ({ edge, memory: memories[index] }));
  const isInsight = ({ edge }) => edge.relation === "query_spike";
  return { query, insight: served.find(isInsight)?.memory, served: served.filter((each) => !isInsight(each)) };
}

export function QueryPage({ asked: { id } }) {
  return html`<${Loaded} state=${useLoad(() => load(id), [id])}>${(loaded) => html`<${Query} ...${loaded} />`}<//>`;
}

function Query({ query, insight, served }) {
  const error = query.metadata.error_state;
  return html`
    <${Heading} title=${query.text} about=${html`<${Outcome} query=${query} />`}>
      <a class="button" href=${searchAgain(query)}>Search again</a>
    <//>
    <div class="split">
      <div>
        ${error && html`<p class="note problem">${plain(error)}</p>`}
        ${query.response &&
          html`<${Section} title="Response"><p class="card said excerpt" dir="auto">${query.response}</p><//>`}
        ${insight &&
          html`
            <${Section} title="Insight" about="a link that direct search did not make">
              <${MemoryList} memories=${[insight]} />
            <//>`}
        <${Section}
          title="Memories that served it"
          about=${served.length > 0 && "rating one moves it for similar questions"}
        >
          ${
            served.length
              ? html`<ul class="stack">${served.map((each) => html`<${Served} query=${query} ...${each} />`)}</ul>`
              : html`<${Empty} title="None">Nothing matched strongly enough to be linked.<//>`
          }
        <//>
      </div>
      <${Details} query=${query} />
    </div>
    <${Related} id=${query.id} />`;
}

/** With the same arguments, and with words such as "yesterday" meaning what they meant then. */
function searchAgain({ text, timestamp, metadata }) {
  const { filters, effort, as_of, archive, now = timestamp } = metadata.search ?? {};
  return href("search", { q: text, filters: filters && JSON.stringify(filters), effort, as_of, archive, now });
}

function Served({ query, edge, memory }) {
  const rate = (verdict) => () => change("feedback", { query_id: query.id, [verdict]: [edge.memory_id] });
  return html`
    <${MemoryCard} memory=${memory}>
      <div class="row edge-note">
        <span><${Meter} share=${Math.min(edge.weight, 1)} /> ${edge.weight.toFixed(2)}</span>
        <span>${RELATIONS[edge.relation]}${edge.rank && `, rank ${edge.rank}`}</span>
        <span class="end" />
        ${edge.useful === true
          ? html`<${Tag} tone="green">useful<//>`
          : html`<${Action} tone="quiet" run=${rate("useful")}>Useful<//>`}
        ${edge.useful === false
          ? html`<${Tag} tone="amber">not useful<//>`
          : html`<${Action} tone="quiet" run=${rate("not_useful")}>Not useful<//>`}
      </div>
    <//>`;
}

function Details({ query }) {
  const logged = Object.entries(query.metadata).filter(
    ([key, value]) => !SHOWN_ELSEWHERE.includes(key) && value !== null,
  );
  const shown = (value) => {
    if (typeof value !== "object") return typeof value === "number" ? number(value) : plain(value);
    return html`<details><summary>Show</summary><pre class="code">${JSON.stringify(value, null, 1)}</pre></details>`;
  };
  return html`
    <${Fields} pairs=${[
      ["Asked", formatMoment(query.timestamp)],
      ["By", query.agent],
      ["Call", query.kind],
      ["Took", duration(query)],
      ["Task", query.success !== null && (query.success ? "succeeded" : "failed")],
      ...logged.map(([key, value]) => [Object.hasOwn(NAMES, key) ? NAMES[key] : key, shown(value)]),
      ["Id", html`<code>${query.id}</code>`],
    ]} />`;
}

function Related({ id }) {
  return html`
    <${Loaded} state=${useCall("queries.related", { query_id: id, limit: 5 })}>
      ${(matches) => matches.length > 0 &&
        html`
          <${Section} title="Related questions"><${QueryTable} queries=${matches.map((match) => match.query)} /><//>`}
    <//>`;
}
