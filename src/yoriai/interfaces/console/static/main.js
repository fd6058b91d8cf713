// The frame around every page: signing in, navigation and the theme.

import { events, hasToken, signIn, signOut, useEvent, useLoad, whoami } from "./api.js";
import { onKey, SHORTCUTS } from "./keyboard.js";
import { EntitiesPage } from "./pages/entities.js";
import { EntityPage } from "./pages/entity.js";
import { ErasePage } from "./pages/erase.js";
import { GraphPage } from "./pages/graph.js";
import { MemoryPage } from "./pages/memory.js";
import { QueriesPage } from "./pages/queries.js";
import { QueryPage } from "./pages/query.js";
import { ReviewPage } from "./pages/review.js";
import { SearchPage } from "./pages/search.js";
import { SignInPage } from "./pages/sign-in.js";
import { TrendsPage } from "./pages/trends.js";
import { Empty, Loaded, Problem } from "./parts/basics.js";
import { href, useRoute } from "./router.js";
import { html, render, useErrorBoundary, useLayoutEffect, useRef, useState } from "./ui.js";

const SECTIONS = [
  { label: "Search", pages: { search: SearchPage, memory: MemoryPage } },
  { label: "Entities", pages: { entities: EntitiesPage, entity: EntityPage } },
  { label: "Graph", pages: { graph: GraphPage } },
  { label: "Queries", pages: { queries: QueriesPage, query: QueryPage } },
  { label: "Trends", pages: { trends: TrendsPage } },
  { label: "Review", pages: { review: ReviewPage } },
  { label: "Erase", pages: { erase: ErasePage } },
];
const THEMES = ["auto", "light", "dark"];

function App() {
  const [session, setSession] = useState({ number: 0, active: hasToken() });
  useEvent(events, "signedin", () => setSession({ number: session.number + 1, active: true }));
  useEvent(events, "signedout", (event) => setSession({ number: session.number, reason: event.detail }));
  return session.active
    ? html`<${SignedIn} key=${session.number} />`
    : html`<${SignInPage} reason=${session.reason} />`;
}

function SignedIn() {
  return html`<${Loaded} state=${useLoad(whoami)}>${(identity) => html`<${Frame} identity=${identity} />`}<//>`;
}

function Frame({ identity }) {
  const { page, parameters } = useRoute();
  const section = SECTIONS.find(({ pages }) => Object.hasOwn(pages, page));
  const main = useRef(null);
  useEvent(document, "keydown", onKey);
  useLayoutEffect(() => {
    document.title = `${section?.label ?? "Not found"} · yoriai`;
    scrollTo(0, 0);
    main.current.focus({ preventScroll: true });
  }, [page, parameters.id]);

  return html`
    <div class="frame">
      <aside class="sidebar">
        <a class="brand" href=${href("search")}><img src="mark.svg" alt="" />yoriai <span lang="ja">寄合</span></a>
        <nav aria-label="Pages">
          ${SECTIONS.map(
            (each, index) => html`
              <a
                href=${href(Object.keys(each.pages)[0])}
                aria-current=${each === section ? "page" : undefined}
                aria-keyshortcuts=${index + 1}
              >
                ${each.label}<kbd aria-hidden="true">${index + 1}</kbd>
              </a>`,
          )}
        </nav>
        <footer>
          <p class="tenant" title="Tenant">${identity.tenant}</p>
          <p class="muted">${identity.agent ? `${identity.agent} · ` : ""}${identity.role} access</p>
          <${ThemeButton} />
          <button class="quiet" popovertarget="shortcuts">Shortcuts</button>
          <button class="quiet" onClick=${() => signOut()}>Sign out</button>
        </footer>
      </aside>
      <main ref=${main} tabindex="-1">
        <${Guarded}
          key=${`${page} ${parameters.id}`}
          page=${section?.pages[page] ?? NotFound}
          parameters=${parameters}
        />
      </main>
      <div id="shortcuts" class="card" popover="auto">
        <h2>Shortcuts</h2>
        <dl class="fields">${SHORTCUTS.map(([keys, what]) => html`<dt><kbd>${keys}</kbd></dt><dd>${what}</dd>`)}</dl>
      </div>
    </div>`;
}

function Guarded({ page, parameters }) {
  const [error, retry] = useErrorBoundary(reportError);
  return error ? html`<${Problem} error=${error} retry=${retry} />` : html`<${page} asked=${parameters} />`;
}

const NotFound = () => html`<${Empty} title="There is no such page"><a href=${href("search")}>Go to search</a><//>`;

function ThemeButton() {
  const [theme, setTheme] = useState(document.documentElement.dataset.theme);
  const next = () => {
    const chosen = THEMES[(THEMES.indexOf(theme) + 1) % THEMES.length];
    localStorage.setItem("yoriai.theme", chosen);
    document.documentElement.dataset.theme = chosen;
    events.dispatchEvent(new Event("themed"));
    setTheme(chosen);
  };
  return html`<button class="quiet" onClick=${next}>Theme: ${theme}</button>`;
}

/** A sign-in link carries its token in the fragment, which must not stay in the address bar. */
function takeTokenFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token || location.hash.startsWith("#/")) return;
  history.replaceState(null, "", href("search"));
  signIn(token);
}

document.documentElement.dataset.theme = localStorage.getItem("yoriai.theme") ?? "auto";
addEventListener("hashchange", takeTokenFromLink);
takeTokenFromLink();
render(html`<${App} />`, document.body);
