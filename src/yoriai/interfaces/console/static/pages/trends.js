// How well the memory is serving its agents, and what it could not answer.

import { call, useCall, useLoad } from "../api.js";
import { clip, milliseconds, number, percent } from "../format.js";
import { Ago, Empty, Heading, Loaded, Section, Tabs } from "../parts/basics.js";
import { Chart } from "../parts/chart.js";
import { href } from "../router.js";
import { html } from "../ui.js";

const [HOUR, DAY] = [3_600, 86_400];
const PERIODS = {
  day: { length: DAY, step: "hour", seconds: HOUR },
  "": { length: 30 * DAY, step: "day", seconds: DAY },
  year: { length: 365 * DAY, step: "week", seconds: 7 * DAY },
};

async function load({ length, step }) {
  const since = new Date(Date.now() - 1_000 * length).toISOString();
  const [totals, trend, gaps] = await Promise.all([
    call("queries.stats", { since }),
    call("queries.trend", { step, since }),
    call("queries.gaps", { since }),
  ]);
  return { totals, trend, gaps };
}

export function TrendsPage({ asked }) {
  const period = PERIODS[asked.period] ?? PERIODS[""];
  const store = useCall("stats");
  return html`
    <${Heading} title="Trends" about="How well the memory answers, and how it grows.">
      <${Tabs} label="Period" page="trends" asked=${asked} name="period" choices=${[
        ["day", "24 hours"],
        ["", "30 days"],
        ["year", "A year"],
      ]} />
    <//>
    <${Loaded} state=${useLoad(() => load(period), [period])}>
      ${({ totals, trend, gaps }) => html`
        <${Totals} totals=${totals} store=${store.data} />
        ${totals.failure && html`<p class="note problem">${totals.failure}</p>`}
        ${totals.dropped > 0 && html`<p class="note">${number(totals.dropped)} queries could not be logged.</p>`}
        <div class="pair">
          ${
            trend.length
              ? html`<${QueryCharts} trend=${trend} seconds=${period.seconds} />`
              : html`
                <${Empty} title="No queries in this period">
                  Hit rate, spike rate and latency are drawn once agents search.
                <//>`
          }
          <${Loaded} state=${store}>${({ growth }) => html`<${Growth} days=${growth.days} />`}<//>
        </div>
        <${Section} title="Knowledge gaps" about="asked about, and not found">
          ${gaps.length
            ? html`<${Gaps} gaps=${gaps} />`
            : html`<${Empty} title="No gaps">No query in this period was a miss.<//>`}
        <//>
        ${store.data?.notices.map((notice) => html`<p class="note">${notice}</p>`)}`}
    <//>`;
}

function Totals({ totals, store }) {
  const ifAsked = (value) => (totals.total ? value : null);
  const figures = [
    ["Queries", number(totals.total)],
    ["Hit rate", percent(ifAsked(totals.hit_rate))],
    ["Spike rate", percent(ifAsked(totals.spike_rate))],
    ["Median latency", milliseconds(ifAsked(totals.p50_ms))],
    ["Memories", number(store?.tiers.reduce((sum, tier) => sum + tier.memories, 0))],
  ];
  return html`
    <dl class="figures">${figures.map(([name, value]) => html`<div><dt>${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

function QueryCharts({ trend, seconds }) {
  // Without its offset, a step keeps the tenant's own date wherever the reader is.
  const shared = { times: trend.map((step) => step.start.slice(0, 19)), seconds };
  const line = (label, colour, field) => ({
    label,
    colour,
    values: trend.map((step) => (step.total ? step[field] : null)),
  });
  return html`
    <${Chart}
      ...${shared}
      title="Hit rate"
      format=${percent}
      top=${1}
      series=${[line("", "signal-meaning", "hit_rate")]}
    />
    <${Chart} ...${shared} title="Spike rate" format=${percent} series=${[line("", "signal-bridge", "spike_rate")]} />
    <${Chart}
      ...${shared}
      title="Latency"
      format=${milliseconds}
      series=${[line("p50", "signal-neighbours", "p50_ms"), line("p95", "faint", "p95_ms")]}
    />`;
}

function Growth({ days }) {
  if (!days.some((day) => day.added))
    return html`<${Empty} title="No recent memories">Growth is drawn once agents write.<//>`;
  const series = [{ label: "added", colour: "signal-meaning", values: days.map((day) => day.added) }];
  return html`
    <${Chart}
      title="Growth"
      bars
      times=${days.map((day) => `${day.date}T00:00`)}
      seconds=${DAY}
      format=${number}
      series=${series}
    />`;
}

const Gaps = ({ gaps }) => html`
  <div class="card table">
    <table>
      <thead><tr><th>Topic</th><th>For example</th><th class="numeric">Asked</th><th>Last</th></tr></thead>
      <tbody>
        ${gaps.map(
          (gap) => html`
            <tr data-item>
              <td><b>${clip(gap.topic, 40)}</b></td>
              <td class="wide">
                <a class="said" href=${href("query", { id: gap.query_ids[0] })}>${clip(gap.questions[0], 160)}</a>
              </td>
              <td class="numeric">${number(gap.count)}</td>
              <td class="muted"><${Ago} time=${gap.last_asked} /></td>
            </tr>`,
        )}
      </tbody>
    </table>
  </div>`;
