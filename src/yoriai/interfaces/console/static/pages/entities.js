import { useCall } from "../api.js";
import { clip } from "../format.js";
import { Ago, Empty, Heading, Loaded } from "../parts/basics.js";
import { href } from "../router.js";
import { html, useState } from "../ui.js";

const LISTED = 100;

export const NoEntities = () => html`
  <${Empty} title="No entities yet">A fact creates them. Try <code>yoriai facts set Aiko lives_in Osaka</code><//>`;

export function EntitiesPage() {
  const [typed, setTyped] = useState("");
  const prefix = typed.trim() || undefined;
  const none = prefix
    ? html`<${Empty} title="No such entity">No name or alias starts that way.<//>`
    : html`<${NoEntities} />`;
  return html`
    <${Heading} title="Entities" about="The people, places and things that the store has facts about.">
      <input
        type="search"
        aria-label="Name"
        placeholder="Find by name"
        onInput=${(event) => setTyped(event.target.value)}
      />
    <//>
    <${Loaded} state=${useCall("entities.list", { prefix, limit: LISTED })}>
      ${(entities) => (entities.length ? html`<${Table} entities=${entities} />` : none)}
    <//>`;
}

const Table = ({ entities }) => html`
  <div class="card table">
    <table>
      <thead><tr><th>Name</th><th>Type</th><th>Also known as</th><th>Updated</th></tr></thead>
      <tbody>
        ${entities.map(
          (entity) => html`
            <tr key=${entity.id} data-item>
              <td><a class="said" href=${href("entity", { id: entity.id })}>${clip(entity.name, 60)}</a></td>
              <td class="muted">${clip(entity.type ?? "", 30)}</td>
              <td class="muted wide">${clip(entity.aliases.join(", "), 120)}</td>
              <td class="muted"><${Ago} time=${entity.last_updated} /></td>
            </tr>`,
        )}
      </tbody>
    </table>
  </div>
  ${entities.length === LISTED &&
    html`<p class="muted">These are the first ${LISTED}. Type a name to find others.</p>`}`;
