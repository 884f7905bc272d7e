// Builds elements, and brings the page up to date without disturbing the focus or a selection.
// Text only ever becomes a text node or an attribute, so no name or string can become markup.

/** @typedef {Node | string | null | false} Child */
/** @typedef {Record<string, string | number | boolean | ((event: any) => void)>} Attributes */

const handlerNames = /** @type {const} */ (["onclick", "oninput", "onchange", "onkeydown"]);
const svgTags = ["svg", "path", "circle"];

/**
 * @param {string} tag
 * @param {Attributes} attributes A false one is left out.
 * @param {...(Child | Child[])} children
 * @returns {HTMLElement}
 */
function h(tag, attributes, ...children) {
    const element = /** @type {HTMLElement} */ (
        svgTags.includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag));
    for (const [name, value] of Object.entries(attributes)) {
        if (typeof value === "function") {
            Object.assign(element, {[name]: value});
        } else if (value !== false) {
            element.setAttribute(name, value === true ? "" : String(value));
        }
    }
    for (const child of children.flat()) {
        // An absent child keeps its place, so that those after it are not taken for others.
        element.append(child === null || child === false ? "" : child);
    }
    return element;
}

/**
 * Makes an element of the page equal to a new one.
 * @param {HTMLElement} old
 * @param {HTMLElement} next
 */
function morph(old, next) {
    for (const name of old.getAttributeNames()) {
        if (!next.hasAttribute(name) && !(old instanceof HTMLCanvasElement)) {
            old.removeAttribute(name);
        }
    }
    for (const {name, value} of Array.from(next.attributes)) {
        if (old.getAttribute(name) !== value) {
            old.setAttribute(name, value);
        }
    }
    for (const name of handlerNames) {
        Object.assign(old, {[name]: next[name]});
    }
    const value = next instanceof HTMLSelectElement ? next.value : next.getAttribute("value") || "";
    morphChildren(old, next);
    if ((old instanceof HTMLInputElement || old instanceof HTMLSelectElement) && old.value !== value) {
        const isSelected = old instanceof HTMLInputElement && old === document.activeElement &&
            old.selectionStart === 0 && old.selectionEnd === old.value.length;
        old.value = value;
        if (isSelected) {
            /** @type {HTMLInputElement} */ (old).select();
        }
    }
}

/**
 * @param {HTMLElement} old
 * @param {HTMLElement} next
 */
function morphChildren(old, next) {
    const children = Array.from(next.childNodes);
    children.forEach((child, i) => {
        const own = old.childNodes[i];
        if (!own) {
            old.append(child);
        } else if (own.nodeName !== child.nodeName) {
            own.replaceWith(child);
        } else if (own instanceof Element) {
            morph(/** @type {HTMLElement} */ (own), /** @type {HTMLElement} */ (child));
        } else if (own.nodeValue !== child.nodeValue) {
            own.nodeValue = child.nodeValue;
        }
    });
    while (old.childNodes.length > children.length) {
        old.childNodes[children.length].remove();
    }
}

/** @param {number} number */
function countText(number) {
    return number.toLocaleString("en");
}

/** @param {number} bytes */
function bytesText(bytes) {
    const power = Math.min(3, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
    return `${(bytes / 1024 ** power).toFixed(power > 0 ? 1 : 0)} ${["B", "KiB", "MiB", "GiB"][power]}`;
}

/**
 * @param {[string, string][]} columns The title and the class of each.
 * @param {HTMLElement[]} rows
 */
function table(columns, rows) {
    return h("table", {},
        h("thead", {}, h("tr", {}, columns.map(([title, look]) => h("th", {class: look, scope: "col"}, title)))),
        h("tbody", {}, rows));
}

/**
 * @param {string} label
 * @param {string} key That does the same.
 * @param {() => void} action
 * @param {Attributes} more
 */
function button(label, key, action, more = {}) {
    return h("button", {onclick: action, "data-key": key || false, ...more}, label, key !== "" && h("kbd", {}, key));
}
