// The open scenario's unsaved changes, their history, and the requests that carry them.

const token = location.pathname.split("/")[1];
const page = `${token} ${crypto.randomUUID()}`;

export const session = {
  folder: "",
  scenario: null,
  drafts: {},  // for each changed file, its `text`, and the `base` on disk that it began from
  axes: {},  // for each path that is an axis, its values as --sweep takes them
  opened: null,  // the groups of knobs that are open
  past: [],
  future: [],
  isOffline: false,
  onconnection() {},
};

async function send(route, extra, signal) {
  const {scenario, drafts, opened} = session;
  const axes = Object.entries(session.axes).map(([path, values]) => `${path}=${values}`);
  const body = JSON.stringify({page, scenario, drafts, axes, opened, ...extra});
  const headers = {"Content-Type": "application/json"};
  const response = await fetch(route, {method: "POST", headers, body, signal}).catch(() => null);
  if (signal?.aborted) return null;
  // A server that was started again has another token, and refuses this page in HTML.
  const isOurs = Boolean(response?.headers.get("Content-Type").includes("json"));
  const isOffline = !response || (response.status === 403 && !isOurs);
  if (isOffline !== session.isOffline) {
    session.isOffline = isOffline;
    session.onconnection();
  }
  if (isOffline || isOurs) return isOffline ? null : response;
  return Response.json({problems: [{text: `The server said: ${response.statusText}`}]});
}

// The server's answer, or null if it has stopped.
export async function post(route, extra) {
  return (await send(route, extra))?.json().catch(() => null) ?? null;
}

// The events of a long answer. They end early if `signal` aborts, or the server stops.
export async function* stream(route, extra, signal) {
  const response = await send(route, extra, signal);
  const reader = response?.body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (reader) {
    const {value} = await reader.read().catch(() => ({}));
    const lines = (rest + (value ?? "")).split("\n");
    rest = lines.pop();
    for (const line of lines) if (!signal.aborted) yield JSON.parse(line);
    if (value === undefined) break;
  }
  if (rest && !response.ok) yield JSON.parse(rest);
}

// Each tab stores its drafts in the browser, and holds a lock for as long as it lives. Drafts whose
// tab has gone, or whose server has, go to the next tab that opens their scenario.
navigator.locks.request(page, () => new Promise(() => {}));
const lastPage = sessionStorage.getItem("page");
sessionStorage.setItem("page", page);
const storageKey = (scenario, owner) => JSON.stringify([session.folder, scenario, owner]);

export async function leftDrafts() {
  const alive = new Set((await navigator.locks.query()).held.map(({name}) => name));
  if (performance.getEntriesByType("navigation")[0].type === "reload") alive.delete(lastPage);
  return Object.keys(localStorage)
    .filter((key) => key.startsWith("["))
    .map((key) => JSON.parse(key))
    .filter(([folder]) => folder === session.folder)
    .filter(([, , owner]) => owner === page || !alive.has(owner) || !owner.startsWith(token))
    .map(([, scenario, owner]) => ({scenario, owner}))
    .sort((a, b) => [page, lastPage].includes(b.owner) - [page, lastPage].includes(a.owner));
}

export async function begin(scenario) {
  const left = (await leftDrafts()).find((each) => each.scenario === scenario);
  Object.assign(session, {scenario, drafts: {}, axes: {}, opened: null, past: [], future: []});
  if (left) {
    const key = storageKey(scenario, left.owner);
    const drafts = JSON.parse(localStorage.getItem(key));
    localStorage.removeItem(key);
    change(drafts);
  }
}

// Replace the drafts, without a step in the history.
export function keep(drafts) {
  const key = storageKey(session.scenario, page);
  session.drafts = drafts;
  if (Object.keys(drafts).length) localStorage.setItem(key, JSON.stringify(drafts));
  else localStorage.removeItem(key);
}

export function change(drafts) {
  session.past.push(session.drafts);
  session.future = [];
  keep(drafts);
}

export function travel(from, to) {
  if (!from.length) return;
  to.push(session.drafts);
  keep(from.pop());
}

// After a Save, every state is restated against the new files, so that Undo can go back past it.
export function markSaved(saved) {
  const restated = (drafts) => {
    const next = {...drafts};
    for (const [name, draft] of Object.entries(saved)) {
      const text = drafts[name]?.text ?? draft.base ?? draft.text;
      if (text === draft.text) delete next[name];
      else next[name] = {base: draft.text, text};
    }
    return next;
  };
  session.past = session.past.map(restated);
  session.future = session.future.map(restated);
  keep(restated(session.drafts));
}
