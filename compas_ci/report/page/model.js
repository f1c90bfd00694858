"use strict";
// The page's data with its indexes, its address, and the small parts that every view uses.

const HUES = 8;
const KINDS = new Map([
  ["common", "most inputs"],
  ["values", "certain features"],
  ["some", "some inputs"],
  ["mutated", "only mutated"],
  ["run", "reached in this run"],
  ["unreached", "not reached"],
  ["unknown", "not in the map"],
]);
const UNKNOWN = { by: "unknown", owner: "", slices: [], own: [], shared: [] };

const featureOf = (value) => value.split("=")[0];
const number = (count) => count.toLocaleString("en");
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
const sum = (counts) => counts.reduce((total, count) => total + count, 0);

function append(table, key, item) {
  if (!table.has(key)) table.set(key, []);
  table.get(key).push(item);
}

class Subject {
  constructor(data) {
    Object.assign(this, data);
    this.shares = new Map(data.values);
    this.examples = new Map(data.examples);
    this.parents = new Map(data.parents);
    this.ranks = new Map(data.ranking.map(([value, own, shared, home]) => [value, { value, own, shared, home }]));
    this.byPath = new Map(data.files.map((file) => [file.path, file]));
    this.features = new Map();
    for (const value of this.shares.keys()) append(this.features, featureOf(value), value);
    // Hues go round in the order in which owners appear, so that neighbours in the source differ.
    this.hues = new Map();
    for (const { owner } of data.routes) if (owner && !this.hues.has(owner)) this.hues.set(owner, this.hues.size % HUES);
  }

  route(index) {
    return this.routes[index] ?? UNKNOWN;
  }

  rank(value) {
    return this.ranks.get(value) ?? { value, own: 0, shared: 0, home: "" };
  }

  hue(value) {
    return this.hues.has(value) ? `hue${this.hues.get(value)}` : "";
  }

  /** How many of today's statements have each kind of route. */
  totals(files = this.files) {
    const totals = new Map([...KINDS.keys()].map((kind) => [kind, 0]));
    for (const [, , route] of files.flatMap((file) => file.functions.flatMap((fn) => fn.statements))) {
      const kind = kindOf(this.route(route));
      totals.set(kind, totals.get(kind) + 1);
    }
    const statements = sum([...totals.values()]);
    return { totals, statements, reached: statements - totals.get("unreached") - totals.get("unknown") };
  }

  /** The functions that have statements whose route passes the test, with those statements. */
  places(test) {
    const passes = this.routes.map(test);
    return this.files.flatMap((file) =>
      file.functions
        .map((fn) => ({ file, fn, statements: fn.statements.filter(([, , route]) => passes[route]) }))
        .filter((place) => place.statements.length),
    );
  }

  /** Where a value leads, each function with its best line: the functions with most of its own statements first. */
  placesOf(value) {
    return this.places((route) => leadsTo(route, value))
      .map((place) => {
        const own = place.statements.filter(([, , route]) => this.route(route).own.includes(value));
        const named = own.filter(([, , route]) => this.route(route).owner === value);
        return { ...place, own: own.length, isNamed: named.length > 0, line: (named[0] ?? own[0] ?? place.statements[0])[0] };
      })
      .sort((a, b) => b.own - a.own || b.statements.length - a.statements.length);
  }
}

const kindOf = (route) => (KINDS.has(route.by) ? route.by : "unknown");
const leadsTo = (route, value) => route.own.includes(value) || route.shared.includes(value);

/** An element. Strings among the children become text nodes, never markup. */
function el(tag, attributes, ...children) {
  const [name, ...classes] = tag.split(".");
  const node = document.createElement(name);
  if (classes.length) node.className = classes.join(" ").trim();
  for (const [key, value] of Object.entries(attributes ?? {})) node.setAttribute(key, value);
  for (const child of children.flat(2)) if (child || child === 0) node.append(child);
  return node;
}

/** A long name may break after each of its parts. */
const breakable = (name) => name.split(/(?<=[=._])/).flatMap((part) => [part, el("wbr")]);

function address(subject, state) {
  const given = Object.entries({ subject: subject.name, ...state }).filter(([, value]) => value);
  return `#${new URLSearchParams(given)}`;
}

function valueLink(subject, value, text = value) {
  if (!subject.shares.has(value)) return el("code", null, text);
  return el(`a.value.${subject.hue(value)}`, { href: address(subject, { view: "source", value }) }, breakable(text));
}

function placeLink(subject, file, line, text, value = "") {
  return el("a.place", { href: address(subject, { view: "source", file, line, value }) }, text);
}

function findingLink(subject, id, text) {
  const link = el("a", { href: address(subject, { view: "findings", finding: id }) }, text);
  link.addEventListener("click", () => delete memory.scrolled[slot("findings", id)]);
  return link;
}

function sliceLinks(subject, terms) {
  return terms.length ? terms.map((value, at) => [at ? " + " : "", valueLink(subject, value)]) : "the unsliced spec";
}

/** Segments of [class, count], as parts of `whole`. */
function bar(segments, whole) {
  const parts = segments.filter(([, count]) => count).map(([kind, count]) => {
    const part = el(`i.${kind}`);
    part.style.width = `${(100 * count) / whole}%`;
    return part;
  });
  return el("span.bar", { "aria-hidden": "true" }, parts);
}

/** Fills `list` with the first few items, and returns a button for the rest. `name` is the list's slot in memory. */
function firstFew(name, list, items, count, render) {
  if (items.length <= count + 2 || memory.opened[name]) count = items.length;
  list.append(...items.slice(0, count).map(render));
  if (items.length <= count) return null;
  const button = el("button.more", { type: "button" }, `Show all ${number(items.length)}`);
  button.addEventListener("click", () => {
    for (const item of items.slice(count)) list.append(render(item));
    list.children[count].querySelector("a, summary")?.focus();
    memory.opened[name] = true;
    button.remove();
  });
  return button;
}

/** A disclosure whose content is made when it is first opened. */
function folded(name, summary, content, open = false) {
  const details = el("details", null, el("summary", null, summary));
  const fill = () => details.open && details.children.length === 1 && details.append(content());
  keepOpen(details, name, open);
  fill();
  details.addEventListener("toggle", fill);
  return details;
}

const key = (kind, text) => el("li", null, el(`i.swatch.${kind}`), text);
