// The overview, and the code that no input reaches.

const STAGES = new Map([
  ["common", "What most inputs run"],
  ["some", "What some inputs run, of no single feature"],
  ["mutated", "What only mutated inputs run"],
  ["run", "What only this run got to"],
]);

function reachSection(subject) {
  const { totals, statements, reached } = subject.totals();
  const owners = [...subject.ranks.values()].filter((rank) => rank.own).length;
  const segments = [...KINDS].map(([kind, text]) => [kind, totals.get(kind), text]).filter(([, count]) => count);
  return [
    el("p.eyebrow", null, "Feature map"),
    el("h1", null, subject.name),
    el("p.lead", null, `Inputs reach ${number(reached)} of ${plural(statements, "statement")}. `,
      `Of ${plural(subject.shares.size, "value")} in ${plural(subject.features.size, "feature")}, `,
      `${number(owners)} ${owners === 1 ? "has" : "have"} code of ${owners === 1 ? "its" : "their"} own.`),
    el("div.reach", null, bar(segments, statements)),
    el("ul.legend", null, segments.map(([kind, count, text]) => key(kind, [`${text} `, el("b", null, number(count))]))),
  ];
}

function rankingSection(subject) {
  const ranks = [...subject.ranks.values()].filter((rank) => rank.own || rank.shared);
  const most = Math.max(1, ...ranks.map((rank) => rank.own + rank.shared));
  const body = el("tbody");
  const more = firstFew(slot(subject.name, "ranking"), body, ranks, 12, ({ value, own, shared, home }) =>
    el("tr", null,
      el("th", { scope: "row" }, valueLink(subject, value)),
      el("td.chart", null, bar([["values", own], ["shared", shared]], most)),
      el("td.count", null, number(own)),
      el("td.count", null, number(shared)),
      el("td.home", { title: home }, el("code.quiet", null, home.split("::").pop()))));
  const legend = el("ul.legend", null, key("values", "its own"), key("shared", "shared with other ways"));
  const head = el("tr", null, el("th", null, "Value"), el("th.chart", null, legend), el("th.count", null, "Own"),
    el("th.count", null, "Shared"), el("th.home", null, "Mostly in"));
  return el("section", { id: "ranking" },
    el("h2", null, "Attack surface"),
    el("p.quiet", null, "The statements that each value leads to, beyond those that most inputs run."),
    el("table", null, el("thead", null, head), body), more);
}

function readingSection(subject) {
  const list = el("ol.reading");
  const more = firstFew(slot(subject.name, "reading"), list, subject.reading, 8, ([ways, stops]) => {
    const value = ways.length === 1 && subject.shares.has(ways[0]) ? ways[0] : "";
    const functions = el("ul.stops");
    const rest = firstFew(slot(subject.name, "reading", ways), functions, stops, 6, ([file, name, line]) =>
      el("li", { title: file }, placeLink(subject, file, line, name, value)));
    const title = subject.shares.has(ways[0])
      ? el("span", null, ways.map((way, at) => [at ? " or " : "", valueLink(subject, way)]))
      : el("b", null, STAGES.get(ways[0]) ?? ways[0]);
    return el("li", null, el("div", null, title, el("span.count", null, plural(stops.length, "function"))), functions, rest);
  });
  return el("section", { id: "reading" },
    el("h2", null, "Reading order"),
    el("p.quiet", null, "Each function once, under the values that lead into it. The largest come first."), list, more);
}

function coverSection(subject) {
  return el("section", { id: "cover" },
    el("h2", null, "The cover"),
    el("p.quiet", null, "The few kinds of input that together reach all the code that any input does."),
    el("ol.cover", null, subject.cover.map((terms) => el("li", null, sliceLinks(subject, terms)))));
}

function overviewView(subject) {
  return el("div.column", null, reachSection(subject), rankingSection(subject), readingSection(subject), coverSection(subject));
}

function gapTable(subject, name, places) {
  const body = el("tbody");
  const more = firstFew(slot(subject.name, name), body, places, 15, ({ file, fn, statements }) =>
    el("tr", null,
      el("th", { scope: "row" }, placeLink(subject, file.path, statements[0][0], fn.name)),
      el("td", null, el("code.quiet", null, `${file.path}:${statements[0][0]}`)),
      el("td.count", null, `${number(statements.length)} of ${number(fn.statements.length)}`)));
  const head = el("tr", null, el("th", null, "Function"), el("th", null, "First at"), el("th.count", null, "Not reached"));
  return places.length ? [el("table", null, el("thead", null, head), body), more] : el("p", null, "None.");
}

function unreachedView(subject) {
  const largestFirst = (a, b) => b.statements.length - a.statements.length;
  const places = subject.places((route) => route.by === "unreached" && !route.leftOut).sort(largestFirst);
  const leftOut = subject.places((route) => route.leftOut).sort(largestFirst);
  const isEntered = ({ fn }) => fn.statements.some(([, , route]) => !["unreached", "unknown"].includes(subject.route(route).by));
  const total = sum(places.map((place) => place.statements.length));
  const notCompiled = sum(leftOut.map((place) => place.statements.length));
  return el("div.column", null,
    el("p.eyebrow", null, subject.name),
    el("h1", null, "Code that no input reaches"),
    el("p.lead", null, `${plural(total, "statement")} in ${plural(places.length, "function")}`,
      notCompiled ? `, and ${number(notCompiled)} that are not compiled.` : "."),
    el("section", { id: "entered" },
      el("h2", null, "In functions that inputs enter"),
      el("p.quiet", null, "Look here for what the spec lacks, and for checks that no mutation trips."),
      gapTable(subject, "entered", places.filter(isEntered))),
    el("section", { id: "uncalled" },
      el("h2", null, "Functions that are never called"),
      el("p.quiet", null, "Look here for what the harness does not ask of the library."),
      gapTable(subject, "uncalled", places.filter((place) => !isEntered(place)))),
    leftOut.length ? el("section", { id: "left-out" },
      el("h2", null, "Not compiled"),
      el("p.quiet", null, "Look here for what the build switches off."),
      gapTable(subject, "left out", leftOut)) : null);
}
