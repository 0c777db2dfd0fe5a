// The page. Text from the log reaches it only as text nodes, never as markup.

/** How many characters of an event or an answer are laid out. */
const MAX_TEXT = 20_000;
const MAX_EDITS = 100;
const ROW_HEIGHT = 24;

const $ = (id) => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const grouped = (number) => number.toLocaleString("en");
const plural = (count, noun) => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

let cursor = 0;
/** The lane that Shift and an arrow follow; all of them when undefined. */
let chosen;
const view = { start: 0, span: last < 1000 ? last + 1 : 250 };

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

function tinted(node, colour) {
  node.style.setProperty("--hue", `var(${colour})`);
  return node;
}

/** What the terminal's output escapes too, but for the white space that JSON has between tokens. */
const HIDDEN = /(?![ \t\n\r])[\p{Control}\p{White_Space}\p{Default_Ignorable_Code_Point}\ufff9-\ufffb]/gu;

/** Shortens text, and spells out the characters that would hide or reorder it. */
function legible(text, limit) {
  const escape = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  const shown = text.slice(0, limit).replace(HIDDEN, (hidden) => hidden.split("").map(escape).join(""));
  return text.length > limit ? `${shown}…` : shown;
}

const tokenize = (json) => json.match(/"(?:[^"\\]|\\.)*"?|\{\}|\[\]|[{}[\],:]|[^\s"{}[\],:]+/g) ?? [];

/** The words that follow the kind's name, without ids, to tell one event of a kind from the next. */
function preview({ kind, text }) {
  const tokens = tokenize(legible(text, 600));
  const rest = tokens.slice(tokens.indexOf(JSON.stringify(kind)) + 1);
  const strings = rest.filter((token, index) => token[0] === '"' && rest[index + 1] !== ":" && !/^\S{20,}$/.test(token));
  return strings.map((token) => token.replace(/^"|"$/g, "")).join(" ");
}

/** JSON, indented and coloured. It is not parsed, so numbers and the order of keys stay as stored. */
function pretty(json) {
  const out = new DocumentFragment();
  const tokens = tokenize(legible(json, MAX_TEXT));
  let [depth, plain] = [0, ""];
  const newline = () => `\n${"  ".repeat(Math.max(depth, 0))}`;
  tokens.forEach((token, index) => {
    if (token === "{" || token === "[") plain += token + (depth++, newline());
    else if (token === "}" || token === "]") plain += (depth--, newline()) + token;
    else if (token === ",") plain += token + newline();
    else if (token === ":") plain += ": ";
    else if (tokens[index + 1] === ":") plain += token;
    else {
      out.append(plain, element("span", token[0] === '"' ? "string" : "scalar", token));
      plain = "";
    }
  });
  out.append(plain);
  return out;
}

/** As `JSON.stringify` with sorted keys, but it stops soon after `limit` characters. */
function stringify(value, limit) {
  if (isScalar(value)) {
    return JSON.stringify(typeof value === "string" ? value.slice(0, Math.max(limit, 0) + 1) : value);
  }
  const isList = Array.isArray(value);
  let text = "";
  for (const key of isList ? value.keys() : Object.keys(value).sort()) {
    if (text.length > limit) break;
    text += (text && ",") + (isList ? "" : `${JSON.stringify(key)}:`) + stringify(value[key], limit - text.length);
  }
  return isList ? `[${text}]` : `{${text}}`;
}

const brief = (value) => legible(stringify(value, 200), 200);

function showEdit(lane, edit) {
  const path = edit.path.map((step) => (/^[\w-]+$/.test(step) && typeof step === "string" ? `.${step}` : `[${brief(step)}]`));
  const line = element("pre", "", element("b", "", lane.name), `${path.join("")}: `);
  if ("old" in edit) line.append(element("del", "", brief(edit.old)));
  if ("old" in edit && "new" in edit) line.append(" → ");
  if ("new" in edit) line.append(element("ins", "", ("old" in edit ? "" : "+ ") + brief(edit.new)));
  if ("appended" in edit) line.append(element("ins", "", `+= ${brief(edit.appended)}`));
  return line;
}

function showAnswers() {
  const [edits, states] = [[], []];
  lanes.forEach((lane, index) => {
    const [answer, change] = [lane.answerAt(cursor), lane.changeAt(cursor)];
    const json = stringify(answer, MAX_TEXT);
    const button = $("names").children[index];
    button.ariaPressed = lane === chosen;
    button.lastChild.textContent = legible(json, 60);
    button.lastChild.className = change.fails ? "bad" : "dim";
    const state = element("pre", "", element("b", change.fails ? "bad" : "", lane.name), ": ", pretty(json));
    states[lane === chosen ? "unshift" : "push"](state);
    if (!lane.changedAt(cursor)) return;
    edits.push(...change.edits.slice(0, MAX_EDITS).map((edit) => showEdit(lane, edit)));
    if (change.edits.length > MAX_EDITS) edits.push(element("div", "dim", `and ${change.edits.length - MAX_EDITS} more`));
  });
  $("diff").replaceChildren(...(edits.length ? edits : [element("span", "dim", "No answer changed here.")]));
  $("state").replaceChildren(...states);
}

function eventItem(at) {
  const { position, kind } = row(at);
  const changed = lanes.filter((lane) => lane.changedAt(at));
  const dots = changed.map((lane) => tinted(element("i", ""), lane.changeAt(at).fails ? "--bad" : lane.hue));
  const summary = element("span", "summary", legible(kind, 100), " ", element("span", "dim", preview(row(at))));
  const item = element("li", "", element("span", "position dim", position), summary, ...dots);
  if (at === cursor) item.ariaCurrent = "true";
  item.onclick = () => moveTo(at);
  return item;
}

function gapItem({ line, count }) {
  const text = `gap: ${plural(count, "line")} left out${line ? ` at line ${grouped(line)}` : ""}`;
  return element("li", "gap", element("span", "position"), element("span", "summary", text));
}

function showEvents() {
  const room = Math.max(1, Math.floor($("events").clientHeight / ROW_HEIGHT));
  // Each entry is a row's cursor or a gap. Those nearest to the cursor are shown.
  const entries = [];
  for (let at = Math.max(0, cursor - room); at <= Math.min(last, cursor + room); at++) {
    if (at) entries.push(at);
    if (gaps.has(at)) entries.push(gaps.get(at));
  }
  const first = clamp(entries.indexOf(cursor) - (room >> 1), 0, entries.length - room);
  const items = entries.slice(first, first + room).map((entry) => (typeof entry === "number" ? eventItem(entry) : gapItem(entry)));
  $("events").replaceChildren(...items);

  const { line, time, version, text } = cursor ? row(cursor) : {};
  const about = [`line ${line}`, `version ${version}`, ...(time ? [new Date(time).toJSON()] : [])];
  $("about").textContent = cursor ? about.join(" · ") : "";
  const opening = data.starts_late ? "Before this range." : "Before the first event.";
  $("event").replaceChildren(cursor ? pretty(text) : element("span", "dim", opening));
}

function render() {
  view.span = clamp(Math.round(view.span), Math.min(10, last + 1), last + 1);
  if (cursor < view.start || cursor >= view.start + view.span) view.start = cursor - (view.span >> 1);
  view.start = clamp(Math.round(view.start), 0, last + 1 - view.span);
  $("slider").value = cursor;
  $("slider").ariaValueText = `position ${positionAt(cursor)}`;
  $("position").value = positionAt(cursor);
  $("span").textContent = view.span > last ? "all events in view" : `${plural(view.span, "event")} in view`;
  drawLanes($("lanes"), view, cursor);
  showAnswers();
  showEvents();
}

let bookmark;

function moveTo(target) {
  cursor = clamp(target, 0, last);
  render();
  // Browsers limit how often the address may change.
  clearTimeout(bookmark);
  bookmark = setTimeout(() => history.replaceState(null, "", `#${positionAt(cursor)}`), 250);
}

const moveToPosition = (position) => moveTo(cursorAt(position));

function moveToChange(direction) {
  const nearest = (lane) => lane.changes[direction > 0 ? lane.indexAt(cursor) + 1 : lane.indexAt(cursor - 1)]?.cursor;
  const targets = (chosen ? [chosen] : lanes).map(nearest).filter((target) => target !== undefined);
  if (targets.length) moveTo(direction > 0 ? Math.min(...targets) : Math.max(...targets));
}

function zoom(factor) {
  view.start = cursor - (cursor - view.start) * factor;
  view.span *= factor;
  render();
}

function choose(lane) {
  chosen = lane;
  render();
}

const actions = {
  previous: () => moveTo(cursor - 1),
  next: () => moveTo(cursor + 1),
  "previous-change": () => moveToChange(-1),
  "next-change": () => moveToChange(1),
  "zoom-in": () => zoom(1 / 2),
  "zoom-out": () => zoom(2),
};
for (const [id, action] of Object.entries(actions)) $(id).onclick = action;

addEventListener("keydown", (event) => {
  if (event.target === $("position") || event.ctrlKey || event.metaKey || event.altKey) return;
  const action = {
    ArrowLeft: actions[event.shiftKey ? "previous-change" : "previous"],
    ArrowRight: actions[event.shiftKey ? "next-change" : "next"],
    ArrowUp: () => choose(lanes[(chosen ? lanes.indexOf(chosen) : lanes.length) - 1]),
    ArrowDown: () => choose(lanes[lanes.indexOf(chosen) + 1]),
    Home: () => moveTo(0),
    End: () => moveTo(last),
    "+": actions["zoom-in"],
    "=": actions["zoom-in"],
    "-": actions["zoom-out"],
  }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});

$("lanes").onpointerdown = $("lanes").onpointermove = (event) => {
  if (event.buttons !== 1) return;
  const share = clamp(event.offsetX / $("lanes").clientWidth, 0, 0.9999);
  moveTo(view.start + Math.floor(share * view.span));
};
$("events").onwheel = (event) => {
  event.preventDefault();
  moveTo(cursor + Math.sign(event.deltaY));
};
$("slider").max = last;
$("slider").oninput = () => moveTo($("slider").valueAsNumber);
$("position").onchange = () => moveToPosition($("position").valueAsNumber);
addEventListener("hashchange", () => moveToPosition(Number(location.hash.slice(1))));
addEventListener("resize", render);
matchMedia("(prefers-color-scheme: dark)").onchange = render;

document.title = `${data.title} · foldlog report`;
$("title").textContent = data.title;
$("count").textContent = plural(last, "event");
$("privacy").textContent = !data.redacted ? "not redacted" : `redacted${data.kept.length ? `, except ${data.kept.join(", ")}` : ""}`;
$("privacy").classList.toggle("bad", !data.redacted);
$("events").style.setProperty("--digits", `${String(positionAt(last)).length}ch`);
for (const lane of lanes) {
  const button = tinted(element("button", "", element("b", "", lane.name), element("code", "")), lane.hue);
  button.onclick = () => choose(lane === chosen ? undefined : lane);
  $("names").append(button);
}

function showBadge(id, text, onclick) {
  Object.assign($(id), { hidden: false, textContent: text, onclick });
}

if (data.starts_late || data.stops_early) {
  const range = last ? `: positions ${grouped(positionAt(1))} to ${grouped(positionAt(last))}` : "";
  showBadge("part", `part of a log${range}`);
}

if (data.gaps.length) {
  const leftOut = data.gaps.reduce((sum, gap) => sum + gap.count, 0);
  const earlier = data.gaps.length - gaps.size;
  const counted = `${plural(data.gaps.length, "gap")}${earlier ? ` (${grouped(earlier)} before this range)` : ""}`;
  const [first = 0] = gaps.keys();
  showBadge("gaps", `${counted}: ${plural(leftOut, "line")} left out`, () => moveTo([...gaps.keys()].find((at) => at > cursor) ?? first));
}

const failures = lanes.map((lane) => ({ lane, at: lane.firstFailure })).filter(({ at }) => at !== undefined);
const [failure] = failures.sort((one, other) => one.at - other.at);
const findings = lanes.filter((lane) => lane.wasFailing).map((lane) => `${lane.name} was already failing before this range`);
if (failure) findings.push(`${failure.lane.name} fails at ${grouped(positionAt(failure.at))}`);
const start = failure?.at ?? (findings.length ? 0 : last);
if (findings.length) showBadge("failure", findings.join("; "), () => moveTo(start));

if (location.hash) moveToPosition(Number(location.hash.slice(1)));
else moveTo(start);
