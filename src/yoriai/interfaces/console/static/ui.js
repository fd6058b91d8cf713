// Pages are built only with this `html` tag, which puts every value into the page as text.

import htm from "./vendor/htm.js";
import { h } from "./vendor/preact.js";

export const html = htm.bind(h);
export { render } from "./vendor/preact.js";
export { useErrorBoundary, useLayoutEffect, useMemo, useRef, useState } from "./vendor/preact-hooks.js";
