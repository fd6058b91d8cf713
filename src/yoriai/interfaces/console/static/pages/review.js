// What waits for a person's decision: conflicts, suggested merges and pending memories.

import { change, useCall } from "../api.js";
import { count } from "../format.js";
import { Action, Empty, Heading, Loaded, Section, Tag } from "../parts/basics.js";
import { EntityLink, FactLine } from "../parts/facts.js";
import { Difference, MemoryCard, memoryHref, Provenance } from "../parts/memories.js";
import { html, useState } from "../ui.js";

const LISTED = 20;

export const ReviewPage = () => html`
  <${Heading} title="Review" about="The store never settles these by itself." />
  <${Queue} title="Conflicts" operation="conflicts" item=${Conflict} name=${(one) => `${one.first} ${one.second}`}>
    No two facts or memories are known to disagree.
  <//>
  <${Queue}
    title="Suggested merges"
    operation="entities.suggest_merges"
    item=${Merge}
    name=${(one) => `${one.source} ${one.target}`}
  >
    No two entities look like one.
  <//>
  <${Queue} title="Pending memories" operation="pending" item=${Pending} name=${(one) => one.id}>
    Memories wait here when a tenant requires that they be verified.
  <//>`;

function Queue({ title, operation, item, name, children }) {
  const state = useCall(operation, { limit: LISTED });
  const waiting = state.data?.length;
  return html`
    <${Section} title=${title} about=${waiting > 0 && (waiting < LISTED ? waiting : `the first ${waiting}`)}>
      <${Loaded} state=${state}>
        ${(items) =>
          items.length
            ? html`<ul class="stack">${items.map((one) => html`<${item} key=${name(one)} one=${one} />`)}</ul>`
            : html`<${Empty} title="Nothing waiting">${children}<//>`}
      <//>
    <//>`;
}

function Conflict({ one: { first, second, kind, reason, facts, memories, retrieved_together } }) {
  const [contexts, setContexts] = useState(null);
  const ids = [first, second];
  const said = (side) => {
    if (facts.length) return html`<${FactLine} fact=${facts[side]} markPast=${false} />`;
    const [memory, other] = [memories[side], memories[1 - side]];
    return html`
      <div>
        <a class="said excerpt" href=${memoryHref(memory.id)}>
          <${Difference} text=${memory.content} other=${other.content} tag="mark" />
        </a>
        <${Provenance} memory=${memory} />
      </div>`;
  };
  const choice = (side) =>
    contexts
      ? html`
        <label>
          Holds for
          <input
            value=${contexts[side]}
            placeholder=${["staging", "production"][side]}
            onInput=${({ target }) => setContexts(contexts.with(side, target.value))}
          />
        </label>`
      : html`<${Action} run=${() => change("supersede", { old: ids[1 - side], new: ids[side] })}>This one is right<//>`;
  return html`
    <li class="card case" data-item>
      <p class="row">
        <${Tag} tone="amber">${kind}<//><span class="muted">${reason}</span>
        ${retrieved_together > 0 &&
          html`<${Tag} tone="accent">given together to ${count(retrieved_together, "query", "queries")}<//>`}
      </p>
      <div class="pair">${[0, 1].map((side) => html`<div>${said(side)}${choice(side)}</div>`)}</div>
      <div class="row">
        ${
          contexts
            ? html`
              <${Action} tone="primary" run=${() => change("branch", { first, second, contexts })}>Keep both<//>
              <button onClick=${() => setContexts(null)}>Cancel</button>`
            : html`
              <${Action} tone="quiet" run=${() => setContexts(["", ""])}>Both are right, in different contexts…<//>`
        }
      </div>
    </li>`;
}

const Merge = ({ one: { source, target, source_name, target_name, evidence, against } }) => html`
  <li class="card case" data-item>
    <p>
      Is <${EntityLink} id=${source} name=${source_name} /> the same as${" "}
      <${EntityLink} id=${target} name=${target_name} />?
    </p>
    <ul class="facts muted">
      ${evidence.map((text) => html`<li><${Tag} tone="green">for<//> ${text}</li>`)}
      ${against.map((text) => html`<li><${Tag} tone="amber">against<//> ${text}</li>`)}
    </ul>
    <div class="row">
      <${Action} run=${() => change("entities.merge", { source, target })}>Merge<//>
      <${Action} run=${() => change("entities.keep_apart", { first: source, second: target })}>Keep apart<//>
    </div>
  </li>`;

function Pending({ one }) {
  const decision = html`
    <${Action} run=${() => change("verify", { ids: [one.id], expected_version: one.version })}>Verify<//>
    <${Action} run=${() => change("reject", { id: one.id, expected_version: one.version })}>Reject<//>`;
  return html`<${MemoryCard} memory=${one} aside=${decision} />`;
}
