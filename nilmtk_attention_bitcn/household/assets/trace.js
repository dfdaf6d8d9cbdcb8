// Power over time, with zoom.

async function unpackTrace() {
  const text = atob(trace.packed);
  const bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  const inflated = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  const numbers = new Int32Array(await new Response(inflated).arrayBuffer());
  const count = numbers.length / (shares.length + 2);
  const [steps, lengths, ...watts] = [0, 0, ...shares].map((_, n) => numbers.subarray(n * count, (n + 1) * count));
  let time = trace.start;
  return { times: Float64Array.from(steps, (step) => (time += step)), lengths, watts };
}

const { times, lengths, watts } = await unpackTrace();
const endOf = (point) => times[point] + lengths[point];
const whole = [times[0], endOf(times.length - 1)];
const shortestView = 20 * lengths.reduce((a, b) => Math.min(a, b));
const TRACE_HINT = "Tap the chart or use the arrow keys to read it. Drag across it to zoom in.";
let view = whole;
let chosenRun = null;

const placeIn = (time) => (time - view[0]) / (view[1] - view[0]);

const traceChart = new Chart("trace", {
  unit: "W",
  reading: byId("trace-reading"),
  ticks() {
    const rough = (view[1] - view[0]) / this.tickCount;
    const every = [60, 300, 900, 1800, 3600, 10800, 21600, 43200].find((each) => each >= rough)
      ?? Math.ceil(rough / DAY) * DAY;
    const ticks = [];
    for (let clock = Math.ceil((view[0] + offsetAt(view[0])) / every) * every; fromClock(clock) < view[1]; clock += every) {
      const [day, time] = written(fromClock(clock)).split(" ");
      ticks.push([placeIn(fromClock(clock)), time === "00:00" ? day : time]);
    }
    return ticks;
  },
  open(n) {
    const middle = (this.bars[n].from + this.bars[n].to) / 2;
    showPart(middle - 0.125, middle + 0.125);
  },
});

/** The mean of the points that start in each pixel. Where no point is, a gap shows. */
function meansInView() {
  const pixelOf = (point) => Math.floor(placeIn(times[point]) * traceChart.width);
  const bars = [];
  for (let first = times.findIndex((_, point) => endOf(point) > view[0]); times[first] < view[1]; ) {
    const [start, pixel] = [times[first], pixelOf(first)];
    let last = first + 1;
    while (last < times.length && pixelOf(last) === pixel) last++;
    const values = watts.map((column) => sum(column.subarray(first, last)) / (last - first));
    bars.push({ from: placeIn(start), to: placeIn(endOf(last - 1)), values, title: () => written(start) });
    first = last;
  }
  return bars;
}

function show(from, to) {
  const span = Math.min(Math.max(to - from, shortestView), whole[1] - whole[0]);
  const start = Math.min(Math.max((from + to - span) / 2, whole[0]), whole[1] - span);
  view = [start, start + span];
  byId("range").textContent = `${written(view[0])} to ${written(view[1])}`;
  Object.assign(traceChart, { bars: meansInView(), mark: null, hint: TRACE_HINT });
  if (chosenRun !== null && runs.end[chosenRun] > view[0] && runs.start[chosenRun] < view[1]) {
    const [start, end, label] = [runs.start[chosenRun], runs.end[chosenRun], shares[runs.share[chosenRun]].name];
    traceChart.mark = { from: placeIn(start), to: placeIn(end), label };
    traceChart.hint = `Marked: ${label}, from ${written(start)} to ${written(end)}, ${fixed(runs.kwh[chosenRun])} kWh.`;
  }
  traceChart.pick(-1);
}

/** Fractions of the present view. */
const showPart = (from, to) => show(...[from, to].map((place) => view[0] + place * (view[1] - view[0])));

function jumpTo(from, to) {
  show(from, to);
  byId("trace").focus({ preventScroll: true });
  byId("trace").scrollIntoView({ block: "center" });
}

function openDay(n) {
  chosenRun = null;
  jumpTo(fromClock(midnights[n]), fromClock(midnights[n] + DAY));
}

function openRun(n) {
  const margin = (runs.end[n] - runs.start[n]) / 2 + 600;
  chosenRun = n;
  jumpTo(runs.start[n] - margin, runs.end[n] + margin);
}

let drag = null;
Object.assign(byId("trace"), {
  onpointerdown(event) {
    drag = { start: traceChart.placeOf(event), markBefore: traceChart.mark };
    this.setPointerCapture(event.pointerId);
  },
  onpointermove(event) {
    if (!drag) return;
    const [from, to] = [drag.start, traceChart.placeOf(event)].sort((a, b) => a - b);
    drag.span = (to - from) * traceChart.width > 12 ? { from, to } : null; // Less is a tap that slipped.
    traceChart.mark = drag.span ?? drag.markBefore;
    traceChart.draw();
  },
  onpointerup() {
    if (drag?.span) showPart(drag.span.from, drag.span.to);
    drag = null;
  },
  onpointercancel() {
    if (drag) traceChart.mark = drag.markBefore;
    drag = null;
    traceChart.draw();
  },
  ondblclick: () => show(...whole),
});

byId("zoom-in").onclick = () => showPart(0.25, 0.75);
byId("zoom-out").onclick = () => showPart(-0.5, 1.5);
byId("earlier").onclick = () => showPart(-0.5, 0.5);
byId("later").onclick = () => showPart(0.5, 1.5);
byId("whole").onclick = () => show(...whole);
