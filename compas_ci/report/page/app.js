// The address says what is shown, so every place can be linked to and the back button works.

const $ = (id) => document.getElementById(id);
const subjects = JSON.parse($("data").textContent).map((data) => new Subject(data));
const tabs = [...document.querySelectorAll("nav a")];
const main = document.querySelector("main");
const narrow = matchMedia("(max-width: 1000px)"); // As in style.css: the side bar then lies over the page.
let shown = {};
let source = null;

function drawTree() {
  const wanted = $("filter").value.trim().toLowerCase();
  $("tree").replaceChildren(wanted ? searchResults(shown.subject, wanted) : featureTree(shown.subject, shown.value));
  $("columns").hidden = Boolean(wanted);
  $("tree").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

function showTree(isOpen) {
  $("features").hidden = !isOpen || !subjects.length;
  $("fold").setAttribute("aria-expanded", isOpen);
}

const isTreeUsual = () => !narrow.matches && memory.tree !== false;

/** The Source tab leads back to the line that the reader left. */
function drawTabs() {
  for (const tab of tabs) {
    const { view } = tab.dataset;
    tab.setAttribute("aria-current", view === shown.view ? "page" : "false");
    const place = view === "source" && memory.source[slot(shown.subject.name)];
    if (shown.subject) tab.href = address(shown.subject, { view, ...place });
  }
}

function drawSource(subject, state) {
  const { file, line, value } = startingPlace(subject, state);
  if (!file) return $("view").replaceChildren(value ? valueView(subject, value) : el("p.column", null, "The sources have no code."));
  const wasChoosingFile = document.activeElement.id === "file";
  const onMove = (place) => {
    memory.source[slot(subject.name)] = place;
    drawTabs();
  };
  if (source?.file !== subject.byPath.get(file)) source = new SourceView(subject, subject.byPath.get(file), onMove);
  if (!source.node.isConnected) $("view").replaceChildren(source.node);
  source.show(line, value, "center");
  (wasChoosingFile ? $("file") : source.code).focus({ preventScroll: true });
}

function keepScroll() {
  if (shown.place) memory.scrolled[shown.place] = main.scrollTop;
}

function findingCard(subject, id) {
  const isIt = (card) => card.dataset.finding === id && card.closest("section").dataset.subject === subject?.name;
  return [...document.querySelectorAll(".finding")].find(isIt);
}

function draw() {
  keepScroll();
  const state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const subject = subjects.find(({ name }) => name === state.subject) ?? subjects[0];
  const view = (tabs.find((tab) => tab.dataset.view === state.view) ?? tabs[0]).dataset.view;
  const value = subject?.shares.has(state.value) ? state.value : "";
  const before = shown;
  shown = { subject, view, value, place: slot(view, view === "findings" ? (state.finding ?? "") : subject.name) };
  document.body.dataset.view = view;
  drawTabs();
  showTree(isTreeUsual());
  if ($("findings")) $("findings").hidden = view !== "findings";
  if (subject) {
    $("subject").value = subject.name;
    if (subject !== before.subject || value !== before.value) drawTree();
  }
  if (view === "source") return drawSource(subject, { ...state, value });
  $("view").replaceChildren(view === "findings" ? "" : (view === "overview" ? overviewView : unreachedView)(subject));
  const card = view === "findings" && findingCard(subject, state.finding);
  main.scrollTop = memory.scrolled[shown.place] ?? 0;
  if (card && !(shown.place in memory.scrolled)) card.scrollIntoView();
  if (before.view && document.activeElement.id !== "subject") (card || main).focus({ preventScroll: true });
}

/** The findings are plain HTML. Their values and places become links where the page has the map. */
function linkFindings() {
  for (const node of document.querySelectorAll("#findings [data-value], #findings [data-file]")) {
    const subject = subjects.find(({ name }) => name === node.closest("[data-subject]").dataset.subject);
    const { value, file, line } = node.dataset;
    if (subject && value) node.replaceWith(valueLink(subject, value));
    else if (subject?.byPath.has(file)) node.replaceWith(placeLink(subject, file, line, node.textContent));
  }
  for (const details of document.querySelectorAll("#findings details")) keepOpen(details, slot(details.dataset.key));
}

function followTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const isDark = () => memory.dark ?? system.matches;
  const apply = () => {
    document.documentElement.style.colorScheme = isDark() ? "dark" : "light";
    $("theme").setAttribute("aria-pressed", isDark());
  };
  system.addEventListener("change", apply);
  $("theme").addEventListener("click", () => {
    memory.dark = !isDark();
    apply();
  });
  apply();
}

function setUpSideBar() {
  $("fold").hidden = !subjects.length;
  $("fold").addEventListener("click", () => {
    showTree($("features").hidden);
    if (!narrow.matches) memory.tree = !$("features").hidden;
  });
  narrow.addEventListener("change", () => showTree(isTreeUsual()));
  $("tree").addEventListener("click", ({ target }) => target.closest("a") && showTree(isTreeUsual()));
  $("filter").addEventListener("input", drawTree);
  $("filter").addEventListener("keydown", ({ key }) => {
    if (key === "Enter") $("tree").querySelector("a")?.click();
    if (key === "Escape" && narrow.matches) showTree(false);
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === $("filter") || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    showTree(true);
    $("filter").focus();
    $("filter").select();
  });
}

$("subject").append(...subjects.map(({ name }) => new Option(name, name)));
$("subject").hidden = subjects.length < 2;
$("subject").addEventListener("change", () => {
  const subject = subjects[$("subject").selectedIndex];
  const place = shown.view === "source" && memory.source[slot(subject.name)];
  location.hash = address(subject, { view: shown.view, ...place });
});
addEventListener("hashchange", draw);
addEventListener("pagehide", () => {
  keepScroll();
  saveMemory();
});
history.scrollRestoration = "manual";
setUpSideBar();
followTheme();
linkFindings();
draw();
