// Draws the topics of a report from the JSON that report.explorerData describes.
// Stored text reaches the page only as text nodes and titles, never as markup.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const byId = id => document.getElementById(id);
const state = {topic: 0, lambda: data.lambda, search: ""};
const svgTags = new Set(["svg", "g", "circle", "text", "title", "path", "rect"]);

function make(tag, attributes, ...children) {
  const node = svgTags.has(tag) ? document.createElementNS(byId("map").namespaceURI, tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, value);
  }
  node.append(...children);
  return node;
}

const percent = share => (100 * share).toFixed(1) + "%";
const heading = z => data.topics[z].name ? `${z + 1}. ${data.topics[z].name}` : `Topic ${z + 1}`;
const isSought = text => state.search !== "" && text.toLowerCase().includes(state.search);

// allTerms lists the terms of one type that the page knows for a topic.
function allTerms(z, type) {
  const vocabulary = data.types[type];
  const list = data.topics[z].terms[type];
  return list.indexes.map((index, i) => ({
    name: vocabulary.terms[index],
    probability: list.probabilities[i],
    marginal: vocabulary.marginals[index],
  }));
}

// topTerms ranks them by relevance (Sievert and Shirley 2014).
function topTerms(z, type) {
  const relevance = term => Math.log(term.probability) - (1 - state.lambda) * Math.log(term.marginal);
  return allTerms(z, type).sort((a, b) => relevance(b) - relevance(a)).slice(0, data.types[type].shown);
}

function matches(z) {
  const topic = data.topics[z];
  const terms = data.types.flatMap((_, type) => allTerms(z, type).map(term => term.name));
  return state.search === "" || [topic.name, ...terms, ...topic.documents.flatMap(d => [d.name, d.title])].some(isSought);
}

function select(z) {
  state.topic = z;
  draw();
}

function drawMap() {
  byId("map").replaceChildren(...data.topics.map((topic, z) => {
    const tip = `${heading(z)}: ${topTerms(z, 0).slice(0, 6).map(term => term.name).join(", ")}`;
    const group = make("g", {class: `${z === state.topic ? "chosen" : ""} ${matches(z) ? "" : "faded"}`},
      make("title", {}, tip),
      make("circle", {cx: topic.x, cy: topic.y, r: topic.radius}),
      make("text", {x: topic.x, y: topic.y, style: `font-size:${Math.min(3.2, 1.1 * topic.radius)}px`}, z + 1));
    group.addEventListener("click", () => select(z));
    return group;
  }));
}

// termBars sets a term's probability in the topic against that in all topics.
function termBars(z, type) {
  const terms = topTerms(z, type);
  const most = Math.max(...terms.flatMap(term => [term.probability, term.marginal]));
  const rows = terms.map(term => make("li", {class: isSought(term.name) ? "sought" : "", title: `${term.name}: ${term.probability} in this topic, ${term.marginal} in all`},
    make("span", {}, term.name),
    make("i", {style: `--own:${percent(term.probability / most)};--all:${percent(term.marginal / most)}`})));
  return make("div", {}, make("h4", {}, data.types[type].name), make("ol", {class: "bars"}, ...rows));
}

// curve returns a topic's prevalence as points in a box, whose top is the highest.
function curve(z, width, height) {
  const periods = data.timeline.periods;
  const first = periods[0].time;
  const span = periods.at(-1).time - first || 1;
  const most = Math.max(...periods.map(period => period.prevalence[z]));
  const points = periods.map(period => ({period, x: width * (period.time - first) / span, y: height * (1 - period.prevalence[z] / most)}));
  const line = points.map(point => `${point.x.toFixed(1)} ${point.y.toFixed(1)}`).join("L");
  const shapes = [make("path", {class: "under", d: `M0 ${height}L${line}L${width} ${height}z`}), make("path", {class: "line", d: "M" + line})];
  return {points, most, shapes};
}

function timeChart(z) {
  const width = 480, height = 110;
  const {points, most, shapes} = curve(z, width, height);
  const dots = points.map(({period, x, y}) => make("circle", {cx: x, cy: y, r: 3},
    make("title", {}, `${period.name}: ${percent(period.prevalence[z])} of ${period.documents} documents`)));
  const every = Math.ceil(points.length / 6);
  const ticks = points.filter((_, i) => i % every === 0).map(({period, x}) => make("text", {x, y: height + 20}, period.name));
  return make("div", {id: "timeline"}, make("h4", {}, `Prevalence by ${data.timeline.relation}`),
    make("svg", {viewBox: `-58 -10 ${width + 84} ${height + 36}`}, make("rect", {class: "area", width, height}), ...shapes, ...dots, ...ticks,
      make("text", {class: "y", x: -6, y: 0}, percent(most)), make("text", {class: "y", x: -6, y: height}, "0")));
}

function documentList(z) {
  const items = data.topics[z].documents.map(d => make("li", {class: isSought(d.title) || isSought(d.name) ? "sought" : ""},
    d.title || d.name, make("small", {}, (d.title ? ` ${d.name} ·` : "") + " " + percent(d.probability))));
  return make("div", {}, make("h4", {}, "Best documents"), make("ol", {class: "documents"}, ...items));
}

function drawDetail() {
  const z = state.topic;
  const topic = data.topics[z];
  const facts = percent(topic.share) + (topic.coherence === null ? "" : ` · coherence ${topic.coherence.toFixed(2)}`);
  const lists = data.types.map((_, type) => termBars(z, type));
  byId("detail").replaceChildren(make("h3", {}, heading(z), make("span", {}, facts)), lists[0]);
  byId("others").replaceChildren(...lists.slice(1));
  byId("context").replaceChildren(...(data.timeline ? [timeChart(z)] : []), ...(topic.documents.length ? [documentList(z)] : []));
}

function card(z) {
  const terms = topTerms(z, 0).slice(0, 10).flatMap((term, i) => [i ? ", " : "", isSought(term.name) ? make("mark", {}, term.name) : term.name]);
  const sparkline = data.timeline ? [make("svg", {viewBox: "0 -1 200 26", preserveAspectRatio: "none"}, ...curve(z, 200, 24).shapes)] : [];
  const button = make("button", {class: `topic ${z === state.topic ? "chosen" : ""}`},
    make("h3", {}, heading(z), make("span", {}, percent(data.topics[z].share))), make("p", {}, ...terms), ...sparkline);
  button.addEventListener("click", () => {
    select(z);
    byId("explorer").scrollIntoView({block: "nearest"});
  });
  return button;
}

const matching = () => [...data.topics.keys()].filter(matches);

function draw() {
  const found = matching();
  byId("lambda-value").textContent = state.lambda.toFixed(2);
  byId("found").textContent = state.search === "" ? "" : `${found.length} of ${data.topics.length} topics`;
  byId("cards").replaceChildren(...found.map(card));
  drawMap();
  drawDetail();
}

byId("lambda").addEventListener("input", event => {
  state.lambda = event.target.valueAsNumber;
  draw();
});
byId("search").addEventListener("input", event => {
  state.search = event.target.value.trim().toLowerCase();
  select(matches(state.topic) ? state.topic : matching()[0] ?? state.topic);
});
draw();
