// The opening sentences and the tables, which all change with the prices.

const RUNS_A_PAGE = 10;
const totalKwh = sum(shares.map((share) => share.kwh));
const percent = (kwh) => `${fixed((100 * kwh) / (totalKwh || 1), 0)}%`;
const ifPriced = (cell) => (prices ? [cell()] : []);
const partDay = (day) => (day.part_day ? ` (part day, ${fixed(day.hours, 1)} h)` : "");

function fill(id, header, rows) {
  const row = (tag, cells) => element("tr", ...cells.map((cell) => element(tag, cell)));
  byId(id).replaceChildren(row("th", header), ...rows.map((cells) => row("td", cells)));
}

function showOpening() {
  const size = prices ? shareCost : (n) => shares[n].kwh;
  const amount = (n) => [
    ...ifPriced(() => `${fixed(shareCost(n))} for `),
    `${fixed(shares[n].kwh, 1)} kWh, ${percent(shares[n].kwh)} of the energy (${shares[n].sureness}).`,
  ];
  const most = prices ? "cost most" : "used most";
  const first = largest(stacked.filter((n) => n !== REST), size);
  const subject = { [ALWAYS_ON]: "Things that are always on", [LARGE]: "Large loads that have no name here" }[first];
  const sentences = [
    ...ifPriced(() => `It cost ${fixed(sum(stacked.map(shareCost)))} in all. `),
    element("strong", `${subject ?? `The ${shares[first].name}`} ${most}`),
    size(REST) > size(first) ? ", of what can be told apart: " : ": ", ...amount(first),
  ];
  const appliances = stacked.filter((n) => n < ALWAYS_ON);
  if (subject && appliances.length) {
    const top = largest(appliances, size);
    sentences.push(" Of the appliances, ", element("strong", `the ${shares[top].name} ${most}`), ": ", ...amount(top));
  }
  const solar = content.solar ? [element("p", `Solar: ${content.solar}. Costs are of all that was used, with no credit for the sun.`)] : [];
  byId("opening").replaceChildren(element("p", content.coverage), element("p", ...sentences), ...solar);
}

function showTables() {
  showOpening();
  const figures = (kwh, cost) => [fixed(kwh), percent(kwh), ...ifPriced(() => fixed(cost()))];
  fill("totals", ["", "kWh", "share", ...ifPriced(() => "cost")], [
    ...shares.map(({ kwh, found, sureness }, n) => [
      labelled(n, " ", element("small", sureness)),
      ...figures(kwh, () => shareCost(n)).map((cell) => (found ? cell : "–")),
    ]),
    ["whole house", ...figures(totalKwh, () => sum(stacked.map(shareCost)))],
  ]);
  fill("daily", ["day", "whole house", ...ifPriced(() => "cost"), ...stacked.map((n) => shares[n].name)],
    days.map((day, place) => [
      element("span", button(day.date, () => openDay(place)), partDay(day)),
      fixed(sum(day.kwh)), ...ifPriced(() => fixed(costOf(day.halfHours))), ...stacked.map((n) => fixed(day.kwh[n])),
    ]));
  showRuns();
  dayChart.describe();
}

let runPage = 0;

function showRuns() {
  const wanted = byId("run-filter").value;
  const key = [(n) => -runs.start[n], (n) => runs.start[n], (n) => -runs.kwh[n]][byId("run-order").selectedIndex];
  const listed = [...runs.start.keys()].filter((n) => !wanted || runs.share[n] === +wanted).sort((a, b) => key(a) - key(b));
  const first = runPage * RUNS_A_PAGE;
  const shown = listed.slice(first, first + RUNS_A_PAGE);
  fill("runs", ["", "start", "minutes", "kWh", ...ifPriced(() => "cost")], shown.map((n) => [
    labelled(runs.share[n]), button(written(runs.start[n]), () => openRun(n)),
    fixed((runs.end[n] - runs.start[n]) / 60, 1), fixed(runs.kwh[n]), ...ifPriced(() => fixed(runCost(n))),
  ]));
  byId("run-count").textContent = shown.length
    ? `${first + 1} to ${first + shown.length} of ${fixed(listed.length, 0)}` : "none";
  byId("previous-runs").disabled = !first;
  byId("next-runs").disabled = first + shown.length >= listed.length;
}

const turnTo = (page) => ((runPage = page), showRuns());
byId("previous-runs").onclick = () => turnTo(runPage - 1);
byId("next-runs").onclick = () => turnTo(runPage + 1);
byId("run-filter").onchange = byId("run-order").onchange = () => turnTo(0);
