// Erasure: say what, see what would go, confirm, and keep the receipt.

import { call, change, may } from "../api.js";
import { count, formatMoment, number, spaced } from "../format.js";
import { Action, Empty, Fields, Heading, parseFilters, Problem, Section, submitting, Tabs } from "../parts/basics.js";
import { fetchMemories, memoryHref, MemoryList } from "../parts/memories.js";
import { html, useState } from "../ui.js";

const SHOWN = 10;
const TARGETS = {
  "": { label: "Memory id", operation: "erase", parameters: ({ text }) => ({ id: text }) },
  filter: {
    label: "Filter",
    hint: '{"speaker": "Aiko"}',
    operation: "erase",
    parameters: ({ text }) => ({ filters: parseFilters(text) }),
  },
  entity: {
    label: "Entity name or id",
    operation: "erase_entity",
    parameters: ({ text, mentions }) => ({ entity: text, mentions: Boolean(mentions) }),
  },
};

export const ErasePage = ({ asked }) => html`
  <${Heading} title="Erase" about="Removes the text with its versions, its vectors and all that was derived from it.">
    <${Tabs} label="What to erase" page="erase" asked=${{ kind: asked.kind }} name="kind" choices=${[
      ["", "A memory"],
      ["filter", "A filter’s matches"],
      ["entity", "An entity"],
    ]} />
  <//>
  ${
    may("write")
      ? html`
        <${Erasure}
          key="${asked.kind} ${asked.target}"
          target=${TARGETS[asked.kind] ?? TARGETS[""]}
          given=${asked.target}
        />`
      : html`<${Empty} title="This token can only read">Erasing needs write access.<//>`
  }`;

function Erasure({ target, given }) {
  const [{ preview, receipt, error }, setStep] = useState({});
  const look = async (fields) => {
    try {
      const parameters = target.parameters(fields);
      const dryRun = await call(target.operation, { ...parameters, dry_run: true });
      setStep({ preview: { parameters, receipt: dryRun, memories: await fetchMemories(dryRun.ids.slice(0, SHOWN)) } });
    } catch (error) {
      setStep({ error });
    }
  };
  const erase = async () => setStep({ receipt: await change(target.operation, preview.parameters) });
  return html`
    <form class="row" onSubmit=${submitting(look)} onInput=${() => setStep({})}>
      <label class="grow">
        ${target.label}
        <input class="code" name="text" defaultValue=${given} placeholder=${target.hint} required autocomplete="off" />
      </label>
      ${target === TARGETS.entity &&
        html`<label><input type="checkbox" name="mentions" defaultChecked /> With the memories that name it</label>`}
      <button class="primary">Preview</button>
    </form>
    ${error && html`<${Problem} error=${error} />`}
    ${preview && html`<${Preview} ...${preview} erase=${erase} />`}
    ${receipt && html`<${Receipt} receipt=${receipt} />`}
    ${!(error || preview || receipt) &&
      html`<${Empty} title="Nothing goes until you confirm">The preview lists all that an erasure would reach.<//>`}`;
}

function Preview({ receipt, memories, erase }) {
  if (!Object.values(receipt.erased).some(Boolean))
    return html`<${Empty} title="Nothing matches">There is nothing to erase.<//>`;
  return html`
    <${Section} title="This would go">
      <${Tally} receipt=${receipt} />
      <${MemoryList} memories=${memories.filter(Boolean)} />
      ${receipt.ids.length > SHOWN &&
        html`<p class="muted">And ${count(receipt.ids.length - SHOWN, "more memory", "more memories")}.</p>`}
      <div class="row">
        <${Action} tone="danger" run=${erase}>Erase for good<//><span class="muted">This cannot be undone.</span>
      </div>
    <//>`;
}

const Tally = ({ receipt }) => html`
  <dl class="figures">
    ${Object.entries(receipt.erased).map(([kind, amount]) =>
      html`<div><dt>${spaced(kind)}</dt><dd>${number(amount)}</dd></div>`)}
  </dl>`;

function Receipt({ receipt }) {
  const file = `data:application/json,${encodeURIComponent(JSON.stringify(receipt, null, 2))}`;
  const lines = (items) => items.length > 0 && items.map((item) => html`<div>${item}</div>`);
  return html`
    <section class="card receipt" role="status">
      <h2>Erasure receipt</h2>
      <${Tally} receipt=${receipt} />
      <${Fields} pairs=${[
        ["Outcome", receipt.outcome],
        ["When", formatMoment(receipt.at)],
        ["Memories", lines(receipt.ids.slice(0, SHOWN).map((id) => html`<code>${id}</code>`))],
        ["Back from the archive", lines(receipt.restored.map((id) => html`<a href=${memoryHref(id)}>${id}</a>`))],
        ["Not reached", lines(receipt.unreached) || "Nothing that the store knows of."],
        ["Beyond the store", receipt.beyond],
      ]} />
      <p><a class="button" href=${file} download="erasure-receipt.json">Download the receipt</a></p>
    </section>`;
}
