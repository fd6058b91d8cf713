// A chart over time, on uPlot.

import { events, useEvent } from "../api.js";
import { formatDay, formatMoment } from "../format.js";
import { html, useLayoutEffect, useRef, useState } from "../ui.js";
import uPlot from "../vendor/uplot.js";

const HEIGHT = 170;
const DARK = matchMedia("(prefers-color-scheme: dark)");
const dayTick = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
const hourTick = new Intl.DateTimeFormat("en-GB", { hour: "2-digit", minute: "2-digit" });

/** `series` are {label, colour, values}, with a value for each of `times`. `seconds` is the step between times. */
export function Chart({ title, times, seconds, series, format, top, bars }) {
  const holder = useRef(null);
  const [pointed, setPointed] = useState(null);
  const [theme, setTheme] = useState(0);
  useEvent(events, "themed", () => setTheme(theme + 1));
  useEvent(DARK, "change", () => setTheme(theme + 1));
  const data = [times.map((time) => Date.parse(time) / 1_000), ...series.map(({ values }) => values)];
  const hourly = seconds < 86_400;

  useLayoutEffect(() => {
    const element = holder.current;
    // A canvas cannot read CSS variables, so the browser resolves each one on the element first.
    const colour = (name) => {
      element.style.color = `var(--${name})`;
      return getComputedStyle(element).color;
    };
    const axis = {
      stroke: colour("muted"),
      font: `11px ${getComputedStyle(element).fontFamily}`,
      ticks: { show: false },
    };
    const chart = new uPlot(
      {
        width: element.clientWidth,
        height: HEIGHT,
        legend: { show: false },
        cursor: { y: false, drag: { x: false } },
        scales: {
          x: { range: () => [data[0][0] - seconds / 2, data[0].at(-1) + seconds / 2] },
          y: { range: (_, __, highest) => [0, top ?? (1.1 * highest || 1)] },
        },
        axes: [
          {
            ...axis,
            size: 26,
            space: 70,
            grid: { show: false },
            incrs: [1, 2, 3, 6, 7, 12, 14, 24, 28, 56, 112, 364].map((steps) => steps * seconds),
            values: (_, ticks) => ticks.map((tick) => (hourly ? hourTick : dayTick).format(1_000 * tick)),
          },
          { ...axis, size: 58, grid: { stroke: colour("line"), width: 1 }, values: (_, ticks) => ticks.map(format) },
        ],
        series: [
          {},
          ...series.map((each) => ({
            stroke: colour(each.colour),
            fill: bars ? colour(each.colour) : undefined,
            width: bars ? 0 : 2,
            paths: bars ? uPlot.paths.bars({ size: [0.65, 28], radius: 0.15 }) : undefined,
            points: { show: !bars && times.length <= 40, size: 5, fill: colour(each.colour) },
          })),
        ],
        hooks: { setCursor: [({ cursor }) => setPointed(cursor.idx)] },
      },
      data,
      element,
    );
    const resizing = new ResizeObserver(() => chart.setSize({ width: element.clientWidth, height: HEIGHT }));
    resizing.observe(element);
    return () => {
      resizing.disconnect();
      chart.destroy();
    };
  }, [JSON.stringify(data), theme]);

  const index = Math.min(pointed ?? Infinity, times.length - 1);
  const move = ({ key }) => {
    const step = { ArrowLeft: -1, ArrowRight: 1 }[key];
    if (step) setPointed(Math.max(0, index + step));
  };
  return html`
    <figure class="card chart" tabindex="0" data-item onKeyDown=${move}>
      <figcaption>
        <h3>${title}</h3>
        <ul class="legend" aria-live="polite">
          <li>${(hourly ? formatMoment : formatDay)(times[index])}</li>
          ${series.map(
            ({ label, colour, values }) =>
              html`<li><i style=${{ background: `var(--${colour})` }} />${label} <b>${format(values[index])}</b></li>`,
          )}
        </ul>
      </figcaption>
      <div ref=${holder} />
    </figure>`;
}
