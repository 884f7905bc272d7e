// The frame of the page, the keys, and the loop that keeps it fresh.

/** @type {Map<string, View>} */
const views = new Map([
    ["entities", entitiesView], ["map", mapView], ["plot", plotView], ["schedule", scheduleView],
    ["writers", writersView], ["resources", resourcesView], ["tables", tablesView],
]);
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

function viewName() {
    return views.has(chosen("view")) ? chosen("view") : "entities";
}

function currentView() {
    return /** @type {View} */ (views.get(viewName()));
}

function theme() {
    return chosen("theme") || (prefersDark.matches ? "dark" : "light");
}

function stateText() {
    const tick = program.tick === null ? "" : `tick ${countText(program.tick)}`;
    switch (program.state) {
    case "running": return program.has_frames ? "Running" + (tick && ", " + tick) : "No frames are running";
    case "pausing": return "Pausing…";
    case "paused": return program.stopped_after ? `Paused after the step “${program.stopped_after.name}”` : "Paused" + (tick && " after " + tick);
    case "away": return "Waiting for the program";
    case "gone": return "Gone";
    default: return "Connecting…";
    }
}

function noticeText() {
    if (program.state === "gone") {
        return "The program has ended, or its inspector has. This is the last that it showed.";
    }
    if (program.state === "away") {
        return "The program answers between frames, and has not come to the end of one lately.";
    }
    return isPast() && ["plot", "schedule", "writers"].includes(viewName()) ? "This view follows the running world, not the past frame." : "";
}

/** @param {string} name */
async function setPace(name) {
    const {data} = await ask("POST", name);
    program = data || program;
    update();
}

function pageHeader() {
    const isRunning = program.state === "running" || program.state === "away";
    const disabled = program.state === "gone";
    const isRecording = chosen("history") !== "";
    return h("header", {class: "bar"},
        h("h1", {}, "Weft ", h("span", {class: "dim"}, program.title)),
        h("span", {id: "state", class: "grow " + program.state}, stateText()),
        program.has_frames ? [
            button(isRunning ? "Pause" : "Resume", "p", () => setPace(isRunning ? "pause" : "resume"), {disabled}),
            button("Next frame", "f", () => setPace("frame"), {disabled}),
            button("Next step", "s", () => setPace("step"), {disabled}),
            button("History", "h", () => choose({history: isRecording ? "" : "1", frame: ""}), {disabled, "aria-pressed": String(isRecording)}),
        ] : [],
        button(theme() === "dark" ? "Light" : "Dark", "t", () => choose({theme: theme() === "dark" ? "light" : "dark"})));
}

function render() {
    document.documentElement.dataset.theme = theme();
    const view = currentView();
    const isReady = types.resources.length > 0;
    const notice = noticeText();
    const isStale = program.state === "gone" || program.state === "away";
    morph(/** @type {HTMLElement} */ (document.getElementById("app")), h("div", {id: "app"},
        pageHeader(),
        chosen("history") !== "" && historyBar(),
        notice !== "" && h("div", {id: "notice", role: "status"}, notice),
        h("div", {id: "body", class: isStale ? "stale" : isPast() && "past"},
            h("nav", {"aria-label": "Views"}, Array.from(views, ([name, each], i) =>
                h("a", {href: hashWith({view: name}), "aria-current": each === view && "page", "data-key": i + 1},
                    each.title, h("kbd", {}, String(i + 1))))),
            h("main", {"aria-label": view.title}, isReady ? view.show() : []),
            chosen("id") !== "" && entityPanel())));
    if (isReady && view.draw) {
        view.draw();
    }
}

let wasRecording = false;

async function refresh() {
    const isRecording = chosen("history") !== "";
    if (isRecording || wasRecording) {
        await (isRecording ? ask("GET", "history") : ask("POST", "forget"));
    }
    wasRecording = isRecording;
    const {data, status} = await ask("GET", "status");
    program = data || {...program, state: status === 0 || status === 403 ? "gone" : program.state};
    if (!data) {
        return;
    }
    if (types.resources.length === 0) {
        types = (await ask("GET", "types")).data || types;
        return update();
    }
    if (program.state === "away") {
        render(); // The requests below will take a while to give up.
    }
    await Promise.all([currentView().load(), loadWatches(), chosen("id") !== "" && load("entity", "entity", {id: chosen("id")})]);
}

/** Whether a choice has changed since the running round of requests began. */
let isOutdated = false;
/** Ends the wait between two rounds. */
let wake = () => {};

/** Shows a change at once, and asks the program again. */
function update() {
    isOutdated = true;
    render();
    wake();
}

async function keepFresh() {
    for (;;) {
        isOutdated = false;
        await refresh();
        render();
        await new Promise(resolve => setTimeout(resolve, 20)); // Within the limit on requests.
        if (!isOutdated) {
            await new Promise(resolve => {
                wake = () => resolve(undefined);
                setTimeout(wake, program.state === "gone" || document.hidden ? 2000 : 230);
            });
        }
    }
}

/** @param {KeyboardEvent} event */
function handleKey(event) {
    const target = /** @type {HTMLElement} */ (event.target);
    if (event.ctrlKey || event.metaKey || event.altKey) {
        return;
    }
    if (target.matches("input:not([type=range]), select")) {
        if (event.key === "Escape" || (event.key === "Enter" && target.id === "filter")) {
            event.preventDefault();
            target.blur();
        }
        return;
    }
    const owner = Array.from(document.querySelectorAll("[data-key]")).find(each => each.getAttribute("data-key") === event.key);
    if (owner instanceof HTMLElement) {
        event.preventDefault();
        if (owner instanceof HTMLInputElement) {
            owner.focus();
        } else {
            owner.click();
        }
    } else if (event.key === "j" || event.key === "k") {
        moveInList(event.key === "j" ? 1 : -1);
    }
}

addEventListener("keydown", handleKey);
addEventListener("resize", render);
prefersDark.addEventListener("change", render);
addEventListener("hashchange", () => {
    choices = new URLSearchParams(location.hash.slice(1));
    update();
});
render();
keepFresh();
