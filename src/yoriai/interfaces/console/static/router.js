// The page and its state live in the fragment, as #/page?name=value, which is never sent to a server.

import { useEvent } from "./api.js";
import { useState } from "./ui.js";

export function href(page, parameters = {}) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value)).toString();
  return `#/${page}${query && "?"}${query}`;
}

export function go(page, parameters) {
  location.hash = href(page, parameters);
}

export function useRoute() {
  const [hash, setHash] = useState(location.hash);
  useEvent(window, "hashchange", () => setHash(location.hash));
  const [, page, query] = hash.match(/^#\/([^?]*)\??(.*)/) ?? [];
  return { page: page || "search", parameters: Object.fromEntries(new URLSearchParams(query)) };
}
