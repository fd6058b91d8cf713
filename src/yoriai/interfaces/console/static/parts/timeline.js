// An entity's facts as bars along one axis of time.

import { spaced } from "../format.js";
import { html } from "../ui.js";
import { EntityLink, extent, FactObject, FactSources, span, validity } from "./facts.js";

const MONTHS_BETWEEN_TICKS = [1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1_200, 6_000, 24_000];
const MOST_TICKS = 6;
const monthAndYear = new Intl.DateTimeFormat("en-GB", { month: "short", year: "numeric", timeZone: "UTC" });

export function Timeline({ entity, facts }) {
  const [first, latest] = extent(facts);
  const last = latest + 0.1 * (latest - first);
  const place = (time) => Math.min(100, Math.max(0, (100 * (time - first)) / (last - first)));
  const now = place(Date.now());
  const marks = ticks(first, last);
  const rules = html`
    ${marks.map(({ time }) => html`<i class="rule" style=${{ left: `${place(time)}%` }} />`)}
    <i class="rule now" style=${{ left: `${now}%` }} />`;
  const isOwn = (fact) => fact.subject_id === entity.id;
  const ordered = facts.toSorted((a, b) => isOwn(b) - isOwn(a) || a.predicate.localeCompare(b.predicate));

  const row = (fact) => {
    const [start, end] = span(fact).map(place);
    const shape = ["bar", fact.past && "past", !fact.start && "open-start", !fact.end && "open-end"];
    const predicate = html`<span class="muted">${spaced(fact.predicate)}</span>`;
    return html`
      <li data-item>
        <div>
          <div class="fact">
            ${
              isOwn(fact)
                ? html`${predicate}<${FactObject} fact=${fact} />`
                : html`
                  <${EntityLink} id=${fact.subject_id} name=${fact.subject} />${predicate}<bdi>${entity.name}</bdi>`
            }
          </div>
          <p class="provenance">
            <span>${validity(fact)}${fact.context && `, for ${fact.context}`}</span><${FactSources} fact=${fact} />
          </p>
        </div>
        <div class="track" aria-hidden="true">
          ${rules}
          <i class=${shape.filter(Boolean).join(" ")} style=${{ left: `${start}%`, width: `${end - start}%` }} />
        </div>
      </li>`;
  };
  return html`
    <ol class="card timeline">
      <li aria-hidden="true">
        <div />
        <div class="track axis">
          ${marks
            .filter(({ time }) => Math.abs(place(time) - now) > 14)
            .map(({ time, label }) => html`<span style=${{ left: `${place(time)}%` }}>${label}</span>`)}
          <span class="now" style=${{ left: `${now}%` }}>now</span>
        </div>
      </li>
      ${ordered.map(row)}
    </ol>`;
}

/** The starts of months or years, at a round step. */
function ticks(first, last) {
  const [from, to] = [first, last].map((time) => 12 * new Date(time).getUTCFullYear() + new Date(time).getUTCMonth());
  const step = MONTHS_BETWEEN_TICKS.find((months) => (to - from) / months <= MOST_TICKS);
  const marks = [];
  for (let month = step * Math.ceil((from + 1) / step); month <= to; month += step) {
    const time = new Date(0).setUTCFullYear(Math.floor(month / 12), month % 12, 1);
    marks.push({ time, label: step < 12 ? monthAndYear.format(time) : month / 12 });
  }
  return marks;
}
