// A fact in words.

import { clip, plain, spaced } from "../format.js";
import { href } from "../router.js";
import { html } from "../ui.js";
import { Concealed, Tag } from "./basics.js";
import { memoryHref } from "./memories.js";

export const EntityLink = ({ id, name }) => html`<a href=${href("entity", { id })}><bdi>${name}</bdi></a>`;

export function FactObject({ fact }) {
  const value = fact.object === null ? "[encrypted]" : clip(plain(fact.object), 200);
  const shown = fact.object_id ? html`<${EntityLink} id=${fact.object_id} name=${value} />` : html`<bdi>${value}</bdi>`;
  return html`<${Concealed} when=${fact.sensitive}>${shown}<//>`;
}

export function validity(fact) {
  const [first, last] = [fact.valid_from, fact.valid_until].map((bound) => bound?.slice(0, 10));
  if (first && last) return first === last ? `in ${first}` : `${first} to ${last}`;
  return first ? `since ${first}` : last ? `until ${last}` : "always";
}

/** In milliseconds. It holds while start <= t < end. */
export const span = (fact) => [
  fact.start ? Date.parse(fact.start) : -Infinity,
  fact.end ? Date.parse(fact.end) : Infinity,
];

export function holdsAt(fact, time) {
  const [start, end] = span(fact);
  return start <= time && time < end;
}

/** A stretch that takes in the facts' bounds and the present, with some room before it. */
export function extent(facts) {
  const times = [Date.now(), ...facts.flatMap(span).filter(Number.isFinite)];
  const [first, last] = [Math.min(...times), Math.max(...times)];
  return [first - Math.max(0.08 * (last - first), 7 * 86_400_000), last];
}

export const FactSources = ({ fact }) =>
  fact.sources
    .slice(0, 3)
    .map((id, index) => html`<small><a href=${memoryHref(id)}>source${index ? ` ${index + 1}` : ""}</a></small>`);

export const FactLine = ({ fact, markPast = true }) => html`
  <div class="fact">
    <${EntityLink} id=${fact.subject_id} name=${fact.subject} />
    <span class="muted">${spaced(fact.predicate)}</span>
    <${FactObject} fact=${fact} />
    <small>${validity(fact)}${fact.context && `, for ${fact.context}`}</small>
    <${FactSources} fact=${fact} />
    ${markPast && fact.past && html`<${Tag} tone="amber">past<//>`}
  </div>`;

export const FactList = ({ facts, markPast }) => html`
  <div class="card facts">${facts.map((fact) => html`<${FactLine} fact=${fact} markPast=${markPast} />`)}</div>`;
