// The list shows the queue, the hits of a search, or one whole page. Text only ever goes into
// `textContent` and `value`.
const [list, scan, search, status] = ["list", "scan", "search", "status"].map(id => document.getElementById(id));
const clone = id => document.getElementById(id).content.firstElementChild.cloneNode(true);
const control = row => row?.querySelector("input:not([hidden]), select, button");
let kinds = [], marks = [], back = null, more = null;
// Saves go one at a time, in order. Views are numbered, so that a late answer cannot replace a newer one.
let saving = Promise.resolve(), unsaved = 0, view = 0;
// Whether the user has turned to the search field since the last view was asked for.
let searching = false;

function say(message, failed = false) {
  status.textContent = message;
  status.classList.toggle("failed", failed);
}

async function ask(path, options) {
  const response = await fetch(path, options).catch(() => { throw new Error("the server does not answer"); });
  const body = await response.json();
  if (!response.ok) throw new Error(body.detail);
  return body;
}

// Null if the user has gone elsewhere meanwhile, or if a row holds text that could not be saved.
async function open(path) {
  const own = ++view;
  searching = false;
  document.activeElement.dispatchEvent(new Event("change"));
  await saving;
  const failed = list.querySelector(".failed");
  if (failed && !confirm("A correction was not saved. Leave it?")) return control(failed).focus();
  const answer = await ask(path);
  if (own !== view) return null;
  list.replaceChildren();
  scan.classList.add("empty");
  marks = [], more = null;
  say("");
  return answer;
}

// A view that arrives late leaves the keys with the search, or its words would be saved as a correction.
function startAt(row) {
  if (!searching || document.activeElement !== search) control(row)?.focus();
}

async function showQueue() {
  const answer = await open("/api/queue");
  if (!answer) return;
  back = null;
  kinds = answer.kinds;
  extendQueue(answer.items);
  if (!answer.items.length) say("Nothing is left to review.");
  startAt(list.firstChild);
}

function extendQueue(items) {
  list.append(...items.map(itemRow));
  const own = view, last = items.at(-1);
  more = last && (async () => {
    more = null;
    const answer = await ask(`/api/queue?confidence=${last.rank[0]}&after=${last.rank[1]}`);
    if (own === view) extendQueue(answer.items);
  });
}

async function showHits(words) {
  const hits = await open(`/api/search?q=${encodeURIComponent(words)}`);
  if (!hits) return;
  back = showQueue;
  for (const hit of hits) {
    const row = list.appendChild(clone("hit"));
    row.querySelector(".where").textContent = `${hit.file} · page ${hit.page}`;
    row.querySelector(".snippet").textContent = hit.snippet;
    row.onclick = () => showPage(hit.id, null, words, () => showHits(words));
    control(row).onfocus = async () => {
      const page = await ask(pagePath(hit.id, words));
      if (row.contains(document.activeElement)) draw(page.items[0], page.marks, []);
    };
  }
  say(hits.length ? `${hits.length} ${hits.length > 1 ? "pages" : "page"}` : "No page has these words.");
  startAt(list.firstChild);
}

const pagePath = (page, words) => `/api/pages/${page}?q=${encodeURIComponent(words)}`;
const overlap = (a, b) => a[0] < b[2] && b[0] < a[2] && a[1] < (b[1] + b[3]) / 2 && (b[1] + b[3]) / 2 < a[3];

async function showPage(page, node, words, cameFrom) {
  const answer = await open(pagePath(page, words));
  if (!answer) return;
  back = cameFrom, marks = answer.marks;
  list.append(...answer.items.map(itemRow));
  const wanted = ({ item }) => item.node === node || (marks[0] && overlap(item.place, marks[0]));
  startAt([...list.children].find(wanted) ?? list.firstChild);
}

function draw(item, marked, outlines) {
  const [image, boxes] = scan.children, [width, height] = item.size;
  scan.classList.remove("empty");
  scan.setAttribute("viewBox", `0 0 ${width} ${height}`);
  setAll(image, { width, height, preserveAspectRatio: "none" });
  if (image.getAttribute("href") !== `/images/${item.page}`) image.setAttribute("href", `/images/${item.page}`);
  boxes.replaceChildren(...[...outlines, ...marked.map(box => ["mark", box])].map(([name, [x, y, right, bottom]]) =>
    setAll(document.createElementNS(scan.namespaceURI, "rect"), { class: name, x, y, width: right - x, height: bottom - y })));
  boxes.querySelector(".current, .mark")?.scrollIntoView({ block: "center" });
}

function setAll(element, attributes) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

function itemRow(item) {
  const row = clone("item"), [input, select] = row.querySelectorAll("input, select");
  row.querySelector(".where").textContent = `${item.file} · page ${item.number}`;
  row.querySelector("img").src = `/images/${item.page}/${item.node}`;
  select.append(...kinds.map(kind => new Option(kind.replace("_", " "), kind)));
  fill(row, item);
  input.onchange = () => input.value !== row.sent && save(row, row.item.field, input.value);
  select.onchange = () => select.value !== row.item.region.kind && save(row, "kind", select.value);
  row.addEventListener("focusin", () => {
    row.scrollIntoView({ block: "center" });
    draw(row.item, marks, [["region", row.item.region.place], ["current", row.item.place]]);
    if (!row.nextSibling?.nextSibling?.nextSibling?.nextSibling) more?.();
  });
  return row;
}

function fill(row, item) {
  const [input, select] = row.querySelectorAll("input, select"), corrected = typeof item.machine === "string";
  // What the user has typed since stays.
  if (!row.item || (input.value === row.item.value && row.sent === input.value) || row.undone) input.value = row.sent = item.value ?? "";
  row.item = item, row.undone = false;
  input.hidden = !item.field;
  input.ariaLabel = item.field === "latex" ? "LaTeX" : "Text";
  input.placeholder = item.field === "latex" ? "LaTeX" : "No text";
  if (!unsaved) select.value = item.region.kind;
  row.classList.toggle("whole", item.field !== "text");
  row.classList.toggle("saved", corrected);
  row.querySelector(".note").textContent = !corrected
    ? (typeof item.confidence === "number" ? `${Math.floor(100 * item.confidence)}% sure` : "")
    : item.machine === item.value ? "confirmed" : `was read as: ${item.machine}`;
}

// A value of null takes the correction back.
function save(row, field, value) {
  const { page } = row.item, { node, box } = field === "kind" ? row.item.region : row.item;
  if (field !== "kind") row.sent = value;
  unsaved++;
  saving = saving.then(async () => {
    try {
      const options = { method: "PUT", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ field, value, box }) };
      const answer = await ask(`/api/pages/${page}/${node}`, options).finally(() => unsaved--);
      row.undone = value === null && field !== "kind";
      row.classList.remove("failed");
      refresh(row, answer.items);
      say(answer.warning ?? (value === null ? "Taken back." : "Saved."), Boolean(answer.warning));
    } catch (error) {
      row.classList.add("failed");
      row.sent = undefined;
      say(`Not saved: ${error.message}`, true);
    }
  });
}

// A new kind can give a region a field for LaTeX or for text, and LaTeX takes its lines away.
function refresh(changed, items) {
  const { page, region } = changed.item, fresh = new Map(items.map(item => [item.node, item]));
  const rows = [...list.children].filter(row => row.item?.page === page), shown = new Set(rows.map(row => row.item.node));
  const own = items.filter(item => item.region.node === region.node);
  const added = own.filter(item => !shown.has(item.node) && (item.field === "latex" ? region.kind !== "formula" : !fresh.has(changed.item.node)));
  if (changed.isConnected) changed.after(...added.map(itemRow));
  for (const row of rows) {
    if (fresh.has(row.item.node)) {
      fill(row, fresh.get(row.item.node));
    } else {
      if (row.contains(document.activeElement)) control(row.nextSibling ?? row.previousSibling)?.focus();
      row.remove();
    }
  }
}

document.addEventListener("keydown", event => {
  if (event.isComposing || event.altKey) return;
  const { target } = event, row = target.closest("li"), onKind = target.matches("select");
  const key = (event.ctrlKey || event.metaKey ? "Ctrl+" : "") + event.key;
  const next = () => control(row ? row.nextSibling : list.firstChild)?.focus();
  if (key === "Ctrl+k") searching = true, search.select();
  else if (key === "Escape" && back) back();
  else if (key === "Escape" && !row) next();
  else if (key === "Enter" && target === search) search.value.trim() ? showHits(search.value) : showQueue();
  else if (key === "ArrowDown" && !onKind) next();
  else if (key === "ArrowUp" && !onKind) control(row?.previousSibling)?.focus();
  else if (!row?.item) return;
  else if (key === "Ctrl+Enter") showPage(row.item.page, row.item.node, "", back ?? showQueue);
  else if (key === "Ctrl+u") save(row, onKind ? "kind" : row.item.field, null);
  else if (key === "Enter") {
    if (!onKind) save(row, row.item.field, target.value);
    if (onKind && row.item.field) control(row).focus(); else next();
  } else return;
  event.preventDefault();
});
search.onfocus = search.oninput = search.onpointerdown = () => { searching = true; };
list.onscroll = () => list.scrollTop + 2 * list.clientHeight > list.scrollHeight && more?.();
document.getElementById("queue").onclick = showQueue;
addEventListener("unhandledrejection", event => say(event.reason.message, true));
addEventListener("beforeunload", event => {
  document.activeElement.dispatchEvent(new Event("change"));
  if (unsaved || list.querySelector(".failed")) event.preventDefault();
});
showQueue();
