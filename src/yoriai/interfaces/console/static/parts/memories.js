// A memory in a list.

import { call, orNull } from "../api.js";
import { clip, writtenDay } from "../format.js";
import { href } from "../router.js";
import { html } from "../ui.js";
import { Tag } from "./basics.js";

const PREVIEW = 420;

export const memoryHref = (id) => href("memory", { id });

/** These memories in order, with null for any that is gone. */
export const fetchMemories = (ids) => Promise.all(ids.map((id) => orNull(call("get", { id }))));

export function MemoryCard({ memory, words = [], aside, children }) {
  if (!memory) {
    return html`<li class="card muted">This memory has expired, was erased, or is private to another agent.</li>`;
  }
  const label = memory.speaker ?? memory.title;
  const lead = label && html`<b>${clip(label, 80)}: </b>`;
  // Only its author can open a pending memory, so whoever reviews it reads all of it here.
  return html`
    <li class="card memory" data-item>
      <div>
        ${
          memory.status === "pending"
            ? html`<p class="said excerpt" dir="auto">${lead}${memory.content}</p>`
            : html`
              <a class="said" dir="auto" href=${memoryHref(memory.id)}>
                ${lead}${marked(memory.passage || clip(memory.content, PREVIEW), words)}
              </a>`
        }
        <${Provenance} memory=${memory} />
        ${children}
      </div>
      ${aside && html`<div class="aside">${aside}</div>`}
    </li>`;
}

export const MemoryList = ({ memories }) => html`
  <ul class="stack">${memories.map((memory) => html`<${MemoryCard} key=${memory?.id} memory=${memory} />`)}</ul>`;

export const Provenance = ({ memory }) => html`
  <p class="provenance">
    <span>${writtenDay(memory.time ?? memory.created_at)}</span>
    ${memory.agent && html`<span>by ${memory.agent}</span>`}
    ${memory.session && html`<span>in ${clip(memory.session, 40)}</span>`}
    ${memory.version > 1 && html`<span>version ${memory.version}</span>`}
    ${memory.past && html`<${Tag} tone="amber">past<//>`}
    ${memory.kind !== "memory" && html`<${Tag} tone="accent">${memory.kind}<//>`}
    ${memory.status === "pending" && html`<${Tag} tone="amber">pending<//>`}
    ${memory.tier !== "long_term" && html`<${Tag}>${memory.tier.replace("_", "-")}<//>`}
    ${memory.private && html`<${Tag}>private<//>`}
  </p>`;

const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{sc=Thai}ー]/u;

/** Marks the question's words. The server matched stems, so a long word may end otherwise here. */
function marked(text, words) {
  const patterns = words.map((word) => {
    const escape = (part) => part.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    if (UNSPACED.test(word)) return escape(word);
    const stem = word.match(/^(\p{L}{3,}?)(?:ing|ed|es|s|e|y)?$/u)?.[1];
    return `(?<![\\p{sc=Latin}\\d])${stem ? `${stem}\\p{sc=Latin}{0,4}` : escape(word)}(?![\\p{sc=Latin}\\d])`;
  });
  if (!patterns.length) return text;
  const parts = text.split(new RegExp(`((?:${patterns.join("|")})+)`, "iu"));
  return parts.map((part, index) => (index % 2 ? html`<mark>${part}</mark>` : part));
}

/** `text`, with the words that `other` lacks wrapped in `tag`. */
export function Difference({ text, other, tag }) {
  const words = (whole) =>
    Array.from(new Intl.Segmenter("en", { granularity: "word" }).segment(whole), (part) => part.segment);
  const shared = new Set(words(other));
  const parts = words(text);
  const isNew = (index) => Boolean(parts[index]?.trim()) && !shared.has(parts[index]);
  const differs = (index) => isNew(index) || (!parts[index].trim() && isNew(index - 1) && isNew(index + 1));
  return parts.map((part, index) => (differs(index) ? html`<${tag}>${part}<//>` : part));
}
