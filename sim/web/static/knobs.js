// The knobs, as the server describes them. `bench` has what they need of the page.

import {$, fill, h} from "./dom.js";
import {session} from "./session.js";

const showingAll = new Set();  // the groups that also show the keys left at their defaults
const unfolded = new Map();  // for each heading that was clicked, whether its groups are listed

export function drawKnobs(bench) {
  const wanted = searchable($("filter").value.trim());
  const groups = bench.groups.filter(({title}) => searchable(title).includes(wanted));
  const headings = [...new Set(groups.map(({heading}) => heading))];
  fill($("groups"),
    headings.map((heading) => section(heading, groups.filter((each) => each.heading === heading), wanted, bench)),
    !groups.length && wanted && h("p", {class: "aside"}, "Nothing has that name."));
  fill($("axes"), Object.entries(session.axes).map(([path, values]) => axis(path, values, bench)));
}

const searchable = (text) => text.toLowerCase().replaceAll("_", " ");

// A long name may wrap after a _ or a dot.
const wrappable = (text) => text.split(/(?<=[_.])/).map((part, index) => [index > 0 && h("wbr"), part]);

// What takes no part starts folded, as it may be a whole bestiary. A search looks inside too.
function section(heading, groups, isSearching, bench) {
  const isOpen = Boolean(isSearching) || (unfolded.get(heading) ?? !groups[0].is_unused);
  const onclick = () => { unfolded.set(heading, !isOpen); drawKnobs(bench); };
  return h("div", {"data-key": heading},
    h("h2", {}, h("button", {class: "title", "aria-expanded": `${isOpen}`, onclick},
      heading, !isOpen && ` (${groups.length})`)),
    isOpen && groups.map((each) => group(each, bench)));
}

function group({id, title, knobs, changed}, bench) {
  const isOpen = session.opened.includes(id), all = showingAll.has(id);
  const others = (knobs ?? []).filter(({main}) => !main).length;
  const toggleAll = () => { showingAll[all ? "delete" : "add"](id); drawKnobs(bench); };
  return h("div", {class: `group ${changed ? "changed" : ""}`, "data-key": id},
    h("button", {class: "title", "aria-expanded": `${isOpen}`, onclick: () => bench.toggle(id)}, title),
    isOpen && knobs?.filter(({main}) => main || all).map((each) => row(each, title, bench)),
    isOpen && others > 0 && h("button", {class: "link", "data-key": "more", onclick: toggleAll},
      all ? "Fewer" : `${others} more`),
  );
}

function row(knob, title, bench) {
  const name = `${title} ${knob.label}`, isAxis = knob.path in session.axes;
  const choices = [...new Set([...bench.known[knob.names] ?? [], ...knob.choices ?? []])];
  const words = choices.filter((choice) => !/^\d+$/.test(choice));
  const values = knob.axis ?? (words.length > 1 ? words : choices).map(yamlWord).join(", ");
  const own = {id: `knob ${knob.path}`, "aria-label": name};
  return h("div", {class: `knob ${knob.kind} ${"saved" in knob ? "changed" : ""}`, "data-key": knob.path},
    h("label", {for: own.id, title: knob.about},
      knob.kind !== "side" && wrappable(knob.label),
      "saved" in knob && h("small", {}, ` was ${shown(knob.saved)}`),
      knob.swept && h("small", {}, " swept by the file")),
    h("div", {class: "control"}, CONTROLS[knob.kind](knob, own, bench, choices)),
    knob.kind !== "side" && h("button", {
      class: "axis", title: "Make it an axis", "aria-label": `Axis of ${name}`,
      "aria-pressed": `${isAxis}`, onclick: () => bench.setAxis(knob.path, isAxis ? null : values),
    }, "↔"),
  );
}

const shown = (value) => (Array.isArray(value) ? value.join(", ") : `${value ?? ""}`) || "none";
const yamlWord = (word) => /^[\w -]+$/.test(word) ? word : JSON.stringify(word);
const byName = new Intl.Collator("en", {numeric: true}).compare;
const option = (value, text = value) => h("option", {value}, text);

// A knob shows its new value at once. The server's answer then confirms it, or puts it back.
function turn(knob, value, bench, pick) {
  knob.value = value;
  bench.turn({[knob.path]: value === "" ? null : value}, pick);
}

const CONTROLS = {
  number(knob, own, bench) {
    const step = (by, sign, word) => h("button", {
      tabindex: -1, "aria-label": `${word} ${own["aria-label"]}`,
      onclick() {
        const value = Math.min(Math.max(Number(knob.value) + by, knob.min), knob.max ?? Infinity);
        if (value !== knob.value) turn(knob, value, bench);
      },
    }, sign);
    const input = h("input", {
      ...own, type: "number", min: knob.min, max: knob.max, value: knob.value ?? "",
      onchange: ({target}) => turn(knob, target.value, bench),
    });
    return [step(-1, "−", "Lower"), input, step(1, "+", "Raise")];
  },
  flag: (knob, own, bench) => h("input", {
    ...own, type: "checkbox", checked: knob.value,
    onchange: ({target}) => turn(knob, target.checked, bench),
  }),
  text: (knob, own, bench) => h("input", {
    ...own, value: knob.value, spellcheck: "false",
    onchange: ({target}) => turn(knob, target.value, bench),
  }),
  choice: (knob, own, bench, choices) => h("select", {
    ...own, value: knob.value, onchange: ({target}) => turn(knob, target.value, bench),
  }, [...new Set([...knob.main && knob.saved === "" ? [""] : [], ...choices, knob.value])]
    .map((choice) => option(choice, choice || "not set"))),
  names: (knob, own, bench) => [
    knob.value.map((name) => h("button", {
      class: "chip", "data-key": name, "aria-label": `Remove ${name} from ${own["aria-label"]}`,
      onclick() {
        $(own.id).focus();
        turn(knob, knob.value.filter((each) => each !== name), bench);
      },
    }, `${name} ×`)),
    picker(knob, own, bench, "Add…", knob.value, (name, pick) =>
      turn(knob, [...knob.value, name], bench, pick)),
  ],
  side: (knob, own, bench) => picker(knob, own, bench, `Add to ${knob.label}`, knob.members, (name, pick) =>
    bench.turn({[`${knob.path}.${/[.=]/.test(name) ? `"${name}"` : name}`]: 1}, pick)),
};

// Offers the game's own names, and then those of the library, which are copied in when picked.
function picker(knob, own, bench, prompt, taken, add) {
  const defined = bench.known[knob.names], lower = new Set(defined.map((name) => name.toLowerCase()));
  const library = Object.entries(bench.library[knob.names] ?? {}).map(([file, names]) =>
    [`Library: ${file}`, file, names.filter((name) => !lower.has(name.toLowerCase()))]);
  const sources = [["This game", null, defined.filter((name) => !taken.includes(name))], ...library];
  const choose = ({target}) => {
    if (!target.value) return;
    const [file, name] = JSON.parse(target.value);
    target.value = "";
    add(name, file && {file, name});
  };
  // In a closed list each key changes the value at once. That is only browsing, and Enter picks.
  let isBrowsing = false;
  const onkey = (event) => {
    isBrowsing = event.key !== "Enter";
    setTimeout(() => { isBrowsing = false; });
    if (!isBrowsing && event.target.value) { event.preventDefault(); choose(event); }
  };
  return h("select", {
    ...own, "aria-label": `Add to ${own["aria-label"]}`, class: "add", "data-key": "add",
    onkeydown: onkey, onkeypress: onkey,
    onchange(event) { if (!isBrowsing) choose(event); },
    onblur({target}) { target.value = ""; },
  }, option("", prompt), sources.filter(([, , names]) => names.length).map(([label, file, names]) =>
    h("optgroup", {label}, names.toSorted(byName).map((name) => option(JSON.stringify([file, name]), name)))));
}

function axis(path, values, bench) {
  return h("div", {class: "axis-row", "data-key": path},
    h("label", {for: `axis ${path}`}, "↔\u00a0", wrappable(path)),
    h("input", {
      id: `axis ${path}`, "aria-label": `Values of ${path}`,
      value: values, spellcheck: "false", title: "Such as 1..5, or a, b, c",
      onchange: ({target}) => bench.setAxis(path, target.value),
    }),
    h("button", {"aria-label": `Remove the axis ${path}`, onclick: () => bench.setAxis(path, null)}, "×"),
  );
}
