// What a timeline can pick out, while it dims the rest. Each has a key, which an address can hold:
//
//   search.TEXT   name.LABEL[.REGION]   region.REGION   function.NUMBER   finding.NUMBER   critical
//
// A highlight has a `title`, and `tests`: for the key of a layer, a test of its slices. The buttons
// step through the layers named in `steps`, or else through all.
import { firstWhere } from "./layer.js";

const COMMAND_LAYERS = ["commands", "guesses", "enqueues"];

function forCommands(test) {
  return Object.fromEntries(COMMAND_LAYERS.map((key) => [key, test]));
}

function bySearch({ layers }, text) {
  const wanted = text.trim().toLowerCase();
  const answers = new Map();
  const matches = (name) => {
    if (!answers.has(name)) answers.set(name, name.toLowerCase().includes(wanted));
    return answers.get(name);
  };
  const searched = Object.values(layers).filter(({ key }) => key !== "path" && key !== "gaps");
  const test = (layer) => (id) => layer.findable?.(id) !== false && matches(layer.name(id));
  return wanted && { tests: Object.fromEntries(searched.map((each) => [each.key, test(each)])) };
}

function byName({ recording, layers, sites }, text) {
  const [label, region] = text.split(".").map(Number);
  const { site } = layers.commands;
  const within = recording.regions[region]?.path;
  const test = (id) =>
    sites.label[site[id]] === label && (!within || sites.region[site[id]] === region);
  const name = recording.labels[label]?.name;
  return name && { title: within ? `${name} in ${within}` : name, tests: forCommands(test) };
}

function byRegion({ recording, layers, sites }, text) {
  const { regions, estimated } = recording;
  const region = regions[Number(text)];
  if (!region) return null;
  const inside = [];
  for (const each of regions) inside.push(each === region || inside[each.parent] === true);
  const staged = region.total && !estimated && !region.everywhere;
  const own = (layer) => (id) => layer.region[id] === region.index;
  const { site } = layers.commands;
  return {
    title: region.path,
    tests: {
      ...forCommands((id) => inside[sites.region[site[id]]]),
      spans: own(layers.spans),
      stages: own(layers.stages),
    },
    steps: staged ? ["stages"] : region.calls ? ["spans"] : COMMAND_LAYERS,
  };
}

function byFunction({ recording, layers }, text) {
  const name = recording.objects.functions[Number(text)]?.name;
  return name && { title: name, tests: { functions: (id) => layers.functions.name(id) === name } };
}

/** The commands on the path, the host's work on it, and what that work mostly consists of. */
function byCriticalPath({ recording, layers }) {
  const { commands, path, enqueues, calls, spans, gaps, functions } = layers;
  const sums = new Float64Array(path.length + 1);
  for (let i = 0; i < path.length; i++) sums[i + 1] = sums[i] + (path.busy ?? path.span)[i];
  const from = (time) => firstWhere(path.length, (i) => path.end[i] >= time);
  const until = (time, i = from(time)) =>
    sums[i] + (i < path.length ? Math.max(0, time - path.start[i]) : 0);
  const onPath = (layer, thread) => (id) => {
    const [start, end] = [layer.start[id], layer.end[id]];
    const mostly = 2 * (until(end) - until(start)) > end - start;
    return mostly && (!thread || path.thread[from((start + end) / 2)] === thread(id));
  };
  const passed = onPath(enqueues, enqueues.owner);
  // The path leaves the host where a command is enqueued that nothing else holds up.
  const leaves = (id) =>
    commands.critical(id) && path.end[from(enqueues.start[id])] <= enqueues.end[id];
  const tests = {
    commands: commands.critical,
    guesses: commands.critical,
    path: () => true,
    enqueues: (id) => passed(id) || leaves(id),
    calls: onPath(calls, calls.owner),
    spans: onPath(spans, spans.owner),
    gaps: onPath(gaps),
    functions: onPath(functions),
  };
  return recording.hasPath && { tests, steps: ["commands", "guesses", "path"] };
}

function exactly(layer, example) {
  const fits = (start, id) => start === example.start && layer.end[id] === example.end;
  return example ? layer.start.findIndex((start, id) => fits(start, id) && !layer.merged(id)) : -1;
}

/** Of leaked objects only the number is known, so this picks out all that makes such objects. */
function makersOf({ layers }, evidence) {
  const names = { contexts: "Context", queues: "CommandQueue", programs: "Program" };
  const made = Object.keys(names).filter((key) => key in evidence);
  const makes = (id) =>
    made.some((key) => layers.calls.name(id).startsWith(`clCreate${names[key]}`));
  const { site, ownEvent } = layers.commands;
  const uses = "events" in evidence ? ownEvent : (id) => "kernels" in evidence && site[id] >= 0;
  return { ...forCommands(uses), calls: makes };
}

/**
 * A finding's example, which is a gap, a call or commands, and all like it. Its `example` has the
 * `layer` and the `id` to select, and the stretch of time to show.
 */
function byFinding(timeline, text) {
  const { recording, layers, sites } = timeline;
  const finding = recording.findings[Number(text)];
  if (!finding) return null;
  const { commands, enqueues, calls, gaps } = layers;
  const { example, evidence } = finding;
  const title = finding.id.replaceAll("-", " ");
  const [gap, call] = [exactly(gaps, example), exactly(calls, example)];
  const ids = commands.resolution ? [] : evidence.commands.map(({ index }) => index);
  if (!example) return { title, tests: makersOf(timeline, evidence) };

  if (gap >= 0) {
    const place = (site) => `${sites.label[site]} ${sites.region[site]}`;
    const between = (id) => `${gaps.device[id]} ${place(gaps.before[id])} ${place(gaps.after[id])}`;
    const wanted = between(gap);
    const tests = {
      ...forCommands((id) => ids.includes(id)),
      gaps: (id) => between(id) === wanted,
      functions: () => true,
    };
    return { title, tests, steps: ["gaps"], example: { layer: gaps, id: gap, ...example } };
  }
  const wantedSites = ids.map((id) => commands.site[id]);
  const likeCommands = forCommands((id) => wantedSites.includes(commands.site[id]));
  if (call >= 0) {
    const anywhere = finding.id === "compile-time";
    const like = (id) =>
      calls.name(id) === calls.name(call) && (anywhere || calls.region[id] === calls.region[call]);
    const tests = { ...likeCommands, calls: like };
    // A wait can be short, and means little without the commands on both sides.
    const start = Math.min(example.start, ...ids.map((id) => commands.start[id]));
    const end = Math.max(example.end, ...ids.map((id) => commands.start[id]));
    return { title, tests, steps: ["calls"], example: { layer: calls, id: call, start, end } };
  }
  if (!ids.length) return { title, tests: null, example };

  // The host's side is a part of the example, unless the commands waited long for their turn.
  const [first, last] = [Math.min(...ids), Math.max(...ids)];
  const end = Math.max(commands.end[last], enqueues.end[last]);
  const near = commands.start[first] - enqueues.start[first] < 4 * (end - commands.start[first]);
  const start = (near || finding.id === "compile-time" ? enqueues : commands).start[first];
  return {
    title,
    tests: likeCommands,
    steps: COMMAND_LAYERS,
    example: { layer: commands.home(ids[0]), id: ids[0], start, end },
  };
}

const HIGHLIGHTS = new Map([
  ["search", bySearch],
  ["name", byName],
  ["region", byRegion],
  ["function", byFunction],
  ["finding", byFinding],
  ["critical", byCriticalPath],
]);

/** Null for an unknown key. `lit` and `found` are filters for Row.matching. */
export function makeHighlight(timeline, key) {
  const [kind, ...rest] = key.split(".");
  const made = HIGHLIGHTS.get(kind)?.(timeline, rest.join("."));
  if (!made) return null;
  const { tests, steps } = made;
  const lit = (layer) => (tests ? tests[layer.key] : () => true);
  const found = (layer) => {
    const test = (!steps || steps.includes(layer.key)) && tests?.[layer.key];
    return test && layer.findable ? (id) => layer.findable(id) && test(id) : test;
  };
  return { ...made, key, kind, lit, found };
}
