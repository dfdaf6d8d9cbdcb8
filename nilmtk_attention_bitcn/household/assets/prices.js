// Prices by the time of day, and what energy costs at them.

const bands = (content.prices.length ? content.prices : [[0, ""]]).map(([from, price]) => ({ from, text: `${price}` }));
/** For each half hour of the day. Null while a price is missing or wrong. */
let prices = null;

/** With a decimal point or a decimal comma. Anything else, a minus sign too, is NaN. */
const parsePrice = (text) => (/^(\d+[.,]?\d*|[.,]\d+)$/.test(text.trim()) ? +text.replace(",", ".") : NaN);
const isWrong = (band) => band.text.trim() !== "" && isNaN(parsePrice(band.text));

const costOf = (kwhByHalfHour) => sum(kwhByHalfHour.map((kwh, halfHour) => kwh * prices[halfHour]));
const shareCost = (n) => costOf(halfHours.kwh.map((kwh) => kwh[n]));

/** As if the run drew evenly. */
function runCost(n) {
  const [start, end] = [runs.start[n], runs.end[n]].map((time) => time + offsetAt(runs.start[n]));
  let weighted = 0;
  for (let half = Math.floor(start / HALF_HOUR); half * HALF_HOUR < end; half++) {
    weighted += prices[half % 48] * (Math.min(end, (half + 1) * HALF_HOUR) - Math.max(start, half * HALF_HOUR));
  }
  return (runs.kwh[n] * weighted) / (end - start);
}

function readPrices() {
  const inOrder = [...bands].sort((a, b) => a.from - b.from);
  const fault = bands.some(isWrong) ? "A price is a number of 0 or more, such as 0.30 or 0,30."
    : new Set(bands.map((band) => band.from)).size < bands.length ? "Two prices start at the same time." : "";
  const priceAt = (_, half) => parsePrice((inOrder.findLast((band) => band.from <= half) ?? inOrder.at(-1)).text);
  prices = Array.from({ length: 48 }, priceAt);
  if (fault || prices.some(isNaN)) prices = null;
  byId("price-fault").textContent = fault;
  showTables();
}

function priceRow(band, place) {
  const input = Object.assign(element("input"), { value: band.text, inputMode: "decimal", placeholder: "0.30" });
  if (!place) input.id = "price";
  input.oninput = () => {
    band.text = input.value;
    input.setAttribute("aria-invalid", isWrong(band));
    readPrices();
  };
  const price = element("label", bands.length > 1 ? "A kWh costs " : "Price of a kWh ", input);
  if (bands.length === 1) return element("p", price);
  const from = element("select", ...Array.from({ length: 48 }, (_, half) => element("option", timeOfDay(half))));
  from.selectedIndex = band.from;
  from.onchange = () => ((band.from = from.selectedIndex), readPrices());
  const remove = button("×", () => (bands.splice(place, 1), showPrices(), byId("add-price").focus()));
  remove.setAttribute("aria-label", "Remove this price");
  return element("p", price, " ", element("label", "from ", from), " ", remove);
}

function showPrices() {
  byId("prices").replaceChildren(...bands.map(priceRow));
  readPrices();
}

byId("add-price").onclick = () => {
  bands.push({ from: (bands.at(-1).from + 14) % 48, text: bands.at(-1).text });
  showPrices();
  byId("prices").lastChild.querySelector("input").select();
};
