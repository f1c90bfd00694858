// The feature tree, the overview, and the code that no input reaches.

const STAGES = new Map([
  ["common", "What most inputs run"],
  ["some", "What some inputs run, of no single feature"],
  ["mutated", "What only mutated inputs run"],
]);

function featureTree(subject, filter, chosen) {
  const inside = new Map();
  for (const feature of subject.features.keys()) append(inside, subject.parents.get(feature) ?? "", feature);
  const open = new Set();
  for (let value = chosen; value; value = subject.parents.get(featureOf(value))) open.add(featureOf(value));
  const weight = (feature) => sum(subject.features.get(feature).map((value) => subject.rank(value).own));
  const count = (own) => el("span.count", null, own ? number(own) : "");

  function valueItem(value) {
    const link = valueLink(subject, value, value.slice(featureOf(value).length + 1));
    if (value === chosen) link.setAttribute("aria-current", "true");
    const below = !filter && inside.has(value) && branch(inside.get(value));
    return el("li", null, el("div.row", null, link, count(subject.rank(value).own)), below);
  }

  function branch(features, opened = 0) {
    const items = [...features].sort((a, b) => weight(b) - weight(a)).map((feature, at) => {
      const values = subject.features.get(feature).filter((value) => value.toLowerCase().includes(filter));
      values.sort((a, b) => subject.rank(b).own - subject.rank(a).own);
      const content = () => el("ul", null, values.map(valueItem));
      const label = [el("span.name", null, feature), count(weight(feature))];
      return values.length ? el("li", null, folded(label, content, at < opened || open.has(feature))) : null;
    });
    return el("ul", null, items);
  }

  const tree = filter ? branch(subject.features.keys(), Infinity) : branch(inside.get("") ?? [], 1);
  return tree.children.length ? tree : el("p.quiet", null, "No feature matches.");
}

function reachSection(subject) {
  const { statements, reached, common, mutated } = subject.totals;
  const owners = [...subject.ranks.values()].filter((rank) => rank.own).length;
  const segments = [
    ["common", common, "by most inputs"],
    ["values", reached - common - mutated, "by some valid inputs"],
    ["mutated", mutated, "only by mutated inputs"],
    ["unreached", statements - reached, "not reached"],
  ];
  return [
    el("p.eyebrow", null, "Feature map"),
    el("h1", null, subject.name),
    el("p.lead", null, `Inputs reach ${number(reached)} of ${plural(statements, "statement")}. `,
      `Of ${plural(subject.shares.size, "value")} in ${plural(subject.features.size, "feature")}, `,
      `${number(owners)} ${owners === 1 ? "has" : "have"} code that no sibling leads to.`),
    el("div.reach", null, bar(segments, statements)),
    el("ul.legend", null, segments.map(([kind, count, text]) => key(kind, [el("b", null, number(count)), ` ${text}`]))),
  ];
}

function rankingSection(subject) {
  const ranks = [...subject.ranks.values()].filter((rank) => rank.own || rank.shared);
  const most = Math.max(1, ...ranks.map((rank) => rank.own + rank.shared));
  const body = el("tbody");
  const more = firstFew(body, ranks, 12, ({ value, own, shared, home }) =>
    el("tr", null,
      el("th", { scope: "row", title: value }, valueLink(subject, value)),
      el("td.chart", null, bar([["values", own], ["shared", shared]], most)),
      el("td.count", null, number(own)),
      el("td.count", null, number(shared)),
      el("td", { title: home }, el("code.quiet", null, home.split("::").pop()))));
  const legend = el("ul.legend", null, key("values", "its own"), key("shared", "shared with other ways"));
  const head = el("tr", null, el("th", null, "Value"), el("th.chart", null, legend), el("th.count", null, "Own"),
    el("th.count", null, "Shared"), el("th", null, "Mostly in"));
  return el("section", { id: "ranking" },
    el("h2", null, "Attack surface"),
    el("p.quiet", null, "The statements that each value leads to, beyond those that most inputs run."),
    el("table", null, el("thead", null, head), body), more);
}

function readingSection(subject) {
  const list = el("ol.reading");
  const more = firstFew(list, subject.reading, 8, ([group, stops]) => {
    const value = subject.shares.has(group) ? group : "";
    const functions = el("ul.stops");
    const rest = firstFew(functions, stops, 6, ([file, name, line]) =>
      el("li", { title: file }, placeLink(subject, file, line, name, value)));
    const size = `${plural(sum(stops.map((stop) => stop[3])), "statement")} in ${plural(stops.length, "function")}`;
    const title = value ? valueLink(subject, value) : el("b", null, STAGES.get(group) ?? group);
    return el("li", null, el("div", null, title, el("span.quiet", null, size)), functions, rest);
  });
  return el("section", { id: "reading" },
    el("h2", null, "Reading order"),
    el("p.quiet", null, "Each function once, under the value that leads into it. The largest come first."), list, more);
}

function coverSection(subject) {
  return el("section", { id: "cover" },
    el("h2", null, "The cover"),
    el("p.quiet", null, "The few slices that together reach what all slices reach."),
    el("ol.cover", null, subject.cover.map((terms) => el("li", null, sliceLinks(subject, terms)))));
}

function overviewView(subject) {
  return el("div.column", null, reachSection(subject), rankingSection(subject), readingSection(subject), coverSection(subject));
}

function gapTable(subject, places) {
  const body = el("tbody");
  const more = firstFew(body, places, 15, ({ file, fn, statements }) =>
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
  return el("div.column", null,
    el("p.eyebrow", null, subject.name),
    el("h1", null, "Code that no input reaches"),
    el("p.lead", null, `${plural(total, "statement")} in ${plural(places.length, "function")}. No slice tests them.`),
    el("section", { id: "entered" },
      el("h2", null, "In functions that inputs enter"),
      el("p.quiet", null, "Look here for what the spec lacks, and for checks that no mutation trips."),
      gapTable(subject, places.filter(isEntered))),
    el("section", { id: "uncalled" },
      el("h2", null, "Functions that are never called"),
      el("p.quiet", null, "Look here for what the harness does not ask of the library."),
      gapTable(subject, places.filter((place) => !isEntered(place)))),
    leftOut.length ? el("section", { id: "left-out" },
      el("h2", null, "Not compiled"),
      el("p.quiet", null, "Look here for what the build switches off."),
      gapTable(subject, leftOut)) : null);
}
