// One entity or resource, member by member, and the edits of those members.

/** @typedef {{member: string, text: string, is_cut: boolean}} FieldValue */
/** @typedef {{label: string, problem: string, fields: FieldValue[]}} Value */
/** @typedef {{label: string, direction: string, problem: string, total: number, links: {id: string, text: string | null}[]}} Links */

/**
 * What has been typed into a field and has not landed, and why it was refused. By `placeKey`.
 * @type {Map<string, {text: string, error: string}>}
 */
const drafts = new Map();

/**
 * @param {string} id Empty for a resource.
 * @param {string} member
 */
function placeKey(id, member) {
    return `${id} ${member}`;
}

/**
 * Text, enumerators and handles are typed without quotes.
 * @param {FieldType} type
 * @param {FieldValue} field
 * @param {string} typed
 */
function jsonFor(type, field, typed) {
    const word = typed.trim();
    if (type.kind === "text" && field.text.startsWith("\"")) {
        return JSON.stringify(typed);
    }
    const isName = type.kind === "handle" ? word !== "null" : type.kind === "number" && /^[A-Za-z_]|^-inf$/.test(word);
    return isName ? JSON.stringify(word) : word;
}

/**
 * @param {string} id
 * @param {FieldType} type
 * @param {FieldValue} field
 * @param {string} name
 */
function showField(id, type, field, name) {
    const key = placeKey(id, field.member);
    const draft = drafts.get(key);
    // An input holds one line, so a text with a line break or the like is shown and typed as JSON.
    const isBare = field.text.startsWith("\"") && !field.is_cut && type.kind !== "other" && !/\\[^"\\]/.test(field.text);
    const text = isBare ? JSON.parse(field.text) : field.text;
    /** @param {KeyboardEvent} event */
    const onkeydown = async event => {
        const typed = drafts.get(key);
        if (event.key === "Escape") {
            drafts.delete(key);
        } else if (event.key === "Enter" && typed) {
            const json = isBare || type.kind !== "text" ? jsonFor(type, field, typed.text) : typed.text;
            const answer = await ask("POST", "edit", {id, member: field.member}, json);
            if (answer.data) {
                drafts.delete(key);
            } else {
                typed.error = String(answer.error);
            }
        }
        update();
    };
    const input = h("input", {
        id: key, class: draft ? "code draft" : "code", value: draft ? draft.text : text, spellcheck: "false", autocomplete: "off",
        readonly: program.read_only || isPast() || field.is_cut, list: type.enumerators.length > 0 && "names " + key,
        "aria-invalid": String(Boolean(draft && draft.error)), onkeydown,
        oninput: event => {
            drafts.set(key, {text: event.target.value, error: ""});
            render();
        },
    });
    return h("div", {class: "field"},
        h("label", {for: key, title: field.member}, name),
        h("span", {class: "bar"}, input,
            type.kind === "handle" && isBare && h("a", {href: hashWith({id: text}), "aria-label": "Go to " + text}, "→"),
            h("datalist", {id: "names " + key}, type.enumerators.map(each => h("option", {value: each.name})))),
        watchButton(id, field.member),
        draft !== undefined && draft.error !== "" && h("span", {class: "problem", role: "alert"}, draft.error));
}

/**
 * @param {string} id
 * @param {string} member
 */
function watchButton(id, member) {
    const key = placeKey(id, member);
    return program.has_frames && button("Watch", "", () => toggleWatch(key), {
        "aria-pressed": String(choices.getAll("watch").includes(key)), "aria-label": "Watch " + member,
        title: "List each change, and the step that made it",
    });
}

/**
 * @param {string} id
 * @param {Value} value
 */
function showValue(id, value) {
    const type = (id === "" ? types.resources : types.components).find(each => each.label === value.label);
    const isTag = value.problem === "" && value.fields.length === 0;
    return h("section", {},
        h("h3", {class: "bar"}, h("span", {class: "grow"}, value.label, isTag && h("span", {class: "dim"}, " (no members)"))),
        value.problem !== "" && h("p", {class: "dim"}, `Not shown: ${value.problem}.`),
        type === undefined ? [] : value.fields.map((field, i) =>
            showField(id, type.fields[i], field, field.member.slice(value.label.length).replace(/^\./, "") || "value")));
}

/** @param {Links} list */
function showLinks(list) {
    return h("section", {},
        h("h3", {}, list.label, h("span", {class: "dim"}, ` ${list.direction} ${countText(list.total)}`)),
        list.problem !== "" && h("p", {class: "dim"}, `Not shown: ${list.problem}.`),
        list.links.map(link => h("div", {}, handleLink(link.id), " ",
            link.text !== "{}" && h("span", {class: "code dim"}, link.text === null ? "(not shown)" : link.text))),
        list.total > list.links.length && h("p", {class: "dim"}, `And ${countText(list.total - list.links.length)} more.`));
}

function entityPanel() {
    const id = chosen("id");
    return h("aside", {"aria-label": "The chosen entity"},
        h("div", {class: "bar"}, h("h2", {class: "grow"}, "Entity " + id), button("Close", "x", () => choose({id: ""}))),
        answered("entity", entity => h("div", {},
            entity.components.length === 0 && h("p", {class: "dim"}, "It has no components."),
            entity.components.map((/** @type {Value} */ value) => showValue(id, value)),
            entity.parent !== null && h("section", {}, h("h3", {}, "Parent"), handleLink(entity.parent)),
            entity.child_count > 0 && h("section", {class: "handles"},
                h("h3", {}, "Children", h("span", {class: "dim"}, " " + countText(entity.child_count))),
                entity.children.map(handleLink), entity.child_count > entity.children.length && "…"),
            entity.relations.map(showLinks)), {id}));
}
