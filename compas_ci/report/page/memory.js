// What the reader has opened, scrolled to and switched, kept through back, forward and reload.

const memory = { opened: {}, scrolled: {}, source: {}, dark: null, tree: null };
const MEMORY_KEY = `compas-ci ${location.pathname}`;

// A browser may refuse storage. The page then forgets on reload, and works all the same.
try {
  Object.assign(memory, JSON.parse(sessionStorage.getItem(MEMORY_KEY)));
} catch {}

function saveMemory() {
  try {
    sessionStorage.setItem(MEMORY_KEY, JSON.stringify(memory));
  } catch {}
}

/** The names come from the page's data, so none may be taken for a property that every object has. */
const slot = (...names) => JSON.stringify(names);

/** Opens a disclosure as the reader left it. */
function keepOpen(details, name, open = false) {
  details.open = open || Boolean(memory.opened[name]);
  details.querySelector("summary").addEventListener("click", () => (memory.opened[name] = !details.open));
}
