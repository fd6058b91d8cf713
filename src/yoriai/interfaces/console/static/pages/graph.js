// An entity's surroundings, at any date.

import { call, useLoad } from "../api.js";
import { Empty, Heading, Loaded, Section, submitting, Tabs } from "../parts/basics.js";
import { EntityLink, extent, FactList, holdsAt } from "../parts/facts.js";
import { Network } from "../parts/network.js";
import { go, href } from "../router.js";
import { html, useMemo, useState } from "../ui.js";
import { NoEntities } from "./entities.js";

const DAY = 86_400_000;
const FACTS_DRAWN = 80;
const ALL_TIME = "..";

async function load({ entity, depth = "2" }) {
  const centre = entity ? await call("entities.get", { entity }) : (await call("entities.list", { limit: 1 }))[0];
  if (!centre) return null;
  const around = await call("graph.neighbours", {
    entity: centre.id,
    depth: Number(depth),
    since: ALL_TIME,
    limit: FACTS_DRAWN,
  });
  return { centre, around };
}

export function GraphPage({ asked }) {
  const state = useLoad(() => load(asked), [asked.entity, asked.depth]);
  const [day, setDay] = useState(null);
  return html`
    <${Heading} title="Graph" about="Move the date to see what held then.">
      <form onSubmit=${submitting(({ entity }) => go("graph", { ...asked, entity: entity.trim() }))}>
        <input type="search" name="entity" aria-label="Entity" placeholder="Centre on a name" autocomplete="off" />
      </form>
      <${Tabs} label="Steps" page="graph" asked=${asked} name="depth" choices=${[
        ["1", "1 step"],
        ["", "2"],
        ["3", "3"],
      ]} />
    <//>
    <${Loaded} state=${state}>
      ${(loaded) =>
        loaded
          ? html`<${AsOf} ...${loaded} asked=${asked} chosen=${day} choose=${setDay} />`
          : html`<${NoEntities} />`}
    <//>`;
}

/** Days count from 1970 in UTC. A day shows what held at its noon, and today what holds now. */
function AsOf({ centre, around: { facts, truncated }, asked, chosen, choose }) {
  const [first, last] = useMemo(() => extent(facts).map((time) => Math.floor(time / DAY)), [facts]);
  const today = Math.floor(Date.now() / DAY);
  const day = chosen ?? today;
  const time = day === today ? Date.now() : (day + 0.5) * DAY;
  const date = new Date(day * DAY).toISOString().slice(0, 10);
  const holding = facts.filter((fact) => holdsAt(fact, time));
  const typed = ({ target }) => target.value && choose(Math.floor(target.valueAsNumber / DAY));
  return html`
    <div class="split">
      <div class="card graph">
        <div class="row options">
          <label>As of <input type="date" value=${date} onChange=${typed} /></label>
          <input
            class="grow"
            type="range"
            aria-label="Date"
            aria-valuetext=${date}
            min=${first}
            max=${last}
            value=${day}
            onInput=${({ target }) => choose(target.valueAsNumber)}
          />
          <button onClick=${() => choose(null)}>Today</button>
        </div>
        <${Network}
          centre=${centre}
          facts=${facts}
          time=${time}
          linkTo=${(entity) => href("graph", { ...asked, entity })}
        />
        ${truncated &&
          html`<p class="note">There is more than can be drawn. Take fewer steps, or centre on another entity.</p>`}
      </div>
      <${Section} title=${html`<${EntityLink} ...${centre} />`} about="${holding.length} of ${facts.length} facts hold">
        ${holding.length
          ? html`<${FactList} facts=${holding} markPast=${false} />`
          : html`<${Empty} title="Nothing held then">Try another date.<//>`}
      <//>
    </div>`;
}
