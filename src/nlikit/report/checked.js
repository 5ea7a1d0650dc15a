// The page of checked answers. Users' text reaches the page only as text nodes.

const AT_A_TIME = 100;
const FLAGGED = ["unsupported", "contradicted"];
const MARKS = { supported: "marked right", unsupported: "marked wrong" };
const answers = JSON.parse(element("answers").textContent);  // worst first
const labels = new Labels(task, showLabels);
const choices = [...document.querySelectorAll("[data-label]")];
const entries = new Map();  // The list's button for each answer that it shows so far.
let listed = [], current = null;

const labelOf = (answer) => (labels.byItem[answer.row] ?? answer.label) || null;
const nameOf = (answer) => String(answer.given.id ?? answer.row + 1);
const passageOf = (passage) => (typeof passage === "string" ? { text: passage } : passage);
const citesWrongly = (answer) => answer.sentences.some((one) => one.wrongCitations.length);
const counted = (count) => count.toLocaleString("en");

function make(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

function withVerdict(node, verdict) {
  node.dataset.verdict = verdict;
  return node;
}

function verdictOf({ verdict, support }) {
  const text = verdict === "no claim" ? verdict : `${verdict} ${support.toFixed(2)}`;
  return withVerdict(make("span", { className: "verdict" }, text), verdict);
}

// Fills `box` with `text`, in which `wrap` gives the nodes for each of the `spans`. Offsets count code points.
function fill(box, text, spans, wrap) {
  const characters = Array.from(text);
  const cut = (start, end) => characters.slice(start, end).join("");
  let position = 0;
  box.replaceChildren();
  for (const span of [...spans].sort((one, other) => one.start - other.start)) {
    const start = Math.max(span.start, position);
    box.append(cut(position, start), ...wrap(span, cut(start, span.end)));
    position = Math.max(span.end, start);
  }
  box.append(cut(position));
  return box;
}

// The list

function passesFilter(answer, filter) {
  switch (filter) {
    case "all": return true;
    case "flagged": return FLAGGED.includes(answer.verdict);
    case "wrong citation": return citesWrongly(answer);
    case "labelled": return labelOf(answer) !== null;
    case "unlabelled": return labelOf(answer) === null;
    default: return answer.verdict === filter;
  }
}

function searchable(answer) {
  const { contexts, ...others } = answer.given;
  const passages = contexts.flatMap((passage) => Object.values(passageOf(passage)));
  return answer.searchable ??= [...Object.values(others), ...passages].join("\n").toLowerCase();
}

function ordered(order) {
  if (order === "file") return [...answers].sort((one, other) => one.row - other.row);
  if (order === "worst") return answers;
  return answers.filter((one) => one.draw !== null).sort((one, other) => one.draw - other.draw);
}

function showList() {
  const words = element("search").value.trim().toLowerCase();
  listed = ordered(element("order").value)
    .filter((answer) => passesFilter(answer, element("filter").value))
    .filter((answer) => !words || searchable(answer).includes(words));
  element("count").textContent = `${counted(listed.length)} of ${counted(answers.length)} answers`;
  entries.clear();
  element("list").replaceChildren();
  extendList();
  element("detail").hidden = listed.length === 0;
  if (listed.length) show(listed[0]);
}

function extendList() {
  for (const answer of listed.slice(entries.size, entries.size + AT_A_TIME)) {
    const facts = [verdictOf(answer), " ", make("b", { className: "label" }), make("bdi", {}, nameOf(answer))];
    if (citesWrongly(answer)) facts.push(" · wrong citation");
    const start = make("span", { dir: "auto" }, (answer.given.question || answer.given.response).slice(0, 200));
    const button = make("button", { tabIndex: -1, onclick: () => read(answer) }, make("small", {}, ...facts), start);
    entries.set(answer, button);
    element("list").append(make("li", {}, button));
  }
  element("more").hidden = entries.size === listed.length;
  showLabels();
}

// One answer

function show(answer) {
  const place = listed.indexOf(answer);
  while (entries.size <= place) extendList();
  // The list is one stop for the Tab key, and the arrow keys move within it.
  for (const [other, button] of entries) {
    Object.assign(button, { ariaCurrent: other === answer, tabIndex: other === answer ? 0 : -1 });
  }
  current = answer;
  element("previous").disabled = place === 0;
  element("next").disabled = place === listed.length - 1;

  const { id, question, contexts, response: text, ...columns } = answer.given;
  const facts = Object.entries(columns).filter(([, value]) => value !== null && value !== "");
  element("title").replaceChildren("Answer ", make("bdi", {}, nameOf(answer)), ": ", verdictOf(answer));
  element("columns").replaceChildren(
    ...facts.flatMap(([name, value]) => [" · ", make("bdi", {}, `${name}: ${String(value).slice(0, 200)}`)]).slice(1),
  );
  element("asked").hidden = !question;
  element("question").textContent = question ?? "";
  fill(element("answer"), text, answer.sentences, sentenceNodes);
  choose([...answer.sentences].sort((one, other) => one.support - other.support)[0]);
  showLabels();
}

function sentenceNodes(sentence, text) {
  const node = make("span", { className: "sentence", role: "button", tabIndex: 0, title: sentence.verdict }, text);
  node.onclick = () => {
    choose(sentence);
    // On a narrow screen the evidence stands below the answer.
    if (element("passages").getBoundingClientRect().top > innerHeight - 100) element("evidence").scrollIntoView();
  };
  node.onkeydown = (event) => {
    if (event.key !== "Enter" && event.key !== " ") return;
    event.preventDefault();
    choose(sentence);
  };
  sentence.node = withVerdict(node, sentence.verdict);
  const remark = sentence.wrongCitations.length ? "wrong citation" : sentence.reason?.startsWith("code") && sentence.reason;
  return remark ? [node, make("span", { className: "remark" }, `(${remark})`)] : [node];
}

function choose(sentence) {
  for (const one of current.sentences) one.node.ariaPressed = one === sentence;
  element("finding").replaceChildren(...(sentence ? finding(sentence) : ["The answer has no sentence."]));
  showPassages(sentence?.evidence ?? []);
}

function finding(sentence) {
  const lines = [make("p", {}, verdictOf(sentence), sentence.reason ? ` ${sentence.reason}` : " (its support, from 0 to 1)")];
  if (sentence.claim) lines.push(make("p", {}, "The model read it as: ", make("bdi", {}, sentence.claim)));
  for (const fault of sentence.wrongCitations) lines.push(make("p", { className: "warning" }, `Wrong citation: ${fault}.`));
  return lines;
}

// The passage with the closest evidence comes first, and those without any are folded.
function showPassages(evidence) {
  const spans = evidence.map(([passage, start, end], rank) => ({ passage, start, end, rank }));
  const passages = current.given.contexts.map(passageOf);
  const numbers = new Set([...spans.map((span) => span.passage), ...passages.keys()]);
  element("passages").replaceChildren(passages.length ? "" : "Nothing was retrieved.");
  for (const number of numbers) {
    const { text, title, id } = passages[number];
    const own = spans.filter((span) => span.passage === number);
    const marked = (span, part) => [make("mark", { className: span.rank === 0 ? "closest" : "" }, part)];
    const box = fill(make("div", { className: "text", dir: "auto" }), text, own, marked);
    const about = make("bdi", { className: "small" }, title || id || (own.length ? "" : `${text.slice(0, 70)}…`));
    const heading = make("summary", {}, make("b", {}, `Passage ${number + 1}`), " ", about);
    element("passages").append(make("details", { open: own.length > 0 }, heading, box));
    const first = box.querySelector(".closest") ?? box.querySelector("mark");
    if (first) box.scrollTop = first.offsetTop - 48;
  }
}

// On a phone, an answer takes the list's place. The address names it, so that Back and a reload work.
function read(answer) {
  const wasReading = document.body.classList.contains("reading");
  document.body.classList.add("reading");
  show(answer);
  history[wasReading ? "replaceState" : "pushState"](null, "", `#${answer.row + 1}`);
  element("title").focus({ preventScroll: true });
  document.querySelector("main").scrollIntoView();
  revealInList(entries.get(answer));
}

// `scrollIntoView` would move the whole page too.
function revealInList(button) {
  const pane = document.querySelector("nav");
  const { top, bottom } = button.getBoundingClientRect(), frame = pane.getBoundingClientRect();
  pane.scrollTop += Math.min(top - frame.top, 0) + Math.max(bottom - Math.min(frame.bottom, innerHeight), 0);
}

function followAddress() {
  const answer = listed.find((one) => `#${one.row + 1}` === location.hash);
  document.body.classList.toggle("reading", Boolean(answer));
  if (answer) show(answer);
}

const neighbour = (step) => listed[listed.indexOf(current) + step];

// Labels

function showLabels() {
  for (const [answer, button] of entries) {
    const label = labelOf(answer);
    button.querySelector(".label").textContent = label ? `${MARKS[label]} ` : "";
  }
  for (const choice of choices) choice.ariaPressed = current !== null && choice.dataset.label === labelOf(current);
  element("labelled").textContent = `${counted(answers.filter(labelOf).length)} labelled.`;
  element("unstored").hidden = labels.stored;
}

function label(value) {
  if (!element("detail").checkVisibility()) return;  // A key must not label an answer that nobody sees.
  labels.set(current.row, value);
  element("saved").hidden = true;
  showLabels();
}

// The unlabelled answers are saved too, since the estimate needs them. Of a large file, only the random ones are.
function save() {
  labels.read();
  const kept = ordered("file").filter((answer) => answer.draw !== null || labelOf(answer));
  const lines = kept.map((answer) => JSON.stringify({ ...answer.given, label: labelOf(answer) }));
  labels.download("labelled.jsonl", lines, "application/jsonl");
  element("saved").hidden = false;
}

for (const id of ["filter", "order", "search"]) element(id).oninput = showList;
for (const choice of choices) onSingleClick(choice, () => label(choice.dataset.label));
onSingleClick(element("clear"), () => label(""));
onSingleClick(element("export"), save);
element("previous").onclick = () => read(neighbour(-1));
element("next").onclick = () => read(neighbour(1));
element("more").onclick = extendList;
element("to-list").onclick = () => {
  history.replaceState(null, "", "#");
  followAddress();
  entries.get(current).focus();
};
element("list").onkeydown = (event) => {
  const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  if (!step || !neighbour(step)) return;
  event.preventDefault();
  show(neighbour(step));
  entries.get(current).focus();
};
pressWithKeys({ k: element("previous"), j: element("next"), 1: choices[0], 2: choices[1], 0: element("clear") });
addEventListener("popstate", followAddress);
// A browser restores the filters after a reload, but only once the page is shown.
addEventListener("pageshow", () => { showList(); followAddress(); });
showList();
