// The page: it keeps the knobs, the text and the answer in step.

import {$, fill, h} from "./dom.js";
import {drawKnobs} from "./knobs.js";
import {Questions} from "./questions.js";
import {begin, change, keep, leftDrafts, markSaved, post, session, stream, travel} from "./session.js";

const SYNC_MS = 1000, TYPING_MS = 300;
const NEW_GAME = `name: A new game

combatants:
  hero:
    dice: 3
    armor: leather
  goblin:
    dice: 2

fight:
  heroes: hero
  foes: {goblin: 2}
`;

let live = null;  // aborts the answer that is being sharpened
let edit = null;  // resolves once the server has put the latest change into the text, or saved it
let waiting = null;  // the turns of knobs that were made meanwhile. If it is empty, just ask again.
let typing = null;  // the timer that ends a burst of typing
let stamp = null;  // changes when a file changes on disk
let saved = {}, file = null, problems = [], refusal = [], clashes = {};

const bench = {
  groups: [], known: {}, library: {},
  version: null,  // changes whenever the game does
  turn(changes, pick) {
    // Each turn is sent alone, so that one that is refused takes no other with it.
    const last = waiting?.at(-1);
    if (last && !last.pick && `${Object.keys(last.changes)}` === `${Object.keys(changes)}`) waiting.pop();
    waiting = [...waiting ?? [], {changes, pick}];
    refusal = [];
    drawKnobs(bench);
    ask();
  },
  setAxis(path, values) {
    if (values) session.axes[path] = values;
    else delete session.axes[path];
    if (values && !questions.takesAxes) questions.choose("odds");
    drawKnobs(bench);
    ask();
  },
  toggle(id) {
    const {opened} = session;
    session.opened = opened.includes(id) ? opened.filter((each) => each !== id) : [...opened, id];
    drawKnobs(bench);
    fetchKnobs();
  },
  async settled() {
    while (edit) await edit;
  },
};
const questions = new Questions(bench);

// Send the next waiting turn, if there is one, and follow the answer. A newer call cancels an older
// one, but only once the older one's change is in the text.
async function ask() {
  markOld();
  if (edit) return void (waiting ??= []);
  const {signal} = live = new AbortController(), {drafts, opened} = session;
  const turned = waiting?.shift();
  if (!waiting?.length) waiting = null;
  const finishEdit = turned ? beginEdit() : () => {};
  let isApplied = false;
  for await (const event of stream("live", turned, signal)) {
    if (event.figures && !waiting) showFigures(event);
    if (event.drafts) {
      if (drafts === session.drafts) showChange(event.drafts);
      else waiting = [turned, ...waiting ?? []];  // The text was typed in meanwhile.
      isApplied = true;
      finishEdit();
    }
    if (event.texts) [saved, bench.version] = [event.texts, event.version];
    if (event.groups) {
      problems = [];
      questions.studies = event.studies;
      showControls(event);
      if (opened && opened !== session.opened) fetchKnobs();
    }
    if (event.progress) questions.tellOdds({progress: event.progress});
    if (event.answer) questions.tellOdds({answer: event.answer, isOld: false});
    if (event.problems && turned && !isApplied) [refusal, waiting] = [refused("Not changed", event), waiting ?? []];
    else if (event.problems) [problems, document.body.dataset.state] = [event.problems, "broken"];
    if (event.done) document.body.dataset.state = "done";
    if (!event.progress && !event.figures) draw();
  }
  if (!signal.aborted) questions.tellOdds({progress: null});
  if (session.isOffline) waiting = null;
  finishEdit();
}

const refused = (what, answer) => (answer?.problems ?? []).map(({text}) => ({text: `${what}: ${text}`}));

// Something has changed, so the odds are dimmed until new ones come.
function markOld() {
  if (!edit) live?.abort();
  document.body.dataset.state = "working";
  $("figures").classList.add("old");
  questions.tellOdds({isOld: true, progress: null});
}

// The server describes only the knobs of the open groups.
async function fetchKnobs() {
  await bench.settled();
  const {drafts, opened} = session, controls = await post("knobs");
  if (controls?.groups && drafts === session.drafts && opened === session.opened && !edit) showControls(controls);
}

// While the server works on the drafts, nothing else may send them. Returns the function that ends that.
function beginEdit() {
  let resolve;
  const mine = edit = new Promise((given) => { resolve = given; });
  return () => {
    if (edit !== mine) return;
    edit = null;
    resolve();
    if (waiting) ask();
  };
}

// Take the server's drafts, and bring the first changed line into view.
function showChange(drafts) {
  const before = (name) => session.drafts[name]?.text ?? drafts[name].base;
  const changed = Object.keys(drafts).find((name) => drafts[name].text !== before(name));
  const old = changed && before(changed).split("\n");
  if (JSON.stringify(drafts) !== JSON.stringify(session.drafts)) change(drafts);
  if (changed) reveal(changed, drafts[changed].text.split("\n").findIndex((line, k) => line !== old[k]) + 1);
}

function showControls(controls) {
  Object.assign(bench, controls);
  session.opened ??= controls.groups.filter(({knobs}) => knobs).map(({id}) => id);
  drawKnobs(bench);
}

function showFigures({figures, trials, is_rough, is_swept}) {
  $("figures").classList.remove("old");
  fill($("figures"), figures.map(({label, text, interval, change, is_share}, index) =>
    h("div", {class: index ? "figure" : "figure main", "data-key": label},
      h("span", {class: "label"}, label, is_swept && !index && ", with the knobs as they stand"),
      h("b", {}, text),
      h("span", {class: "change"}, change && `${change}${is_share ? " points" : ""}${index ? "" : " from saved"}`),
      !index && h("span", {class: "aside"}, `${interval}, ${trials.toLocaleString("en")} trials`, is_rough && " so far"))));
}

const textOf = (name) => session.drafts[name]?.text ?? saved[name] ?? "";

function draw() {
  const unsaved = Object.keys(session.drafts);
  $("undo").disabled = !session.past.length;
  $("redo").disabled = !session.future.length;
  $("save").disabled = !unsaved.length || session.isOffline;
  $("knobs").inert = session.isOffline || problems.some(({line}) => line);
  document.title = `${unsaved.length ? "• " : ""}${session.scenario ?? "Wildkeep"}`;
  const names = [...new Set([...Object.keys(saved), ...unsaved])];
  if (!names.includes(file)) file = session.scenario;
  fill($("file"), names.map((name) => h("option", {value: name}, name, unsaved.includes(name) && " •")));
  $("file").value = file;
  if ($("yaml").value !== textOf(file)) {
    const {selectionStart, scrollTop} = $("yaml");
    Object.assign($("yaml"), {value: textOf(file), selectionStart, selectionEnd: selectionStart, scrollTop});
  }
  drawGutter();
  drawNotices();
  questions.draw();
}

function drawGutter() {
  const wrong = new Set(problems.filter((each) => each.file === file).map(({line}) => line));
  const asSaved = new Set((session.drafts[file]?.base ?? textOf(file)).split("\n"));
  fill($("gutter"), textOf(file).split("\n").map((line, k) =>
    h("div", {class: wrong.has(k + 1) ? "wrong" : !asSaved.has(line) && "changed"}, k + 1)));
  $("gutter").scrollTop = $("yaml").scrollTop;
}

function drawNotices() {
  const problem = ({text, file: name, line}) => h("p", {class: "problem"},
    line && h("button", {class: "link", onclick: () => reveal(name, line, true)}, `${name}, line ${line}`), " ", text);
  fill($("notices"),
    session.isOffline && h("p", {class: "problem"},
      "The server has stopped. Your changes are kept in this browser: run sim serve again, and they come back."),
    refusal.map(({text}) => problem({text})),
    problems.map(problem),
    Object.entries(clashes).map(([name, places]) => h("div", {class: "clash"},
      h("p", {}, `${name} was changed elsewhere, in lines that you have changed too.`), places.map(clash))),
    Object.keys(clashes).length > 0 && h("p", {class: "clash buttons", "data-key": "choice"},
      h("button", {onclick: () => sync("mine")}, "Keep my lines"),
      h("button", {onclick: () => sync("theirs")}, "Take the lines on disk")),
  );
}

function clash({line, mine, theirs}) {
  const side = (title, text) => h("div", {}, h("small", {}, title), h("pre", {}, text || "(nothing)"));
  return h("div", {class: "sides"}, side(`Mine, at line ${line}`, mine), side("On disk", theirs));
}

function reveal(name, line, focus) {
  file = name;
  if (focus) showPane("text");
  draw();
  const editor = $("yaml"), top = ($("gutter").children[line - 1]?.offsetTop ?? 0);
  if (focus) {
    const start = textOf(name).split("\n").slice(0, line - 1).join("\n").length + (line > 1);
    editor.focus();
    editor.setSelectionRange(start, start);
  }
  if (top < editor.scrollTop || top > editor.scrollTop + editor.clientHeight - 40) {
    editor.scrollTop = top - editor.clientHeight / 3;
  }
}

// On a narrow screen, one pane shows at a time.
function showPane(pane) {
  document.body.dataset.pane = pane;
  fill($("panes"), ["Knobs", "Text", "Answer"].map((name) => h("button", {
    "aria-pressed": `${name.toLowerCase() === pane}`, onclick: () => showPane(name.toLowerCase()),
  }, name)));
  dispatchEvent(new Event("resize"));  // Charts that were hidden had no width.
}

// Pick up edits made elsewhere. `side` says whose lines win where they clash with ours.
async function sync(side) {
  await bench.settled();
  const {drafts, scenario} = session;
  const found = scenario && await post("sync", {keep: side});
  if (!found?.stamp || drafts !== session.drafts || edit) return;
  const isMerged = JSON.stringify(found.drafts) !== JSON.stringify(drafts);
  const isNew = isMerged || (stamp && stamp !== found.stamp);
  const isNews = isNew || JSON.stringify(clashes) !== JSON.stringify(found.clashes);
  if (Object.keys(clashes).length && !Object.keys(found.clashes).length) refusal = [];
  [stamp, clashes] = [found.stamp, found.clashes];
  if (isMerged) (side ? change : keep)(found.drafts);
  if (isNew) ask();
  if (isNews) draw();
}

async function save() {
  await sync();
  await bench.settled();
  const {drafts} = session;
  if (!Object.keys(drafts).length) return;
  const finishEdit = beginEdit(), answer = await post("save");
  refusal = refused("Not saved", answer);
  if (answer?.saved) {
    for (const [name, {text}] of Object.entries(drafts)) saved[name] = text;
    markSaved(drafts);
  } else if (answer?.saved === false) {
    refusal = [{text: "Not saved: a file has changed on disk."}];
  }
  finishEdit();
  await sync();
  draw();
}

async function goBack(isUndo) {
  await bench.settled();
  travel(...isUndo ? [session.past, session.future] : [session.future, session.past]);
  refusal = [];
  draw();
  ask();
}

function typed() {
  const base = file in session.drafts ? session.drafts[file].base : saved[file], text = $("yaml").value;
  const drafts = {...session.drafts, [file]: {base, text}};
  if (text === base) delete drafts[file];
  (typing ? keep : change)(drafts);  // A burst of typing is one step to undo.
  clearTimeout(typing);
  typing = setTimeout(() => { typing = null; ask(); }, TYPING_MS);
  refusal = [];
  markOld();
  draw();
}

async function showStart(copyExamples) {
  const {scenarios = [], problems: failed = []} = await post("scenarios", {copy_examples: copyExamples}) ?? {};
  const unsaved = (await leftDrafts()).map(({scenario}) => scenario);
  const names = [...new Set([...unsaved, ...scenarios])];
  let fresh = "game.yaml";
  for (let number = 2; names.includes(fresh); number++) fresh = `game-${number}.yaml`;
  fill($("start"),
    h("h2", {}, names.length ? "Open a scenario" : "There is no game in this folder yet"),
    h("p", {class: "aside"}, session.folder),
    failed.map(({text}) => h("p", {class: "warning"}, text)),
    h("ul", {}, names.map((name) => h("li", {},
      h("a", {href: `#${encodeURIComponent(name)}`}, name, unsaved.includes(name) && h("small", {}, " unsaved changes"))))),
    h("p", {class: "buttons"},
      h("button", {class: "primary", onclick: () => { history.pushState(null, "", `#${fresh}`); route(NEW_GAME); }}, "Start a new game"),
      !names.length && h("button", {onclick: () => showStart(true)}, "Copy the examples here")));
}

// The address names the open scenario. `text` is that of a new one.
async function route(text) {
  await bench.settled();
  live?.abort();
  clearTimeout(typing);
  typing = null;
  const scenario = decodeURIComponent(location.hash.slice(1)) || null;
  await begin(scenario);
  if (text) keep({[scenario]: {base: null, text}});
  [saved, file, problems, refusal, clashes, stamp] = [{}, scenario, [], [], {}, null];
  for (const id of ["figures", "groups", "axes"]) fill($(id));
  questions.reset();
  $("start").hidden = Boolean(scenario);
  $("bench").hidden = $("actions").hidden = $("scenario").hidden = !scenario;
  $("scenario").textContent = scenario;
  draw();
  if (!scenario) return showStart();
  markOld();
  await sync();
  ask();
}

$("undo").onclick = () => goBack(true);
$("redo").onclick = () => goBack(false);
$("save").onclick = save;
$("filter").oninput = () => drawKnobs(bench);
$("file").onchange = () => { file = $("file").value; draw(); };
$("yaml").oninput = typed;
$("yaml").onscroll = () => { $("gutter").scrollTop = $("yaml").scrollTop; };
session.onconnection = draw;
addEventListener("hashchange", () => route());
addEventListener("focus", () => sync());  // The designer may be back from an editor.
addEventListener("keydown", (event) => {
  const key = (event.ctrlKey || event.metaKey) && event.key.toLowerCase();
  if (!["s", "z", "y"].includes(key) || (key !== "s" && event.target.isTypedIn)) return;
  event.preventDefault();
  if (event.target.isTypedIn) event.target.dispatchEvent(new Event("change"));
  if (key === "s") save();
  else goBack(key === "z" && !event.shiftKey);
});

const game = await post("game");
[session.folder, bench.library] = [game.folder, game.library];
const first = game.first ?? (await leftDrafts())[0]?.scenario;
if (first && !location.hash) history.replaceState(null, "", `#${encodeURIComponent(first)}`);
showPane("knobs");
await route();
for (;;) {
  await new Promise((resolve) => setTimeout(resolve, SYNC_MS));
  if (!document.hidden) await sync();
}
