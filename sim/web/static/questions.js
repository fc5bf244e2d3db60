// The answer pane: the live odds, a button for each study, and the replay.

import {$, fill, h} from "./dom.js";
import {session, stream} from "./session.js";

const vega = new Promise((loaded) => window.vegaEmbed ? loaded() : $("vega").addEventListener("load", loaded));
const PIPS = ["4", "08", "048", "0268", "02468", "023568"];  // places in a grid of three by three

export class Questions {
  view = "odds";  // or "replay", or a study's name
  studies = [];
  // For each view: its `options`; its `answer`, `story` or `problems`; the `version` of the game and
  // the `axes` that those are about; and while it is `running`, its `progress`.
  asked = {odds: {}};
  #drawn = null;
  #charts = [];

  constructor(bench) {
    this.bench = bench;
  }

  reset() {
    for (const {running} of Object.values(this.asked)) running?.abort();
    Object.assign(this, {view: "odds", studies: [], asked: {odds: {}}});
    this.draw();
  }

  // News of the answer that follows the knobs: a new `answer`, its `progress`, or that it `isOld`.
  tellOdds(news) {
    Object.assign(this.asked.odds, news);
    this.draw();
  }

  get #study() {
    return this.studies.find(({name}) => name === this.view);
  }

  get takesAxes() {
    return this.view === "odds" || Boolean(this.#study?.takes_axes);
  }

  draw() {
    const button = (name, help) => h("button", {
      title: help, "aria-pressed": `${name === this.view}`, "data-key": name,
      onclick: () => this.choose(name),
    }, name[0].toUpperCase() + name.slice(1), this.asked[name]?.running && name !== this.view && "…");
    fill($("questions"), button("odds", "Follows the knobs."), button("replay", "Step through one trial."),
      this.studies.map(({name, help}) => button(name, help)));
    const asked = this.asked[this.view], warnings = [...asked.problems ?? [], this.#whyOld(asked)];
    $("axes").hidden = !this.takesAxes;
    $("result").classList.toggle("old", Boolean(asked.isOld || asked.running));
    fill($("asking"),
      this.#study && this.#form(this.#study, asked),
      this.view === "replay" && this.#replayForm(asked),
      (asked.running || (asked.isOld && asked.progress)) && progressBar(asked.progress ?? {}),
      warnings.filter(Boolean).map(({text}) => h("p", {class: "warning"}, text)),
      Object.keys(asked.answer?.changes ?? {}).length > 0 && h("button", {
        class: "primary", "data-key": "apply", onclick: () => this.bench.turn(asked.answer.changes),
      }, asked.answer.met ? "Apply what it found" : "Apply the nearest miss"),
      asked.story && this.#story(asked),
    );
    if (this.#drawn !== asked.answer) this.#drawAnswer(this.#drawn = asked.answer);
  }

  #whyOld({answer, story, version, axes}) {
    if (this.view === "odds" || !(answer || story)) return null;
    if (version !== this.bench.version) return {text: "The game has changed since this answer."};
    if (this.takesAxes && axes !== JSON.stringify(session.axes)) return {text: "The axes have changed since this answer."};
    return null;
  }

  // A view is asked when it is first chosen, unless it needs a goal or would cancel another study.
  choose(name) {
    this.view = name;
    if (!this.asked[name]) {
      this.asked[name] = {options: {}};
      const isBusy = this.studies.some((each) => this.asked[each.name]?.running);
      if (name === "replay" || !(isBusy || this.#study.options.some(({repeats}) => repeats))) this.#ask(name);
    }
    this.draw();
  }

  #form({name, help, options, lacks_axis}, asked) {
    const onsubmit = (event) => {
      event.preventDefault();
      if (asked.running) asked.running.abort();
      else this.#ask(name);
    };
    return h("form", {"data-key": name, onsubmit},
      h("p", {class: "aside"}, help, lacks_axis && " First press ↔ beside each knob that it may change."),
      options.map((option) => field(option, asked.options)),
      h("button", {class: "primary", disabled: lacks_axis && !asked.running}, asked.running ? "Cancel" : "Ask"),
    );
  }

  // The server plays one study and one replay for a page at a time, and cancels the one before.
  async #ask(name) {
    const asked = this.asked[name], running = new AbortController();
    asked.running?.abort();
    Object.assign(asked, {running, problems: null, progress: null});
    this.draw();
    await this.bench.settled();
    const axes = JSON.stringify(session.axes), route = name === "replay" ? "replay" : "study";
    for await (const event of stream(route, {study: name, options: asked.options}, running.signal)) {
      Object.assign(asked, event, event.version && {axes, frame: 0}, event.problems && {answer: undefined});
      this.draw();
    }
    if (asked.running === running) asked.running = null;
    this.draw();
  }

  // The server's HTML comes from the report's renderer, which escapes every name.
  async #drawAnswer(answer) {
    const drawn = h("div", {class: "report drawing"});
    drawn.innerHTML = answer?.html ?? "";
    if (answer) drawn.append(takeAway(answer));
    $("result").append(drawn);  // It is laid out unseen, so that the last answer stays until then.
    const figures = [...drawn.querySelectorAll("figure")];
    if (figures.length) await vega;
    const charts = await Promise.all(figures.map((figure) => vegaEmbed(
      figure.querySelector(".chart"), JSON.parse(figure.querySelector("script").textContent),
      {actions: false, renderer: "svg"},
    )));
    const isLatest = this.#drawn === answer;
    for (const chart of isLatest ? this.#charts : charts) chart.finalize();
    if (!isLatest) return drawn.remove();
    this.#charts = charts;
    for (const other of [...$("result").children]) if (other !== drawn) other.remove();
    drawn.classList.remove("drawing");
  }

  #replayForm(asked) {
    const {bad_outcome: bad} = this.bench;
    const button = (text, options) => h("button", {
      onclick: () => { asked.options = options; this.#ask("replay"); },
    }, text);
    return h("div", {class: "buttons"},
      button("Another trial", {trial: (asked.story?.trial ?? -1) + 1}),
      bad && button(`A typical ${bad}`, {find: bad}));
  }

  #story(asked) {
    const {story: {title, frames}, frame} = asked;
    const go = (text, to) => h("button", {
      "aria-disabled": `${!(to in frames) || to === frame}`,
      onclick: () => { if (to in frames) asked.frame = to; this.draw(); },
    }, text);
    return h("div", {class: "story", "data-key": "story"},
      h("div", {class: "buttons"}, go("Back", frame - 1), go("Next", frame + 1), go("End", frames.length - 1),
        h("span", {class: "aside"}, `${title}: ${frame + 1} of ${frames.length}`)),
      h("div", {"aria-live": "polite"}, frames[frame].map(storyLine)));
  }
}

// One of a study's options, whose value is kept in `given`.
function field({name, help, metavar, default: usual, repeats}, given) {
  const note = (key) => ({target}) => { given[name] = target[key]; };
  const choices = metavar?.match(/^\[(.*)\]$/)?.[1].split("|"), value = given[name] ?? "";
  let control;
  if (!metavar) {
    control = h("input", {type: "checkbox", checked: Boolean(value), oninput: note("checked")});
  } else if (choices) {
    control = h("select", {value, oninput: note("value")},
      h("option", {value: ""}, choices.includes(usual) ? usual : "default"),
      choices.filter((choice) => choice !== usual).map((choice) => h("option", {value: choice}, choice)));
  } else {
    const placeholder = repeats ? help.replace(/\.$/, "") : usual;
    control = h("input", {value, placeholder, class: repeats && "long", oninput: note("value")});
  }
  return h("label", {title: usual ? `${help} Default: ${usual}.` : help}, name.replaceAll("_", " "), control);
}

function progressBar({done, total, stage}) {
  return h("label", {class: "progress aside", "data-key": "progress"}, stage ?? "Working",
    h("progress", total ? {value: done / total} : {"data-key": "unknown"}));
}

function storyLine(line) {
  const depth = line.search(/\S/), parts = line.trim().split(/(?<=\brolls |\): |\bshow |Keep )(\d+(?: \d+)*)(?=[:,;]|$)/);
  return h("p", {class: depth ? "" : "heading", style: `margin-left: ${depth / 2}em`},
    parts.map((part, index) => index % 2 ? part.split(" ").map(die) : part));
}

function die(face) {
  const pips = [...PIPS[face - 1] ?? ""].map((place) =>
    h("i", {style: `grid-area: ${Math.floor(place / 3) + 1} / ${place % 3 + 1}`}));
  return h("span", {class: `die ${pips.length ? "pips" : ""}`, role: "img", "aria-label": face}, pips.length ? pips : face);
}

function takeAway({number, downloads, command, needs}) {
  const copy = async ({target}) => {
    await navigator.clipboard.writeText(command);
    target.textContent = "Copied";
  };
  return h("div", {class: "take-away"},
    h("h2", {}, "Take it away"),
    h("p", {class: "buttons"}, downloads.map((name) => h("a", {href: `results/${number}/${name}`, download: name}, name))),
    h("p", {class: "aside"}, needs.length
      ? `This answer has unsaved changes. To get it again, download ${needs.join(" and ")}, and run:`
      : "To get this answer again, run this in the game's folder:"),
    h("pre", {}, command),
    h("button", {onclick: copy}, "Copy the command"));
}
