#!/usr/bin/env bash
# Refreshes static/vendor from npm. The console has no build step, so run this only to change a version.
set -euo pipefail

packages=(preact@11.3.0 htm@3.1.1 uplot@1.6.32 d3-force@3.0.1 d3-quadtree@3.0.2 d3-dispatch@3.0.2 d3-timer@3.0.2)
vendor="$(cd "$(dirname "$0")" && pwd)/static/vendor"
work="$(mktemp -d)"
trap 'rm -r "$work"' EXIT
npm install --silent --ignore-scripts --prefix "$work" "${packages[@]}"
cd "$work/node_modules"

# Browsers resolve a bare import only through an inline import map, which the content security policy forbids.
copy() { sed -E 's|from"([a-z0-9-]+)"|from"./\1.js"|g; /sourceMappingURL/d' "$1" >"$vendor/$2"; }

copy preact/dist/preact.mjs preact.js
copy preact/hooks/dist/hooks.mjs preact-hooks.js
copy htm/dist/htm.mjs htm.js
for name in d3-force d3-quadtree d3-dispatch d3-timer; do copy "$name/dist/$name.min.mjs" "$name.js"; done
copy uplot/dist/uPlot.min.css uplot.css
copy uplot/dist/uPlot.iife.min.js uplot.js
echo 'export default uPlot;' >>"$vendor/uplot.js"

{
    echo "The files in this folder are other people's work. Only their imports and exports were changed."
    for package in "${packages[@]}"; do
        printf '\n==== %s ====\n\n' "$package"
        cat "${package%@*}/LICENSE"
    done
} >"$vendor/LICENSES.txt"
