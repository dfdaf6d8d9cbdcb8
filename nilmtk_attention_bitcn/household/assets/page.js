const byId = (id) => document.getElementById(id);
const content = JSON.parse(byId("content").textContent);
const { names, days, daily, runs, trace } = content;

const PALETTE = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#b8a900"];
const colours = names.map((_, n) =>
  n === names.length - 1 ? "#a9adb3" : (PALETTE[n] ?? `hsl(${(n * 137) % 360} 55% 50%)`),
);
const MARGIN = { left: 64, top: 10, bottom: 24 };
const RUNS_A_PAGE = 20;
const DAY = 86400;

const sum = (numbers) => numbers.reduce((a, b) => a + b, 0);
const formats = [0, 1, 2].map(
  (digits) => new Intl.NumberFormat("en", { minimumFractionDigits: digits, maximumFractionDigits: digits }),
);
const fixed = (number, digits = 2) => formats[digits].format(number);
const costs = (kwh) => (byId("price").value ? [fixed(kwh * byId("price").valueAsNumber)] : []);
const costHeading = () => (byId("price").value ? ["cost"] : []);

// Times are those of the meter's clock, wherever the page is opened.
const offsetAt = (time) => (trace.offsets.findLast(([from]) => from <= time) ?? trace.offsets[0])[1];
const fromClock = (clock) => clock - offsetAt(clock - offsetAt(clock));
const written = (time) => new Date((time + offsetAt(time)) * 1000).toISOString().slice(0, 16).replace("T", " ");

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function labelled(n) {
  const swatch = Object.assign(element("span"), { className: "swatch" });
  swatch.style.background = colours[n];
  return element("span", swatch, names[n]);
}

function fill(id, header, rows) {
  const row = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  byId(id).replaceChildren(row("th", header), ...rows.map((cells) => row("td", cells)));
}

function showTables() {
  const totals = names.map((_, n) => sum(daily.map((day) => day[n])));
  const figures = (kwh) => [fixed(kwh), `${fixed((100 * kwh) / sum(totals), 0)}%`, ...costs(kwh)];
  fill("totals", ["appliance", "kWh", "share", ...costHeading()], [
    ...totals.map((kwh, n) => [labelled(n), ...figures(kwh)]),
    ["whole house", ...figures(sum(totals))],
  ]);
  fill("daily", ["day", ...names, "whole house", ...costHeading()],
    daily.map((kwh, n) => [days[n], ...[...kwh, sum(kwh)].map((each) => fixed(each)), ...costs(sum(kwh))]));
  showRuns();
}

let runPage = 0;

function showRuns() {
  const wanted = byId("run-filter").selectedIndex - 1;
  const listed = [...runs.start.keys()].filter((n) => wanted < 0 || runs.appliance[n] === wanted);
  const first = runPage * RUNS_A_PAGE;
  const shown = listed.slice(first, first + RUNS_A_PAGE);
  fill("runs", ["appliance", "start", "minutes", "kWh", ...costHeading()], shown.map((n) => {
    const seconds = runs.end[n] - runs.start[n];
    const start = element("button", written(runs.start[n]));
    start.onclick = () => jumpTo(runs.start[n] - seconds / 2 - 600, runs.end[n] + seconds / 2 + 600);
    return [labelled(runs.appliance[n]), start, fixed(seconds / 60, 1), fixed(runs.kwh[n]), ...costs(runs.kwh[n])];
  }));
  byId("run-count").textContent = shown.length
    ? `${first + 1} to ${first + shown.length} of ${fixed(listed.length, 0)}` : "none";
  byId("previous-runs").disabled = !first;
  byId("next-runs").disabled = first + shown.length >= listed.length;
}

/** Stacked bars between `from` and `to`, which are shares of the width, with labelled ticks. */
function drawBars(canvas, bars, ticks, unit) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const width = canvas.clientWidth - MARGIN.left;
  const floor = canvas.clientHeight - MARGIN.bottom;
  const highest = Math.max(1e-3, ...bars.map((bar) => sum(bar.values.filter((each) => each > 0))));
  const decade = 10 ** Math.floor(Math.log10(highest / 5));
  const step = [1, 2, 5, 10].map((each) => each * decade).find((each) => highest / each <= 5);
  const scale = (floor - MARGIN.top) / (Math.ceil(highest / step) * step);
  const ink = getComputedStyle(canvas).color;
  Object.assign(pen, { font: "12px system-ui", textAlign: "right", textBaseline: "middle" });
  for (let level = 0; level < highest + step; level += step) {
    pen.fillStyle = "#8884";
    pen.fillRect(MARGIN.left, floor - level * scale, width, 1);
    pen.fillStyle = ink;
    pen.fillText(`${+level.toPrecision(3)} ${unit}`, MARGIN.left - 6, floor - level * scale);
  }
  pen.textAlign = "center";
  for (const [place, text] of ticks) {
    if (place * width < width - pen.measureText(text).width / 2) pen.fillText(text, MARGIN.left + place * width, floor + 14);
  }
  for (const { from, to, values } of bars) {
    const [left, right] = [from, to].map((share) => Math.round(MARGIN.left + share * width));
    let top = floor;
    values.forEach((value, n) => {
      if (value <= 0) return;
      top -= value * scale;
      pen.fillStyle = colours[n];
      pen.fillRect(left, top, Math.max(right - left, 1), value * scale);
    });
  }
  return pen;
}

const shareAt = (event) =>
  Math.max(0, (event.offsetX - MARGIN.left) / (event.target.clientWidth - MARGIN.left));
const tickCount = (canvas) => Math.max(2, Math.floor(canvas.clientWidth / 130));
const inWords = (values, unit, digits) =>
  names.map((name, n) => `${name} ${fixed(values[n], digits)} ${unit}`).join(", ");

const midnights = days.map((day) => Date.parse(day) / 1000);
const dayPlaces = midnights.map((midnight) => (midnight - midnights[0]) / DAY);
const dayCount = dayPlaces.at(-1) + 1;
const dayAt = (event) => dayPlaces.indexOf(Math.floor(shareAt(event) * dayCount));

function drawDays() {
  const gap = dayCount < 100 ? 0.1 : 0;
  const bars = dayPlaces.map((place, n) => (
    { from: (place + gap) / dayCount, to: (place + 1 - gap) / dayCount, values: daily[n] }));
  const every = Math.ceil(dayCount / tickCount(byId("days")));
  const ticks = dayPlaces.flatMap((place, n) => (place % every ? [] : [[(place + 0.5) / dayCount, days[n]]]));
  drawBars(byId("days"), bars, ticks, "kWh");
}

async function unpackTrace() {
  const text = atob(trace.packed);
  const bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const numbers = new Int32Array(await new Response(inflated).arrayBuffer());
  const count = numbers.length / (names.length + 1);
  const [steps, ...watts] = [0, ...names].map((_, n) => numbers.subarray(n * count, (n + 1) * count));
  let time = trace.start;
  return { times: Float64Array.from(steps, (each) => (time += each * trace.step)), watts };
}

const { times, watts } = await unpackTrace();
const whole = [times[0], times.at(-1) + trace.step];
let view = whole;
let traceBars = [];

/** The mean of the points in each pixel. Where no point is, a gap shows. */
function meansInView(pixels) {
  const span = view[1] - view[0];
  const width = Math.ceil(span / pixels / trace.step) * trace.step;
  const bars = [];
  for (let first = times.findIndex((time) => time + trace.step > view[0]); times[first] < view[1]; ) {
    const from = trace.start + Math.floor((times[first] - trace.start) / width + 1e-6) * width;
    let last = first + 1;
    while (times[last] < from + width - trace.step / 2) last++;
    const [mains, ...parts] = watts.map((column) => sum(column.subarray(first, last)) / (last - first));
    const values = [...parts, mains - sum(parts)];
    bars.push({ from: Math.max(0, (from - view[0]) / span), to: (from + width - view[0]) / span, values, time: from });
    first = last;
  }
  return bars;
}

function show(from, to) {
  const span = Math.min(Math.max(to - from, 20 * trace.step), whole[1] - whole[0]);
  const start = Math.min(Math.max((from + to - span) / 2, whole[0]), whole[1] - span);
  view = [start, start + span];
  traceBars = meansInView(byId("trace").clientWidth - MARGIN.left);
  byId("range").textContent = `${written(view[0])} to ${written(view[1])}`;
  drawTrace();
}

function drawTrace() {
  const span = view[1] - view[0];
  const rough = span / tickCount(byId("trace"));
  const every = [60, 300, 900, 1800, 3600, 10800, 21600, 43200].find((each) => each >= rough)
    ?? Math.ceil(rough / DAY) * DAY;
  const ticks = [];
  for (let clock = Math.ceil((view[0] + offsetAt(view[0])) / every) * every; fromClock(clock) < view[1]; clock += every) {
    const [day, time] = written(fromClock(clock)).split(" ");
    ticks.push([(fromClock(clock) - view[0]) / span, time === "00:00" ? day : time]);
  }
  return drawBars(byId("trace"), traceBars, ticks, "W");
}

function jumpTo(from, to) {
  show(from, to);
  byId("trace").scrollIntoView({ block: "center" });
}

/** Shares of the present view. */
const showPart = (from, to) => show(...[from, to].map((share) => view[0] + share * (view[1] - view[0])));

let dragStart = null;
Object.assign(byId("trace"), {
  onpointerdown(event) {
    dragStart = shareAt(event);
    this.setPointerCapture(event.pointerId);
  },
  onpointermove(event) {
    const share = shareAt(event);
    const bar = traceBars.find(({ from, to }) => from <= share && share < to);
    byId("trace-reading").textContent = bar ? `${written(bar.time)}: ${inWords(bar.values, "W", 0)}` : "No readings.";
    if (dragStart === null) return;
    const width = this.clientWidth - MARGIN.left;
    const pen = Object.assign(drawTrace(), { fillStyle: "#8884" });
    pen.fillRect(MARGIN.left + dragStart * width, 0, (share - dragStart) * width, this.clientHeight);
  },
  onpointerup(event) {
    const [from, to] = [dragStart ?? shareAt(event), shareAt(event)].sort((a, b) => a - b);
    dragStart = null;
    if (to - from > 0.005) showPart(from, to);
    else drawTrace();
  },
  onpointercancel: () => (dragStart = null),
  ondblclick: () => show(...whole),
});
Object.assign(byId("days"), {
  onpointermove(event) {
    const n = dayAt(event);
    byId("day-reading").textContent = n < 0 ? "No readings." : `${days[n]}: ${inWords(daily[n], "kWh", 2)}`;
  },
  onclick(event) {
    const n = dayAt(event);
    if (n >= 0) jumpTo(fromClock(midnights[n]), fromClock(midnights[n] + DAY));
  },
});

const turnTo = (page) => ((runPage = page), showRuns());
byId("zoom-in").onclick = () => showPart(0.25, 0.75);
byId("zoom-out").onclick = () => showPart(-0.5, 1.5);
byId("earlier").onclick = () => showPart(-0.5, 0.5);
byId("later").onclick = () => showPart(0.5, 1.5);
byId("whole").onclick = () => show(...whole);
byId("previous-runs").onclick = () => turnTo(runPage - 1);
byId("next-runs").onclick = () => turnTo(runPage + 1);
byId("run-filter").onchange = () => turnTo(0);
byId("price").oninput = showTables;
window.onresize = () => (drawDays(), show(...view));

byId("price").value = content.price ?? "";
byId("run-filter").append(...["all appliances", ...names.slice(0, -1)].map((name) => element("option", name)));
byId("legend").append(...names.map((_, n) => labelled(n)));
fill("facts", [], content.facts);
if (content.errors.length) {
  byId("accuracy").hidden = false;
  byId("error-note").textContent = content.errorNote;
  fill("errors", content.errors[0], content.errors.slice(1));
}
showTables();
drawDays();
show(...whole);
