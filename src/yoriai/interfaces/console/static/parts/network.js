// Entities and the facts between them, drawn once for all time so that nothing moves as the date does.

import { clip, spaced } from "../format.js";
import { html, useMemo } from "../ui.js";
import { forceCollide, forceLink, forceManyBody, forceSimulation, forceX, forceY } from "../vendor/d3-force.js";
import { holdsAt } from "./facts.js";

const [WIDTH, HEIGHT, MARGIN] = [660, 460, 64];
const EDGES_LABELLED = 45;

export function Network({ centre, facts, time, linkTo }) {
  const { nodes, links, box } = useMemo(() => layOut(centre, facts), [facts]);
  const holding = new Map(links.map((link) => [link, link.facts.filter((fact) => holdsAt(fact, time))]));
  const present = new Set(links.flatMap((link) => (holding.get(link).length ? [link.source, link.target] : [])));

  const edge = (link) => {
    const { source, target } = link;
    const held = holding.get(link);
    const arrow = (node) => (held.some((fact) => fact.object_id === node.id) ? "url(#arrow)" : undefined);
    const label = [...new Set(held.map((fact) => spaced(fact.predicate)))].join(", ");
    return html`
      <g class=${held.length ? "edge" : "edge absent"}>
        <title>${label}</title>
        <line
          x1=${source.x}
          y1=${source.y}
          x2=${target.x}
          y2=${target.y}
          marker-start=${arrow(source)}
          marker-end=${arrow(target)}
        />
        ${links.length <= EDGES_LABELLED &&
          html`<text x=${(source.x + target.x) / 2} y=${(source.y + target.y) / 2 + 4}>${clip(label, 24)}</text>`}
      </g>`;
  };
  const dot = (node) => html`
    <a
      class=${node.id === centre.id ? "node centre" : present.has(node) ? "node" : "node absent"}
      href=${linkTo(node.id)}
      data-item
    >
      <title>${node.name}</title>
      <circle cx=${node.x} cy=${node.y} r=${node.id === centre.id ? 9 : 6.5} />
      <text x=${node.x} y=${node.y + (node.pull > 0 ? -15 : 25)}>${clip(node.name, 24)}</text>
    </a>`;
  return html`
    <svg class="network" viewBox=${box.join(" ")} role="group" aria-label="Entities near ${centre.name}">
      <marker
        id="arrow"
        viewBox="0 0 8 8"
        refX="20"
        refY="4"
        markerWidth="8"
        markerHeight="8"
        markerUnits="userSpaceOnUse"
        orient="auto-start-reverse"
      >
        <path d="M0 0.5 8 4 0 7.5z" />
      </marker>
      ${links.map(edge)}${nodes.map(dot)}
    </svg>`;
}

function layOut(centre, facts) {
  const byId = new Map([[centre.id, { id: centre.id, name: centre.name }]]);
  const byPair = new Map();
  for (const fact of facts.filter((fact) => fact.object_id && fact.object_id !== fact.subject_id && !fact.sensitive)) {
    const ends = [
      [fact.subject_id, fact.subject],
      [fact.object_id, fact.object],
    ];
    for (const [id, name] of ends) if (!byId.has(id)) byId.set(id, { id, name });
    const [source, target] = [fact.subject_id, fact.object_id].sort();
    const pair = JSON.stringify([source, target]);
    if (!byPair.has(pair)) byPair.set(pair, { source, target, facts: [] });
    byPair.get(pair).facts.push(fact);
  }
  const [nodes, links] = [[...byId.values()], [...byPair.values()]];
  // Nodes first move freely and keep their speed, which shakes out most crossings. Then they settle.
  forceSimulation(nodes)
    .force(
      "links",
      forceLink(links)
        .id((node) => node.id)
        .distance(110),
    )
    .force("apart", forceManyBody().strength(-1_500))
    .force("x", forceX().strength(0.07))
    .force("y", forceY().strength(0.14))
    .stop()
    .velocityDecay(0.08)
    .tick(120)
    .velocityDecay(0.4)
    .force("labels", forceCollide(42))
    .alpha(0.4)
    .tick(200);
  // A name goes on the side that its edges do not leave by.
  for (const { source, target } of links) {
    const downwards = Math.sin(Math.atan2(target.y - source.y, target.x - source.x));
    source.pull = (source.pull ?? 0) + downwards;
    target.pull = (target.pull ?? 0) - downwards;
  }

  const cover = (places, least) => {
    const [low, high] = [Math.min(...places), Math.max(...places)];
    const length = Math.max(least, high - low + 2 * MARGIN);
    return [(low + high - length) / 2, length];
  };
  const [x, width] = cover(
    nodes.map((node) => node.x),
    WIDTH,
  );
  const [y, height] = cover(
    nodes.map((node) => node.y),
    HEIGHT,
  );
  return { nodes, links, box: [x, y, width, height] };
}
