// Fill the page, and draw it again when its width or its colours change.

const drawCharts = () => [dayChart, profileChart, traceChart].forEach((chart) => chart.draw());
let drawnWidth = innerWidth;
// A phone also resizes when its address bar slides away, which must not clear a reading.
onresize = () => drawnWidth !== innerWidth && ((drawnWidth = innerWidth), show(...view), drawCharts());
matchMedia("(prefers-color-scheme: dark)").onchange = drawCharts;

const withRuns = stacked.filter((n) => runs.share.includes(n));
byId("run-filter").append(new Option("everything", ""), ...withRuns.map((n) => new Option(shares[n].name, n)));
byId("legend").append(...stacked.map((n) => labelled(n)));
byId("notes").append(...content.notes.map((note) => element("li", note)));
byId("accuracy").hidden = !content.notes.length;
byId("accuracy").open = stacked.every((n) => n >= ALWAYS_ON); // It then says why no appliance is named.
fill("facts", [], content.facts);
showPrices();
profileChart.describe();
show(...whole);
drawCharts();
