const DAY = { day: "numeric", month: "short", year: "numeric" };
const day = new Intl.DateTimeFormat("en-GB", DAY);
const moment = new Intl.DateTimeFormat("en-GB", { ...DAY, hour: "2-digit", minute: "2-digit" });
const relative = new Intl.RelativeTimeFormat("en", { numeric: "auto" });
const UNITS = [
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
];

export const formatDay = (time) => day.format(new Date(time));
export const formatMoment = (time) => moment.format(new Date(time));

/** The day as it was written, wherever the reader is: "2024-03-01T00:30+09:00" is 1 March. */
export const writtenDay = (time) => formatDay(`${time.slice(0, 10)}T00:00`);

export function ago(time) {
  const seconds = (Date.now() - new Date(time)) / 1_000;
  if (seconds < -60 || seconds >= 7 * 86_400) return formatDay(time);
  const [unit, length] = UNITS.find(([, length]) => seconds >= length) ?? [];
  return unit ? relative.format(-Math.floor(seconds / length), unit) : "just now";
}

const orDash = (format) => (value) => (value === null || value === undefined ? "–" : format(value));

export const number = orDash((value) => value.toLocaleString("en", { maximumFractionDigits: 2 }));
export const percent = orDash((share) => `${Math.round(100 * share)}%`);
export const milliseconds = orDash((value) => `${value.toLocaleString("en", { maximumSignificantDigits: 3 })} ms`);
export const count = (amount, one, many = `${one}s`) => `${number(amount)} ${amount === 1 ? one : many}`;
export const plain = (value) => (typeof value === "string" ? value : JSON.stringify(value));
export const spaced = (name) => name.replaceAll("_", " ");

export function clip(text, length) {
  const characters = [...text.slice(0, 2 * length + 1)];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : text;
}
