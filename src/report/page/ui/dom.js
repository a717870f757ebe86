// Builds elements. Every string becomes a text node, so nothing from the program is ever parsed as markup.

/** @typedef {Node | string | null | false} Child */
/** @typedef {Record<string, string | number>} Attributes */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
    for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
    for (const child of children) if (child) element.append(child);
    return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function html(tag, attributes, ...children) {
    return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes, ...children) {
    return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @param {string} className
 * @param {Child[]} children
 */
export function span(className, ...children) {
    return html("span", {class: className}, ...children);
}

/**
 * @param {string} className
 * @param {Child[]} children
 */
export function div(className, ...children) {
    return html("div", {class: className}, ...children);
}

/**
 * @param {Attributes} attributes
 * @param {() => void} action
 * @param {Child[]} children
 */
export function button(attributes, action, ...children) {
    const element = html("button", {type: "button", ...attributes}, ...children);
    element.addEventListener("click", action);
    return element;
}

/**
 * @param {string} label
 * @param {(query: string) => void} search Gets the text in lower case.
 */
export function searchBox(label, search) {
    const input = html("input", {type: "search", placeholder: label, "aria-label": label, spellcheck: "false"});
    input.addEventListener("input", () => search(input.value.trim().toLowerCase()));
    return input;
}

/**
 * Gives an element keys of its own. Those with a modifier are left to the browser.
 * @param {HTMLElement} element
 * @param {Record<string, () => void>} actions By the name of the key.
 */
export function onKeys(element, actions) {
    element.addEventListener("keydown", event => {
        const action = actions[event.key];
        if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
        if (event.target instanceof HTMLInputElement && event.key.length === 1) return;
        event.preventDefault();
        event.stopPropagation();
        action();
    });
}

/** @param {{name: string, key: string}[]} entries Each key is the class of a colour. */
export function legend(entries) {
    return div(
        "legend",
        ...entries.filter(entry => entry.name).map(entry => span("", span(`swatch ${entry.key}`), entry.name)),
    );
}

/**
 * @param {string[]} headings
 * @param {Child[][]} rows
 */
export function table(headings, rows) {
    const head = html("thead", {}, html("tr", {}, ...headings.map(text => html("th", {scope: "col"}, text))));
    const body = html("tbody", {}, ...rows.map(row => html("tr", {}, ...row.map(cell => html("td", {}, cell)))));
    return div("scrolls", html("table", {}, head, body));
}
