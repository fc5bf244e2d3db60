// The answer pane: the live odds, a button for each study, and the replay.

import {$, fill, h} from "./dom.js";
import {post, session, stream} from "./session.js";

const vega = new Promise((loaded) => window.vegaEmbed ? loaded() : $("vega").addEventListener("load", loaded));
const PIPS = ["4", "08", "048", "0268", "02468", "023568"];  // places in a grid of three by three

export class Questions {
  view = "odds";  // or "replay", or a study's name
  studies = [];
  asked = {};  // by view: its `options`, `answer`, `problems`, `progress`, and the `drafts` it was about
  #drawn = null;
  #charts = [];

  constructor(bench) {
    this.bench = bench;
  }

  reset() {
    for (const {running} of Object.values(this.asked)) running?.abort();
    Object.assign(this, {view: "odds", studies: [], asked: {}});
    this.draw();
  }

  showOdds(answer) {
    this.asked.odds = {answer};
    this.draw();
  }

  draw() {
    const button = (name, help) => h("button", {
      title: help, "aria-pressed": `${name === this.view}`, "data-key": name,
      onclick: () => this.#choose(name),
    }, name[0].toUpperCase() + name.slice(1));
    fill($("questions"), button("odds", "Follows the knobs."), button("replay", "Step through one trial."),
      this.studies.map(({name, help}) => button(name, help)));
    const asked = this.asked[this.view] ?? {}, study = this.studies.find(({name}) => name === this.view);
    const isOld = asked.drafts && asked.drafts !== JSON.stringify([session.drafts, this.bench.stamp]);
    fill($("asking"),
      study && this.#form(study, asked),
      this.view === "replay" && this.#replayForm(asked),
      asked.problems?.map(({text}) => h("p", {class: "warning"}, text)),
      isOld && (asked.answer || asked.story) && h("p", {class: "warning"}, "The game has changed since this answer."),
      Object.keys(asked.answer?.changes ?? {}).length > 0 && h("button", {
        class: "primary", onclick: () => this.bench.turn(asked.answer.changes),
      }, asked.answer.met ? "Apply what it found" : "Apply the nearest miss"),
      asked.story && this.#story(asked),
    );
    if (this.#drawn !== asked.answer) this.#drawAnswer(this.#drawn = asked.answer);
  }

  #choose(name) {
    this.view = name;
    const study = this.studies.find((each) => each.name === name), isNew = !this.asked[name];
    if (name !== "odds") this.asked[name] ??= {options: {}};
    if (isNew && name === "replay") this.#replay({trial: 0});
    if (isNew && study && !study.lacks_axis && !study.options.some(({repeats}) => repeats)) this.#ask(name);
    this.draw();
  }

  #form({name, help, options, lacks_axis}, asked) {
    const {done, total, stage} = asked.progress ?? {};
    const field = (option) => {
      const isSwitch = !option.metavar, key = isSwitch ? "checked" : "value";
      return h("label", {title: option.help, class: isSwitch && "switch"}, option.name.replaceAll("_", " "), h("input", {
        type: isSwitch && "checkbox", [key]: asked.options[option.name] ?? (isSwitch ? false : ""),
        placeholder: option.repeats ? option.help.replace(/\.$/, "") : option.default,
        class: option.repeats && "long",
        oninput: ({target}) => { asked.options[option.name] = target[key]; },
      }));
    };
    const onsubmit = (event) => {
      event.preventDefault();
      if (asked.running) asked.running.abort();
      else this.#ask(name);
    };
    return h("form", {"data-key": name, onsubmit},
      h("p", {class: "aside"}, help, lacks_axis && " First make an axis, with ↔, of each knob that it may change."),
      options.map(field),
      h("button", {class: "primary", disabled: lacks_axis}, asked.running ? "Cancel" : "Ask"),
      asked.running && h("label", {class: "progress"}, stage ?? "Working",
        h("progress", total ? {value: done / total} : {"data-key": "unknown"})),
    );
  }

  async #ask(name) {
    const asked = this.asked[name];
    for (const {running} of Object.values(this.asked)) running?.abort();
    await this.bench.settled();
    const running = new AbortController(), drafts = JSON.stringify([session.drafts, this.bench.stamp]);
    Object.assign(asked, {running, problems: null, progress: null});
    this.draw();
    for await (const event of stream("study", {study: name, options: asked.options}, running.signal)) {
      Object.assign(asked, event, event.answer && {drafts}, event.problems && {answer: undefined});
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

  async #replay(how) {
    await this.bench.settled();
    const drafts = JSON.stringify([session.drafts, this.bench.stamp]), story = await post("replay", how);
    const found = story?.frames ? {story, frame: 0, drafts} : {};
    Object.assign(this.asked.replay, found, {problems: story?.problems});
    this.draw();
  }

  #replayForm({story}) {
    const {bad_outcome: bad} = this.bench;
    return h("div", {class: "buttons"},
      h("button", {onclick: () => this.#replay({trial: (story?.trial ?? -1) + 1})}, "Another trial"),
      bad && h("button", {onclick: () => this.#replay({find: bad})}, `A typical ${bad}`));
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

function takeAway({number, downloads, command, unsaved}) {
  const copy = async ({target}) => {
    await navigator.clipboard.writeText(command);
    target.textContent = "Copied";
  };
  return h("div", {class: "take-away"},
    h("h2", {}, "Take it away"),
    h("p", {class: "buttons"}, downloads.map((name) => h("a", {href: `results/${number}/${name}`, download: name}, name))),
    h("p", {class: "aside"}, unsaved ? "With the YAML above, which has your unsaved changes:" : "In the game's folder:"),
    h("pre", {}, command),
    h("button", {onclick: copy}, "Copy the command"));
}
