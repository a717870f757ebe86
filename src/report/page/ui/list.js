// A list of any length that keeps only its visible rows in the document, and is worked by mouse or keys.
import {div, html, onKeys} from "./dom.js";
import {clamp} from "../model/collections.js";

const SPARE_ROWS = 8;
// Rows to draw while the list has no size yet.
const LEAST_ROWS = 24;
let listCount = 0;

/** @template Item */
export class VirtualList {
    /**
     * @param {string} label
     * @param {number} rowHeight In pixels.
     * @param {(item: Item) => HTMLElement} drawRow
     * @param {(item: Item) => void} choose
     */
    constructor(label, rowHeight, drawRow, choose) {
        this.rowHeight = rowHeight;
        this.drawRow = drawRow;
        this.choose = choose;
        /** @type {Item[]} */
        this.items = [];
        this.current = -1;
        this.id = `list${++listCount}`;
        this.rows = div("rows");
        this.element = html("div", {class: "list", role: "listbox", tabindex: 0, "aria-label": label}, this.rows);
        this.element.style.setProperty("--row", `${rowHeight}px`);
        this.element.addEventListener("scroll", () => this.draw());
        this.rows.addEventListener("click", event => {
            // A drag selects text to copy, which drawing again would undo.
            if (String(getSelection())) return;
            this.moveTo(Math.floor((event.clientY - this.rows.getBoundingClientRect().top) / rowHeight));
        });
        new ResizeObserver(() => this.draw()).observe(this.element);
        onKeys(this.element, {
            ArrowDown: () => this.moveTo(this.current + 1),
            ArrowUp: () => this.moveTo(this.current - 1),
            PageDown: () => this.moveTo(this.current + this.pageRows()),
            PageUp: () => this.moveTo(this.current - this.pageRows()),
            Home: () => this.moveTo(0),
            End: () => this.moveTo(this.items.length - 1),
        });
    }

    pageRows() {
        return Math.floor(this.element.clientHeight / this.rowHeight);
    }

    /** @param {Item[]} items */
    show(items) {
        this.items = items;
        this.current = -1;
        this.rows.style.height = `${items.length * this.rowHeight}px`;
        this.element.scrollTo(0, 0);
        this.draw();
    }

    /**
     * Goes to a row as the user would.
     * @param {number} index
     */
    moveTo(index) {
        if (!this.items.length) return;
        this.point(clamp(index, 0, this.items.length - 1));
        this.choose(this.items[this.current]);
    }

    /**
     * Makes a row the current one, and brings it into view.
     * @param {number} index -1 for none.
     */
    point(index) {
        const box = this.element,
            top = index * this.rowHeight;
        const isInView =
            top >= box.scrollTop + this.rowHeight && top + 2 * this.rowHeight <= box.scrollTop + box.clientHeight;
        if (index >= 0 && !isInView) {
            const isStep = this.current >= 0 && Math.abs(index - this.current) === 1;
            const nearest = clamp(box.scrollTop, top + 2 * this.rowHeight - box.clientHeight, top - this.rowHeight);
            box.scrollTop = isStep ? nearest : top - box.clientHeight / 3;
        }
        this.current = index;
        this.draw();
    }

    draw() {
        const first = Math.max(0, Math.floor(this.element.scrollTop / this.rowHeight) - SPARE_ROWS);
        const visible = this.items.slice(first, first + Math.max(this.pageRows(), LEAST_ROWS) + 2 * SPARE_ROWS);
        this.rows.style.paddingTop = `${first * this.rowHeight}px`;
        this.rows.replaceChildren(...visible.map((item, offset) => this.option(item, first + offset)));
        if (this.current < 0) this.element.removeAttribute("aria-activedescendant");
        else this.element.setAttribute("aria-activedescendant", `${this.id}-${this.current}`);
    }

    /**
     * @param {Item} item
     * @param {number} index
     */
    option(item, index) {
        const row = this.drawRow(item);
        row.id = `${this.id}-${index}`;
        row.setAttribute("role", "option");
        row.setAttribute("aria-selected", String(index === this.current));
        row.setAttribute("aria-posinset", String(index + 1));
        row.setAttribute("aria-setsize", String(this.items.length));
        return row;
    }
}
