// The query log, newest first.

import { call, useLoad } from "../api.js";
import { Empty, Heading, Loaded, submitting, Tabs } from "../parts/basics.js";
import { QueryTable } from "../parts/queries.js";
import { go, href } from "../router.js";
import { html } from "../ui.js";

const PAGE = 50;
const ONLY = { spikes: { has_spike: true }, misses: { outcome: "miss" }, errors: { outcome: "error" } };

async function load({ q, only, before }) {
  if (q) return (await call("queries.search", { text: q, limit: PAGE })).map((match) => match.query);
  return call("queries.history", { limit: PAGE, before, ...ONLY[only] });
}

export function QueriesPage({ asked: { q, only, before } }) {
  const none =
    q || only || before
      ? html`<${Empty} title="No such queries"><a href=${href("queries")}>Show them all</a><//>`
      : html`
        <${Empty} title="No queries yet">
          Every search, context and ask is logged here, with the memories that served it.
        <//>`;
  const older = (queries) => href("queries", { only, before: queries.at(-1).id });
  return html`
    <${Heading} title="Queries" about="What your agents asked, and what they were given.">
      <form onSubmit=${submitting((fields) => go("queries", { q: fields.q.trim() }))}>
        <input
          type="search"
          name="q"
          value=${q ?? ""}
          aria-label="Past question"
          placeholder="Find a question"
          autocomplete="off"
        />
      </form>
      <${Tabs} label="Show" page="queries" asked=${{ only }} name="only" choices=${[
        ["", "All"],
        ["spikes", "Spikes"],
        ["misses", "Misses"],
        ["errors", "Errors"],
      ]} />
    <//>
    <${Loaded} state=${useLoad(() => load({ q, only, before }), [q, only, before])}>
      ${(queries) => html`
        ${queries.length ? html`<${QueryTable} queries=${queries} />` : none}
        ${!q && queries.length === PAGE && html`<p><a class="button" href=${older(queries)}>Older</a></p>`}`}
    <//>`;
}
