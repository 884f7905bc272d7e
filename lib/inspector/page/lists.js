// The views that are lists: entities, resources and tables.

/** @typedef {{title: string, load: () => Promise<unknown>, show: () => Child[], draw?: () => void}} View */

const pageLength = 50;

function filterBox() {
    const numbers = numberMembers();
    const example = numbers.length > 0 ? `, such as: ${numbers[0]} > 5, !${types.components[types.components.length - 1].label}` : "";
    const words = [...types.components.map(type => type.label), ...numbers];
    return h("div", {class: "bar"},
        h("input", {
            id: "filter", class: "grow code", type: "search", value: chosen("filter"), list: "words", "data-key": "/",
            placeholder: "Filter (press /)" + example, "aria-label": "Filter", spellcheck: "false", autocomplete: "off",
            oninput: event => choose({filter: event.target.value, page: ""}),
        }),
        h("datalist", {id: "words"}, words.slice(0, 500).map(value => h("option", {value}))));
}

/** The members of components that can be drawn. */
function numberMembers() {
    return types.components.flatMap(type => type.fields)
        .filter(field => field.kind === "number" || field.kind === "boolean").map(field => field.member);
}

function pageNumber() {
    return Math.max(0, Math.floor(Number(chosen("page"))) || 0);
}

/**
 * A value in few characters. The panel has all its digits.
 * @param {string | null} json
 */
function brief(json) {
    /** @type {(all: string, text?: string, colon?: string) => string} */
    const shorten = (all, text, colon) =>
        text === undefined ? String(Number(Number(all).toPrecision(4))) : colon ? text + colon : all;
    return json === null ? "(not shown)" :
        json.replace(/"((?:[^"\\]|\\.)*)"(:)?|-?\d+\.\d+(?:e[-+]?\d+)?/g, shorten).replace(/^\{(.*)\}$/, "$1");
}

/** @param {{id: string, components: {label: string, text: string | null}[]}} entity */
function entityRow({id, components}) {
    return h("tr", {class: id === chosen("id") ? "choosable chosen" : "choosable", onclick: () => location.assign(hashWith({id}))},
        h("td", {}, handleLink(id)),
        h("td", {}, components.map(part =>
            h("span", {class: "part"}, h("b", {}, part.label), " ", h("span", {class: "code dim"}, brief(part.text))))));
}

/**
 * Chooses the next entity of the list, or the one before.
 * @param {number} step
 */
function moveInList(step) {
    const answer = answers.get("entities");
    /** @type {string[]} */
    const ids = answer && answer.data ? answer.data.entities.map((/** @type {{id: string}} */ each) => each.id) : [];
    const id = ids[ids.indexOf(chosen("id")) + step];
    if (id) {
        choose({id});
        document.querySelectorAll("tr.chosen").forEach(row => row.scrollIntoView({block: "nearest"}));
    }
}

/** @type {View} */
const entitiesView = {
    title: "Entities",
    load: () => load("entities", "entities", {filter: chosen("filter"), offset: String(pageNumber() * pageLength), limit: String(pageLength)}),
    show() {
        const {data} = answers.get("entities") || {data: undefined};
        const page = pageNumber();
        const first = page * pageLength;
        const total = data ? data.total : 0;
        const range = first < total ? `${countText(first + 1)}–${countText(Math.min(total, first + pageLength))} of ` : "";
        return [
            filterBox(),
            h("div", {class: "scroll"}, answered("entities", list => list.entities.length === 0 ?
                h("p", {class: "dim"}, total > 0 ? "The list ends before this page." : "No entity matches.") :
                table([["Entity", "narrow"], ["Components", ""]], list.entities.map(entityRow)))),
            h("div", {class: "bar"},
                h("span", {id: "total", class: "grow"}, data !== undefined && `${range}${countText(total)} entities`),
                h("span", {class: "dim"}, "j and k move through the list"),
                button("Previous", ",", () => choose({page: String(Math.min(page - 1, Math.floor(total / pageLength)))}), {disabled: page === 0}),
                button("Next", ".", () => choose({page: String(page + 1)}), {disabled: first + pageLength >= total})),
        ];
    },
};

function resourceQuery() {
    return {name: chosen("resource") || types.resources[0].label};
}

/** @type {View} */
const resourcesView = {
    title: "Resources",
    load: () => load("resources", "resource", resourceQuery()),
    show: () => [
        h("div", {class: "handles"}, types.resources.map(({label}) =>
            h("span", {class: "part"}, button(label, "", () => choose({resource: label}), {"aria-pressed": String(label === resourceQuery().name)})))),
        h("div", {class: "scroll"}, answered("resources", value => showValue("", value), resourceQuery())),
    ],
};

/** @type {View} */
const tablesView = {
    title: "Tables",
    load: () => load("tables", "tables", {}),
    show: () => [answered("tables", all => {
        /** @type {{components: string[], entities: number, bytes: number}[]} */
        const largest = all.tables;
        return h("div", {class: "scroll"},
            h("p", {}, `${countText(all.entities)} entities in ${countText(all.total)} tables. The world holds ${bytesText(all.bytes)}.`,
                all.total > largest.length && ` These are the ${largest.length} largest tables.`),
            table([["Components", ""], ["Entities", "figure"], ["Memory", "figure"], ["", "narrow"]], largest.map(each => h("tr", {},
                h("td", {}, h("a", {href: hashWith({view: "entities", page: "", filter: each.components.join(", ")})},
                    each.components.join(", ") || "(none)")),
                h("td", {class: "figure"}, countText(each.entities)),
                h("td", {class: "figure"}, bytesText(each.bytes)),
                h("td", {}, h("meter", {value: each.bytes, max: largest[0].bytes, "aria-label": "Share of the largest"}))))));
    })],
};
