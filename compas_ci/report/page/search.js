// The side bar: the feature tree, or what a search finds among features, functions and files.

const MOST_MATCHES = 40;

function featureTree(subject, chosen) {
  const inside = new Map();
  for (const feature of subject.features.keys()) append(inside, subject.parents.get(feature) ?? "", feature);
  const open = new Set();
  for (let value = chosen; value; value = subject.parents.get(featureOf(value))) open.add(featureOf(value));
  const weight = (feature) => sum(subject.features.get(feature).map((value) => subject.rank(value).own));
  const count = (own) => el("span.count", null, own ? number(own) : "");

  function valueItem(value) {
    const link = valueLink(subject, value, value.slice(featureOf(value).length + 1));
    if (value === chosen) link.setAttribute("aria-current", "true");
    const below = inside.has(value) && branch(inside.get(value));
    return el("li", null, el("div.row", null, link, count(subject.rank(value).own)), below);
  }

  function branch(features, isTop = false) {
    const items = [...features].sort((a, b) => weight(b) - weight(a)).map((feature, at) => {
      const values = [...subject.features.get(feature)].sort((a, b) => subject.rank(b).own - subject.rank(a).own);
      const label = [el("span.name", null, breakable(feature)), count(weight(feature))];
      const name = slot(subject.name, "feature", feature);
      if (isTop && at === 0) memory.opened[name] ??= true;
      return el("li", null, folded(name, label, () => el("ul", null, values.map(valueItem)), open.has(feature)));
    });
    return el("ul", null, items);
  }

  return branch(inside.get("") ?? [], true);
}

/** Lower is better: the whole name, one of its parts, the start of either, anywhere in it. */
function closeness(name, parts, wanted) {
  const texts = [name, ...parts].map((text) => text.toLowerCase());
  const tests = [texts[0] === wanted, texts.includes(wanted), texts.some((text) => text.startsWith(wanted)), texts[0].includes(wanted)];
  return tests.indexOf(true);
}

function searchResults(subject, wanted) {
  const values = [...subject.shares.keys()].sort((a, b) => subject.rank(b).own - subject.rank(a).own);
  const candidates = [
    ...values.map((value) => ({
      name: value, parts: value.split("="), kind: "feature", link: () => valueLink(subject, value),
    })),
    ...subject.files.flatMap((file) => file.functions.map((fn) => ({
      name: fn.name, parts: fn.name.split(/\.|::/).slice(-1), kind: "function", title: file.path,
      link: () => placeLink(subject, file.path, fn.statements[0]?.[0] ?? fn.line, fn.name),
    }))),
    ...subject.files.map(({ path }) => ({
      name: path, parts: [path.split("/").pop(), path.split("/").pop().split(".")[0]], kind: "file",
      link: () => placeLink(subject, path, 0, path),
    })),
  ];
  const found = candidates
    .map((one) => ({ ...one, rank: closeness(one.name, one.parts, wanted) }))
    .filter(({ rank }) => rank >= 0)
    .sort((a, b) => a.rank - b.rank);
  if (!found.length) return el("p.quiet", null, "No feature, function or file matches.");
  const list = el("ul");
  const more = firstFew(slot(subject.name, "search", wanted), list, found, MOST_MATCHES, ({ link, kind, title }) =>
    el("li.row", { title: title ?? "" }, link(), el("span.count", null, kind)));
  return el("div", null, list, more);
}
