// Small pieces that every page uses.

import { may } from "../api.js";
import { ago, formatMoment, percent } from "../format.js";
import { href } from "../router.js";
import { html, useState } from "../ui.js";

export const Heading = ({ title, about, children }) => html`
  <header class="heading">
    <div><h1 dir="auto">${title}</h1>${about && html`<p class="muted">${about}</p>`}</div>
    <div class="row">${children}</div>
  </header>`;

export const Section = ({ title, about, children }) => html`
  <section><h2>${title}${about && html` <small>${about}</small>`}</h2>${children}</section>`;

export const Empty = ({ title, children }) =>
  html`<div class="empty"><strong>${title}</strong><p>${children}</p></div>`;

export const Problem = ({ error, retry }) => html`
  <p class="note problem" role="alert">
    <span>${error.message}</span>${retry && html`<button onClick=${retry}>Try again</button>`}
  </p>`;

/** Calls its child with the data. What was shown before stays, dimmed, while it loads again. */
export function Loaded({ state, children }) {
  if (state.error) return html`<${Problem} error=${state.error} retry=${state.retry} />`;
  if (state.data === undefined) return html`<p class="loading" aria-busy="true">Loading…</p>`;
  return html`<div class="loaded" aria-busy=${Boolean(state.loading)}>${children(state.data)}</div>`;
}

export const Tag = ({ tone = "", children }) => html`<span class="tag ${tone}">${children}</span>`;

/** Keeps a sensitive value off the screen until it is asked for. */
export const Concealed = ({ when, children }) =>
  when ? html`<details><summary>Sensitive</summary>${children}</details>` : children;

export const Ago = ({ time }) => html`<time datetime=${time} title=${formatMoment(time)}>${ago(time)}</time>`;

export const Meter = ({ share }) =>
  html`<span class="meter"><i style=${{ width: percent(Math.max(share, 0)) }} /></span>`;

/** Pairs of a name and a value. Those with no value are left out. */
export function Fields({ pairs }) {
  const given = pairs.filter(([, value]) => ![null, undefined, false, ""].includes(value));
  return html`
    <dl class="fields">${given.map(([name, value]) => html`<dt>${name}</dt><dd dir="auto">${value}</dd>`)}</dl>`;
}

/** Links that each set one parameter of the page. The empty value is the default. */
export const Tabs = ({ label, page, asked, name, choices }) => html`
  <div class="tabs" role="group" aria-label=${label}>
    ${choices.map(
      ([value, text]) => html`
        <a href=${href(page, { ...asked, [name]: value })} aria-current=${(asked[name] ?? "") === value}>${text}</a>`,
    )}
  </div>`;

/** A button for a write. It waits for `run`, shows its error, and is off for a token that may not. */
export function Action({ run, role = "write", tone, children }) {
  const [{ busy, error }, setState] = useState({});
  const click = async () => {
    if (busy) return;
    setState({ busy: true });
    try {
      await run();
      setState({});
    } catch (error) {
      setState({ error });
    }
  };
  return html`
    <button
      type="button"
      class=${tone}
      aria-busy=${Boolean(busy)}
      disabled=${!may(role)}
      title=${may(role) ? undefined : `This needs ${role} access`}
      onClick=${click}
    >
      ${children}
    </button>
    ${error && html`<${Problem} error=${error} />`}`;
}

/** A submit handler that is given the form's fields. */
export const submitting = (handle) => (event) => {
  event.preventDefault();
  handle(Object.fromEntries(new FormData(event.currentTarget)));
};

export function parseFilters(text) {
  try {
    return text?.trim() ? JSON.parse(text) : undefined;
  } catch (error) {
    throw new Error(`A filter is JSON, such as {"agent": "planner"}. ${error.message}`);
  }
}
