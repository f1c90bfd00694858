// One file at a time, each line marked with what leads to it, and a panel for the chosen line and value.

const BLOCK = 100; // Lines in a block. The browser lays out only the blocks in sight.
const RELABEL_AFTER = 15; // Lines. A long stretch is named again.

/** Fills in the file and the line, where the address has only a value or nothing. A value without code has no file. */
function startingPlace(subject, { file, line, value }) {
  if (subject.byPath.has(file)) return { file, line: Number(line) || 0, value };
  if (value) {
    const places = subject.placesOf(value);
    const place = places.find(({ isNamed }) => isNamed) ?? places[0];
    return { file: place?.file.path, line: place?.line, value };
  }
  const marked = subject.marks.find(([path]) => subject.byPath.has(path));
  if (marked) return { file: marked[0], line: marked[1], value };
  const stop = subject.reading[0]?.[1].find(([path]) => subject.byPath.has(path));
  return { file: stop?.[0] ?? subject.files[0]?.path, line: stop?.[2] ?? 0, value };
}

function valueFacts(subject, value) {
  const share = subject.shares.get(value);
  return [
    el("p", null, `${share ? `About ${share}%` : "Under 1%"} of all inputs have it.`),
    subject.examples.has(value) && el("p", null, "As in ", el("code.example", null, subject.examples.get(value))),
  ];
}

/** For a value that no statement needs. */
function valueView(subject, value) {
  const parent = subject.parents.get(featureOf(value));
  const siblings = subject.features.get(featureOf(value)).filter((other) => other !== value && subject.rank(other).own);
  return el("div.column", { id: "codeless" },
    el("p.eyebrow", null, subject.name),
    el("h1", null, value),
    el("p.lead", null, "No statement needs this value: its inputs run code that others run too."),
    valueFacts(subject, value),
    parent && el("p", null, "It comes up within ", valueLink(subject, parent), "."),
    siblings.length > 0 && el("p", null, "These have code of their own: ", siblings.slice(0, 12).map((other) => [valueLink(subject, other), " "])));
}

class SourceView {
  constructor(subject, file, onMove) {
    Object.assign(this, { subject, file, onMove, line: 0, value: "", statements: [], rows: [] });
    for (const fn of file.functions) {
      for (const [first, last, route] of fn.statements) {
        // Of two statements on one line, the later is the inner one, and says more.
        for (let line = first; line <= last; line++) this.statements[line] = { fn, route: subject.route(route) };
      }
    }
    this.marks = new Map();
    for (const [path, line, text, finding] of subject.marks) if (path === file.path) append(this.marks, line, { text, finding });
    this.code = el("div", { id: "code", tabindex: 0, role: "listbox", "aria-label": `Lines of ${file.path}` }, this.blocks());
    this.drawLabels();
    this.code.addEventListener("click", (event) => this.onClick(event));
    this.code.addEventListener("keydown", (event) => this.onKey(event));
    this.panel = el("aside", { id: "panel", "aria-label": "The chosen line and value" });
    this.aboutLine = this.panel.appendChild(el("section", { id: "about-line", "aria-live": "polite" }));
    this.aboutValue = this.panel.appendChild(el("section", { id: "about-value" }));
    this.panel.append(this.help());
    this.node = el("div.source", null, this.toolbar(), this.code, this.panel);
  }

  toolbar() {
    const { subject } = this;
    const options = subject.files.map((file) => {
      const { statements, reached } = subject.totals([file]);
      const text = statements ? `${file.path} · ${number(reached)} of ${number(statements)} reached` : file.path;
      return new Option(text, file.path, false, file === this.file);
    });
    const select = el("select", { id: "file", "aria-label": "File" }, options);
    select.addEventListener("change", () => {
      location.hash = address(subject, { view: "source", file: select.value, value: this.value });
    });
    return el("div.toolbar", null, select);
  }

  help() {
    const keys = [["↑ ↓", "line"], ["n p", "next or previous stretch"], ["Enter", "mark the line's value"], ["Esc", "unmark"]];
    return el("section.help", null,
      el("ul.legend", null, [...KINDS].filter(([kind]) => kind !== "run" || this.subject.marks.length).map(([kind, text]) => key(kind, text))),
      el("dl", null, keys.map(([name, text]) => [el("dt", null, el("kbd", null, name)), el("dd", null, text)])));
  }

  /** The value that a line is named after. The marked one stands in for any other way there. */
  namesake(route) {
    const { value } = this;
    return route.shared.includes(value) || (this.isNameless && route.own.includes(value)) ? value : route.owner;
  }

  drawLabels() {
    const label = (route, name) => (!name ? KINDS.get(kindOf(route)) : route.own.includes(name) ? name : `${name} or\u00a0…`);
    let last = {};
    this.statements.forEach(({ fn, route }, line) => {
      const text = label(route, this.namesake(route));
      const isNew = text !== last.text || fn !== last.fn || line - last.line > RELABEL_AFTER;
      if (isNew) last = { text, fn, line };
      this.rows[line].firstChild.replaceChildren(...(isNew ? breakable(text) : []));
    });
  }

  drawMark({ text, finding }) {
    return el("mark", null, finding ? findingLink(this.subject, finding, text) : text);
  }

  blocks() {
    const blocks = [];
    this.file.text.split("\n").forEach((text, at) => {
      const line = at + 1;
      const route = this.statements[line]?.route;
      const isHead = /^\s*(async def|def|class) /.test(text);
      const kind = route ? `${kindOf(route)}.${this.subject.hue(route.owner)}` : "plain";
      const code = el("span.text", null, text, (this.marks.get(line) ?? []).map((mark) => this.drawMark(mark)));
      code.style.setProperty("--indent", text.search(/\S|$/));
      const row = el(`div.line.${kind}.${isHead ? "head" : ""}`, { id: `line-${line}`, role: "option" },
        el("span.label"), el("span.number", null, line), code);
      if (at % BLOCK === 0) blocks.push(el("div.block", { role: "presentation" }));
      blocks.at(-1).append((this.rows[line] = row));
    });
    blocks.at(-1).classList.remove("block");
    return blocks;
  }

  /** Moving about in one file does not add to the browser's history. */
  move(line, value = this.value, block = "nearest") {
    this.show(Math.min(Math.max(line, 1), this.rows.length - 1), value, block);
    history.replaceState(null, "", address(this.subject, { view: "source", file: this.file.path, line: this.line, value }));
  }

  mark(line, value) {
    location.hash = address(this.subject, { view: "source", file: this.file.path, line, value });
  }

  onClick({ target }) {
    const line = Number(target.closest(".line")?.id.slice("line-".length));
    const owner = this.statements[line] && this.namesake(this.statements[line].route);
    if (owner && target.closest(".label")) this.mark(line, owner);
    else if (line) this.move(line);
  }

  /** The start of the next run of the marked value's lines; with none marked, of any other route. */
  stretch(step) {
    const routes = this.statements.flatMap(({ route }, line) => [{ route, line }]);
    const starts = routes.filter(({ route }, at) => {
      const before = routes[at - 1]?.route;
      return this.value ? leadsTo(route, this.value) && !(before && leadsTo(before, this.value)) : route !== before;
    });
    const lines = starts.map(({ line }) => line);
    return (step > 0 ? (lines.find((line) => line > this.line) ?? lines[0]) : (lines.findLast((line) => line < this.line) ?? lines.at(-1))) ?? this.line;
  }

  onKey(event) {
    const step = new Map([["ArrowDown", 1], ["ArrowUp", -1], ["PageDown", 30], ["PageUp", -30], ["End", Infinity], ["Home", -Infinity]]);
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (step.has(event.key)) this.move(this.line + step.get(event.key));
    else if (event.key === "n" || event.key === "p") this.move(this.stretch(event.key === "n" ? 1 : -1), this.value, "center");
    else if (event.key === "Enter") this.mark(this.line, this.statements[this.line]?.route.owner);
    else if (event.key === "Escape") this.mark(this.line, "");
    else return;
    event.preventDefault();
  }

  show(line, value, block) {
    this.rows[this.line]?.removeAttribute("aria-selected");
    this.line = this.rows[line] ? line : 0;
    this.rows[this.line]?.setAttribute("aria-selected", "true");
    this.code.setAttribute("aria-activedescendant", this.rows[this.line]?.id ?? "");
    if (value !== this.value) {
      this.value = value;
      this.isNameless = !this.statements.some(({ route }) => route.owner === value && route.own.includes(value));
      this.drawLabels();
      this.statements.forEach(({ route }, at) => this.rows[at].classList.toggle("marked", leadsTo(route, value)));
      this.code.classList.toggle("marking", Boolean(value));
      this.aboutValue.replaceChildren(...(value ? this.describeValue(value).filter(Boolean) : []));
    }
    this.aboutLine.replaceChildren(...this.describeLine().filter(Boolean));
    this.onMove({ file: this.file.path, line: this.line, value });
    this.reveal(block);
  }

  reveal(block) {
    const row = this.rows[this.line];
    if (!row) return;
    // Long lines wrap, so the blocks in sight must be laid out before the row's place is known.
    const own = row.parentNode;
    for (const near of [own.previousSibling, own, own.nextSibling]) near?.classList.remove("block");
    const { top, bottom } = row.getBoundingClientRect();
    const sight = this.code.getBoundingClientRect();
    if (top < sight.top || bottom > sight.bottom) row.scrollIntoView({ block });
  }

  describeLine() {
    const { subject, line } = this, { fn, route } = this.statements[line] ?? {};
    if (!line) return [el("p.quiet", null, "Choose a line to see what leads to it.")];
    const title = el("h2", null, `Line ${line}`, fn && el("code.quiet", null, fn.name));
    const findings = (this.marks.get(line) ?? []).filter(({ finding }) => finding).map(({ text, finding }) =>
      el("p", null, findingLink(subject, finding, `See the finding (${text})`)));
    if (!route) return [title, ...findings, el("p.quiet", null, "No statement of a function is on this line.")];
    if (route === UNKNOWN) return [title, el("p", null, "The map does not have this statement: it is newer than the map.")];
    const named = new Set(route.slices.flat());
    const outer = route.own.filter((value) => !named.has(value));
    return [
      title,
      ...findings,
      el("p", null, `Reached by ${route.text}.`),
      el("ul.ways", null, route.slices.map((terms) => el("li", null, sliceLinks(subject, terms)))),
      outer.length && el("p.quiet", null, "Within ", outer.map((value) => [valueLink(subject, value), " "])),
    ];
  }

  describeValue(value) {
    const { subject } = this, { own, shared } = subject.rank(value), places = subject.placesOf(value);
    const list = el("ul.places");
    const more = firstFew(slot(subject.name, "places", value), list, places, 10, ({ file, fn, statements, line }) =>
      el("li.row", { title: file.path },
        placeLink(subject, file.path, line, fn.name, value), el("span.count", null, statements.length)));
    const summary = places.length
      ? `${plural(own, "statement")} of its own, ${number(shared)} shared.`
      : "No statement needs this value.";
    return [
      el("h2", null, el(`span.value.${subject.hue(value)}`, null, value)),
      el("p", null, summary),
      ...valueFacts(subject, value),
      list,
      more,
    ];
  }
}
