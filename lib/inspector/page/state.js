// What the user has chosen, which the URL holds, and the latest answers of the program.

/** @typedef {{member: string, kind: string, enumerators: {name: string, value: number}[]}} FieldType */
/** @typedef {{label: string, bytes: number, problem: string, fields: FieldType[]}} Type */
/** @typedef {Record<string, string>} Query */
/** @typedef {{data?: any, error?: string, status?: number}} Answer */

const token = new URLSearchParams(location.search).get("token") || "";

let choices = new URLSearchParams(location.hash.slice(1));

/** @type {{components: Type[], resources: Type[]}} */
let types = {components: [], resources: []};

/** @type {{state: string, tick: number | null, title: string, has_frames: boolean, read_only: boolean,
 *          stopped_after: {schedule: string, step: number, name: string} | null,
 *          history: {frames: number, first: number, last: number, bytes: number, budget: number, problem: string}}} */
let program = {
    state: "connecting", tick: null, title: "", has_frames: false, read_only: true, stopped_after: null,
    history: {frames: 0, first: 0, last: 0, bytes: 0, budget: 0, problem: ""},
};

/**
 * By what was asked for: a view, "entity", or a watch. Each also has the subject of its request,
 * so that the answer about one entity is never shown for another.
 * @type {Map<string, Answer & {subject: string}>}
 */
const answers = new Map();

/** @param {string} key */
function chosen(key) {
    return choices.get(key) || "";
}

/**
 * The address of this page with some choices changed. An empty one is left out.
 * @param {Query} changes
 */
function hashWith(changes) {
    const next = new URLSearchParams(choices);
    for (const [key, value] of Object.entries(changes)) {
        if (value === "") {
            next.delete(key);
        } else {
            next.set(key, value);
        }
    }
    return "#" + next.toString();
}

/**
 * Changes choices without a step in the browser's history.
 * @param {Query} changes
 */
function choose(changes) {
    const hash = hashWith(changes);
    choices = new URLSearchParams(hash.slice(1));
    history.replaceState(null, "", hash);
    update();
}

function isPast() {
    return chosen("frame") !== "";
}

/**
 * It never throws. The status is 0 if the program did not answer.
 * @param {"GET" | "POST"} method
 * @param {string} name
 * @param {Query} query
 * @param {string} [body]
 * @returns {Promise<Answer>}
 */
async function ask(method, name, query = {}, body = undefined) {
    const search = Object.entries(query).map(([key, value]) => `${key}=${encodeURIComponent(value)}`).join("&");
    try {
        const response = await fetch(`/api/${name}?${search}`, {method, body, headers: {Authorization: "Bearer " + token}});
        const json = await response.json().catch(() => ({error: `the request was refused (${response.status})`}));
        return response.ok && !json.error ? {data: json} : {error: json.error, status: response.status};
    } catch (error) {
        return {error: "the program does not answer", status: 0};
    }
}

/**
 * Asks, and keeps the answer under that key. While the program is away or gone, the old one stays.
 * @param {string} key
 * @param {string} name
 * @param {Query} query
 */
async function load(key, name, query) {
    const answer = await ask("GET", name, {...query, frame: chosen("frame")});
    const subject = JSON.stringify(query);
    const old = answers.get(key);
    if (![0, 429, 503].includes(Number(answer.status)) || !old || old.subject !== subject) {
        answers.set(key, {...answer, subject});
    }
}

/**
 * Shows an answer, or why there is none.
 * @param {string} key
 * @param {(data: any) => HTMLElement} show
 * @param {Query} [query] If given, an answer to another query counts as none.
 */
function answered(key, show, query) {
    const answer = answers.get(key);
    if (!answer || (query && answer.subject !== JSON.stringify(query))) {
        return h("p", {class: "dim"}, "Asking the program…");
    }
    return answer.data ? show(answer.data) : h("p", {class: "problem", role: "alert"}, String(answer.error));
}

/** @param {string} id */
function handleLink(id) {
    return h("a", {class: "code", href: hashWith({id})}, id);
}
