// Charts of stacked bars, which a mouse, a finger and the keyboard can all read.

const MARGIN = { left: 62, top: 18, bottom: 24 };

/**
 * `bars` have `values` for the shares, a `title()`, and lie between `from` and `to`, which are
 * fractions of the width. `ticks()` gives places with labels, and `open` takes a bar's number.
 */
class Chart {
  bars = [];
  /** The number of the bar that is being read, or -1. */
  picked = -1;
  /** A span to shade, with `from`, `to` and perhaps a `label`. */
  mark = null;

  constructor(id, settings) {
    Object.assign(this, { canvas: byId(id) }, settings);
    for (const kind of ["pointerdown", "pointermove"]) {
      this.canvas.addEventListener(kind, (event) => this.pick(this.barAt(this.placeOf(event))));
    }
    this.canvas.onkeydown = (event) => this.press(event);
  }

  get width() {
    return this.canvas.clientWidth - MARGIN.left;
  }

  get tickCount() {
    return Math.max(3, Math.floor(this.width / 100));
  }

  placeOf(event) {
    return Math.min(1, Math.max(0, (event.offsetX - MARGIN.left) / this.width));
  }

  /** A finger may miss a thin bar by a few pixels. */
  barAt(place) {
    const distance = (n) => Math.max(this.bars[n].from - place, place - this.bars[n].to);
    const nearest = this.bars.length ? largest([...this.bars.keys()], (n) => -distance(n)) : -1;
    return nearest >= 0 && distance(nearest) * this.width < 6 ? nearest : -1;
  }

  press(event) {
    const [here, last] = [this.picked, this.bars.length - 1];
    const leap = Math.ceil(last / 12);
    const to = { ArrowLeft: here - 1, ArrowRight: here + 1, PageUp: here - leap, PageDown: here + leap, Home: 0, End: last };
    if (event.key in to) this.pick(Math.min(Math.max(to[event.key], 0), last));
    else if (event.key === "Enter" && here >= 0) this.open?.(here);
    else return;
    event.preventDefault();
  }

  pick(n) {
    this.picked = n;
    this.describe();
    this.draw();
  }

  describe() {
    const bar = this.bars[this.picked];
    if (!bar) return this.reading.replaceChildren(this.hint);
    const amount = (value) => `${fixed(value, this.unit === "W" ? 0 : 2)} ${this.unit}`;
    this.reading.replaceChildren(
      element("span", element("strong", `${bar.title()}: ${amount(sum(bar.values))}${bar.more?.() ?? ""}`)),
      ...stacked.flatMap((n) => [" ", labelled(n, ` ${amount(bar.values[n])}`)]),
    );
  }

  draw() {
    const { canvas, width } = this;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    Object.assign(pen, { font: "12px system-ui", textBaseline: "middle" });
    const ink = getComputedStyle(canvas).color;
    const floor = canvas.clientHeight - MARGIN.bottom;
    const box = ({ from, to }, top, height, colour) => {
      const [left, right] = [from, to].map((place) => Math.round(MARGIN.left + Math.min(Math.max(place, 0), 1) * width));
      Object.assign(pen, { fillStyle: colour }).fillRect(left, top, Math.max(right - left, 1), height);
    };
    const write = (text, x, y, textAlign) => Object.assign(pen, { fillStyle: ink, textAlign }).fillText(text, x, y);
    const centred = (text, place, y) => {
      const half = pen.measureText(text).width / 2;
      write(text, Math.min(Math.max(MARGIN.left + place * width, half), canvas.clientWidth - half), y, "center");
    };

    const highest = Math.max(1e-3, ...this.bars.map((bar) => sum(bar.values)));
    const decade = 10 ** Math.floor(Math.log10(highest / 5));
    const step = [1, 2, 5, 10].map((each) => each * decade).find((each) => highest / each <= 5);
    const scale = (floor - MARGIN.top) / (Math.ceil(highest / step) * step);
    for (let level = 0; level < highest + step; level += step) {
      box({ from: 0, to: 1 }, floor - level * scale, 1, "#8884");
      write(`${+level.toPrecision(3)} ${this.unit}`, MARGIN.left - 6, floor - level * scale, "right");
    }
    for (const [place, text] of this.ticks()) {
      if ((1 - place) * width > pen.measureText(text).width / 3) centred(text, place, floor + 14);
    }
    const highlight = (span, colour) => {
      box(span, MARGIN.top, floor - MARGIN.top, colour);
      for (const edge of [MARGIN.top - 3, floor + 1]) box(span, edge, 2, ink);
    };
    if (this.bars[this.picked]) highlight(this.bars[this.picked], "#8885");
    if (this.mark) highlight(this.mark, "#f5c40044");
    if (this.mark?.label) centred(this.mark.label, (this.mark.from + this.mark.to) / 2, 8);
    for (const bar of this.bars) {
      let top = floor;
      pen.globalAlpha = bar.isPale ? 0.45 : 1;
      for (const n of stacked) box(bar, (top -= bar.values[n] * scale), bar.values[n] * scale, colours[n]);
    }
    pen.globalAlpha = 1;
  }
}

const midnights = days.map((day) => Date.parse(day.date) / 1000);
const dayCount = (midnights.at(-1) - midnights[0]) / DAY + 1;
// A few days would otherwise be bars as wide as the page.
const dayPlace = (n, within) => ((midnights[n] - midnights[0]) / DAY + within) / Math.max(dayCount, 4);
const dayGap = dayCount < 100 ? 0.1 : 0;

const dayChart = new Chart("days", {
  unit: "kWh",
  reading: byId("day-reading"),
  hint: `Tap a day, or use the arrow keys.${days.some((day) => day.part_day) ? " Pale days are part days, which lack readings." : ""}`,
  bars: days.map((day, n) => ({
    from: dayPlace(n, dayGap), to: dayPlace(n, 1 - dayGap), values: day.kwh, isPale: day.part_day,
    title: () => day.date + partDay(day),
    more: () => (prices ? `, cost ${fixed(costOf(day.halfHours))}` : ""),
  })),
  ticks() {
    const every = Math.ceil(Math.max(dayCount, 4) / this.tickCount);
    return days.flatMap((day, n) => (((midnights[n] - midnights[0]) / DAY) % every ? [] : [[dayPlace(n, 0.5), day.date]]));
  },
  open: (n) => openDay(n),
  describe() {
    Chart.prototype.describe.call(this);
    byId("open-day").disabled = this.picked < 0;
  },
});

const profileChart = new Chart("profile", {
  unit: "W",
  reading: byId("profile-reading"),
  hint: "The mean power in each half hour. Tap one, or use the arrow keys.",
  bars: halfHours.hours.flatMap((hours, half) => (hours ? [{
    from: (half + 0.06) / 48, to: (half + 0.94) / 48,
    values: halfHours.kwh[half].map((kwh) => (1000 * kwh) / hours),
    title: () => `${timeOfDay(half)} to ${timeOfDay(half + 1)}`,
  }] : [])),
  ticks: () => [0, 12, 24, 36].map((half) => [half / 48, timeOfDay(half)]),
});

// A finger reads a day first. A mouse has read it on the way, so its click opens the day.
byId("days").onpointerup = (event) => event.pointerType === "mouse" && dayChart.picked >= 0 && openDay(dayChart.picked);
byId("open-day").onclick = () => openDay(dayChart.picked);
byId("highest-day").onclick = () => dayChart.pick(largest([...days.keys()], (n) => sum(days[n].kwh)));
byId("latest-day").onclick = () => dayChart.pick(days.length - 1);
