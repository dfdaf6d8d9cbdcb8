// The page's content, and how it writes numbers, times and names.

const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);
const { shares, days, halfHours, runs, trace } = content;

const HALF_HOUR = 1800;
const DAY = 86400;
const [ALWAYS_ON, LARGE, REST] = [3, 2, 1].map((fromEnd) => shares.length - fromEnd);
const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#b8a900", "#7b5fd0"];
const UNNAMED_COLOURS = ["#5b6b82", "#d55e00", "#b4b8be"];
const colours = shares.map((_, n) => UNNAMED_COLOURS[n - ALWAYS_ON] ?? PALETTE[n] ?? `hsl(${(n * 137) % 360} 55% 50%)`);
/** The shares that were found, from the bottom of a chart to its top. */
const stacked = [ALWAYS_ON, ...[...shares.keys()].filter((n) => n !== ALWAYS_ON && shares[n].found)];

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const largest = (items, size) => items.reduce((best, item) => (size(item) > size(best) ? item : best));
const formats = [0, 1, 2].map(
  (digits) => new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }),
);
const fixed = (number, digits = 2) => formats[digits].format(number);

// Times are those of the meter's clock, wherever the page is opened.
const offsetAt = (time) => (trace.offsets.findLast(([from]) => from <= time) ?? trace.offsets[0])[1];
const fromClock = (clock) => clock - offsetAt(clock - offsetAt(clock));
const written = (time) => new Date((time + offsetAt(time)) * 1000).toISOString().slice(0, 16).replace("T", " ");
const timeOfDay = (halfHour) => new Date(halfHour * HALF_HOUR * 1000).toISOString().slice(11, 16);

/** Children that are text stay text, so a name in a user's file can never be markup. */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

const button = (text, onclick) => Object.assign(element("button", text), { onclick });

function labelled(n, ...more) {
  const swatch = Object.assign(element("span"), { className: "swatch" });
  swatch.style.background = colours[n];
  return element("span", swatch, shares[n].name, ...more);
}
