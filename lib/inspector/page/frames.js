// What goes on in the frames: the schedule's steps, the writers of members, and the history.

/** @typedef {{name: string, depth: number, is_group: boolean, runs: number, seconds: number,
 *             waits_for: {step: number, reasons: string}[]}} Step */
/** @typedef {{name: string, steps: Step[]}} ScheduleTimes */
/** @typedef {{tick: number | null, by: string, schedule: string, step: string, old: string | null, new: string | null}} Change */

const rowHeight = 28;

/**
 * The program gives totals. This has, for each step, the totals when it was last seen to have run,
 * and its seconds for one run since the time before.
 * @type {Map<string, {runs: number, seconds: number, recent: number}>}
 */
const stepTimes = new Map();

/**
 * @param {string} key
 * @param {Step} step
 */
function recentSeconds(key, {runs, seconds}) {
    let known = stepTimes.get(key);
    if (!known || runs < known.runs) {
        known = {runs: 0, seconds: 0, recent: 0};
    }
    if (runs > known.runs) {
        known = {runs, seconds, recent: (seconds - known.seconds) / (runs - known.runs)};
    }
    stepTimes.set(key, known);
    return known.recent;
}

/**
 * A dot for each step, and an arc to it from each step that it waits for.
 * @param {Step[]} steps
 */
function stepGraph(steps) {
    const width = 84;
    /** @param {number} row */
    const middle = row => rowHeight * (row + 1.5);
    const arcs = steps.flatMap((step, later) => step.waits_for.map(({step: earlier}) => {
        const reach = width - 8 - Math.min(100, 10 + 12 * (later - earlier));
        return h("path", {d: `M${width - 8} ${middle(earlier)}C${reach} ${middle(earlier)} ${reach} ${middle(later)} ${width - 8} ${middle(later)}`});
    }));
    return h("svg", {width, height: rowHeight * (steps.length + 1), "aria-hidden": "true"},
        arcs, steps.map((_, row) => h("circle", {cx: width - 8, cy: middle(row), r: 4})));
}

/** @param {ScheduleTimes} schedule */
function showSchedule({name, steps}) {
    const times = steps.map((step, i) => recentSeconds(`${name} ${i} ${step.name}`, step));
    const stop = program.stopped_after;
    const rows = steps.map((step, i) => {
        const waits = step.waits_for.map(edge =>
            steps[edge.step].name + (edge.reasons ? ` (${edge.reasons.replace(/\n/g, ", ")})` : "")).join("; ");
        return h("tr", {class: stop !== null && stop.schedule === name && stop.step === i && "chosen"},
            h("td", {title: step.name}, "\u2003".repeat(step.depth), h(step.is_group ? "b" : "span", {}, step.name)),
            h("td", {class: "figure"}, step.runs > 0 ? `${(times[i] * 1000).toFixed(3)} ms` : "–"),
            h("td", {}, h("meter", {value: times[i], max: Math.max(...times) || 1, "aria-label": "Share of the longest"})),
            h("td", {class: "dim", title: waits}, waits));
    });
    return h("section", {}, name !== "" && h("h3", {}, name),
        h("div", {class: "graph"}, stepGraph(steps),
            table([["Step", ""], ["One run", "figure"], ["", "narrow"], ["Waits for", "wide"]], rows)));
}

/** @type {View} */
const scheduleView = {
    title: "Schedule",
    load: () => load("schedule", "schedules", {}),
    show: () => [answered("schedule", ({schedules}) => schedules.length === 0 ?
        h("p", {class: "dim"}, "The inspector watches no schedule. Give it one with inspector.watch(schedule).") :
        h("div", {class: "scroll"}, schedules.map(showSchedule),
            h("p", {class: "dim"}, "Times are recent means, summed over the threads.")))],
};

/** @param {string} key */
function watchQuery(key) {
    const space = key.indexOf(" ");
    return {id: key.slice(0, space), member: key.slice(space + 1)};
}

/**
 * Watches that have been ended here. The program is told between two rounds of requests, or else
 * one that was under way could start the watch again.
 * @type {string[]}
 */
const endedWatches = [];

/** @param {string} key */
function toggleWatch(key) {
    const all = choices.getAll("watch");
    choices.delete("watch");
    all.filter(each => each !== key).forEach(each => choices.append("watch", each));
    if (all.includes(key)) {
        endedWatches.push(key);
        choose({});
    } else {
        choices.append("watch", key);
        choose({view: "writers"});
    }
}

async function loadWatches() {
    for (const key of endedWatches.splice(0)) {
        answers.delete("watch " + key);
        await ask("POST", "unwatch", watchQuery(key));
    }
    await Promise.all(choices.getAll("watch").map(key => load("watch " + key, "watch", watchQuery(key))));
}

/** @param {Change} change */
function changeRow(change) {
    const writer = change.by === "step" ? h("b", {}, change.schedule ? `${change.schedule}: ${change.step}` : change.step) :
        h("i", {}, change.by === "inspector" ? "an edit on this page" : "the program, outside the steps");
    return h("tr", {}, h("td", {}, change.tick === null ? "–" : String(change.tick)), h("td", {}, writer),
        [change.old, change.new].map(text => h("td", {class: "code", title: text || false}, text === null ? "(absent)" : text)));
}

/** @param {string} key */
function showWatch(key) {
    const {id, member} = watchQuery(key);
    const most = choices.getAll("watch").length > 1 ? 8 : 200;
    return h("section", {},
        h("h3", {class: "bar"}, h("span", {class: "grow"}, member, id !== "" && " of ", id !== "" && handleLink(id)),
            button("Stop", "", () => toggleWatch(key), {"aria-label": "Stop watching " + member})),
        answered("watch " + key, ({changes, total, text}) => total === 0 ?
            h("p", {class: "dim"}, `It has not changed yet, and is ${text === null ? "absent" : text}.`) :
            h("div", {}, table([["Tick", "narrow"], ["Written by", ""], ["Old", ""], ["New", ""]], changes.slice(0, most).map(changeRow)),
                total > most && h("p", {class: "dim"}, `The latest ${most} of ${countText(total)} changes.`))));
}

/** @type {View} */
const writersView = {
    title: "Writers",
    load: async () => undefined, // Watches go on in every view.
    show: () => [h("div", {class: "scroll"}, choices.has("watch") ? choices.getAll("watch").map(showWatch) :
        h("p", {class: "dim"}, "Choose an entity or a resource, and press Watch beside a member. " +
            "Each change is then listed here, with the step that made it."))],
};

/** @param {number} frame Beyond the last, it stands for the running world. */
function goToFrame(frame) {
    const {frames, first, last} = program.history;
    choose({frame: frames === 0 || frame > last ? "" : String(Math.max(first, frame))});
}

function historyBar() {
    const {frames, first, last, bytes, budget, problem} = program.history;
    const frame = isPast() ? Number(chosen("frame")) : last + 1;
    const shown = [answers.get("entity"), answers.get(viewName())].find(answer => answer && answer.data && "tick" in answer.data);
    const tick = shown && shown.data.tick !== null ? `tick ${countText(shown.data.tick)}` : "the past";
    return h("div", {id: "history", class: "bar"},
        button("Back", "[", () => goToFrame(isPast() ? frame - 1 : last - 1), {disabled: frames === 0 || frame <= first}),
        h("input", {
            id: "frame", class: "grow", type: "range", min: first || 0, max: (last || 0) + 1, value: frame, disabled: frames === 0,
            "aria-label": "The frame to look at", oninput: event => goToFrame(Number(event.target.value)),
        }),
        button("Forward", "]", () => goToFrame(frame + 1), {disabled: !isPast()}),
        button("Live", "l", () => choose({frame: ""}), {disabled: !isPast()}),
        h("span", {id: "moment", class: problem && "problem"}, problem ? `Not recording: ${problem}` : isPast() ? `Looking at ${tick}` : ""),
        h("span", {class: "dim"}, `${countText(frames)} frames, ${bytesText(bytes)} of ${bytesText(budget)}`));
}
