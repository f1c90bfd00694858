// The address says what is shown, so every place can be linked to and the back button works.

const $ = (id) => document.getElementById(id);
const subjects = JSON.parse($("data").textContent).map((data) => new Subject(data));
const tabs = [...document.querySelectorAll("nav a")];
let shown = {};
let source = null;

function drawTree() {
  $("tree").replaceChildren(featureTree(shown.subject, $("filter").value.trim().toLowerCase(), shown.value));
  $("tree").querySelector("[aria-current]")?.scrollIntoView({ block: "nearest" });
}

function drawSource(subject, state) {
  const { file, line, value } = startingPlace(subject, state);
  if (!file) return $("view").replaceChildren(el("p.column", null, "The sources have no code."));
  const wasChoosingFile = document.activeElement.id === "file";
  if (source?.file !== subject.byPath.get(file)) source = new SourceView(subject, subject.byPath.get(file));
  if (!source.node.isConnected) $("view").replaceChildren(source.node);
  source.show(line, value, "center");
  (wasChoosingFile ? $("file") : source.code).focus({ preventScroll: true });
}

function draw() {
  const state = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  const subject = subjects.find(({ name }) => name === state.subject) ?? shown.subject ?? subjects[0];
  const view = (tabs.find((tab) => tab.dataset.view === state.view) ?? tabs[0]).dataset.view;
  const value = subject?.shares.has(state.value) ? state.value : "";
  const before = shown;
  shown = { subject, view, value };
  document.body.dataset.view = view;
  for (const tab of tabs) tab.setAttribute("aria-current", tab.dataset.view === view ? "page" : "false");
  if ($("findings")) $("findings").hidden = view !== "findings";
  if (subject) {
    $("subject").value = subject.name;
    for (const tab of tabs) tab.href = address(subject, { view: tab.dataset.view });
    if (subject !== before.subject || value !== before.value) drawTree();
  }
  if (view === "source") return drawSource(subject, { ...state, value });
  $("view").replaceChildren(view === "findings" ? "" : (view === "overview" ? overviewView : unreachedView)(subject));
  document.querySelector("main").scrollTop = 0;
  if (before.view && document.activeElement.id !== "subject") document.querySelector("main").focus();
}

/** The findings are plain HTML. Their values and places become links where the page has the map. */
function linkFindings() {
  for (const node of document.querySelectorAll("#findings [data-value], #findings [data-file]")) {
    const subject = subjects.find(({ name }) => name === node.closest("[data-subject]").dataset.subject);
    const { value, file, line } = node.dataset;
    if (subject && value) node.replaceWith(valueLink(subject, value));
    else if (subject?.byPath.has(file)) node.replaceWith(placeLink(subject, file, line, node.textContent));
  }
}

function followTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = (dark) => {
    document.documentElement.style.colorScheme = dark ? "dark" : "light";
    $("theme").setAttribute("aria-pressed", dark);
  };
  system.addEventListener("change", () => apply(system.matches));
  $("theme").addEventListener("click", () => apply($("theme").getAttribute("aria-pressed") !== "true"));
  apply(system.matches);
}

$("subject").append(...subjects.map(({ name }) => new Option(name, name)));
$("subject").hidden = subjects.length < 2;
$("subject").addEventListener("change", () => {
  location.hash = address(subjects[$("subject").selectedIndex], { view: shown.view });
});
$("features").hidden = !subjects.length;
$("filter").addEventListener("input", drawTree);
$("filter").addEventListener("keydown", (event) => event.key === "Enter" && $("tree").querySelector("a")?.click());
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === $("filter") || event.ctrlKey || event.metaKey) return;
  event.preventDefault();
  $("filter").focus();
  $("filter").select();
});
addEventListener("hashchange", draw);
followTheme();
linkFindings();
draw();
