// The flame graph: callers above their callees, each as wide as its time and coloured by its tier.
import {ranked, sum} from "../model/collections.js";
import {flameTree} from "../model/flame_tree.js";
import {placeName} from "../model/names.js";
import {STATES} from "../model/run.js";
import {duration, percent} from "../model/words.js";
import {button, div, html, legend, onKeys, searchBox, span} from "../ui/dom.js";

/** @typedef {import("../model/flame_tree.js").Flame} Flame */

const FLAME_HEIGHT = 20;
// The fraction of the width below which a box is not drawn.
const NARROWEST = 0.002;

/** @param {Flame} flame */
function calleesOf(flame) {
    return ranked(flame.children.values(), child => child.ms).filter(child => child.ms);
}

/** @param {Flame} flame */
function busiestFrame(flame) {
    const [entry] = ranked(flame.frames, ([, ms]) => ms);
    return entry ? entry[0] : undefined;
}

export class FlameGraph {
    /**
     * @param {import("../model/run.js").Run} run
     * @param {import("./compiles.js").OpenCompile} open
     */
    constructor(run, open) {
        this.run = run;
        this.open = open;
        this.root = flameTree(run);
        this.zoomed = this.root;
        this.current = this.root;
        this.query = "";
        /** @type {Map<Flame, HTMLElement>} */
        this.boxes = new Map();
        this.canvas = div("canvas");
        this.view = html(
            "div",
            {class: "flames", tabindex: 0, role: "application", "aria-label": "Flame graph", "data-first": ""},
            this.canvas,
        );
        this.readout = html("div", {class: "readout", "aria-live": "polite"});
        this.found = span("faint grows");
        const search = searchBox("Find a method", query => this.search(query));
        const tools = div(
            "tools",
            search,
            this.found,
            button({}, () => this.zoom(this.root), "All"),
        );
        this.element = div(
            "card",
            tools,
            legend([...STATES, {name: "Inlined is paler", key: "tier2 inlined"}]),
            this.view,
            this.readout,
        );
        onKeys(search, {Enter: () => this.goToMatch()});
        onKeys(this.view, {
            ArrowUp: () => this.moveTo(this.current.parent),
            ArrowDown: () => this.moveTo(calleesOf(this.current)[0]),
            ArrowLeft: () => this.moveTo(this.sibling(-1)),
            ArrowRight: () => this.moveTo(this.sibling(1)),
            Enter: () => this.zoom(this.current),
            Escape: () => this.zoom(this.root),
        });
        this.view.addEventListener("pointerleave", () => this.describe(this.current));
        this.search("");
        this.draw();
        this.describe(this.root);
    }

    /** @param {number} step */
    sibling(step) {
        const siblings = this.current.parent ? calleesOf(this.current.parent) : [];
        return siblings[siblings.indexOf(this.current) + step];
    }

    /** @param {Flame | undefined} flame It is zoomed to if it cannot be seen. */
    moveTo(flame) {
        if (!flame) return;
        const box = this.boxes.get(flame);
        if (!box) {
            this.zoom(flame);
            return;
        }
        const previous = this.boxes.get(this.current);
        if (previous) previous.classList.remove("current");
        this.current = flame;
        box.classList.add("current");
        box.scrollIntoView({block: "nearest"});
        this.describe(flame);
    }

    /** @param {Flame} flame */
    zoom(flame) {
        this.zoomed = flame;
        this.draw();
        this.moveTo(flame);
    }

    /** @param {Flame} flame */
    isMatch(flame) {
        return Boolean(this.query) && `${flame.fullName} ${flame.name}`.toLowerCase().includes(this.query);
    }

    /** @param {Flame} flame */
    isDimmed(flame) {
        return Boolean(this.query) && !this.isMatch(flame);
    }

    /**
     * The outermost matches, whose times do not overlap.
     * @param {Flame} flame
     * @returns {Flame[]}
     */
    matches(flame) {
        return this.isMatch(flame) ? [flame] : [...flame.children.values()].flatMap(child => this.matches(child));
    }

    /** @param {string} query */
    search(query) {
        this.query = query;
        const ms = query ? sum(this.matches(this.root), flame => flame.ms) : 0;
        this.found.textContent = query
            ? `Matches have ${duration(ms)}, ${percent(ms, this.root.ms)}`
            : "Click or press Enter to zoom.";
        for (const [flame, box] of this.boxes) box.classList.toggle("dimmed", this.isDimmed(flame));
    }

    goToMatch() {
        this.view.focus();
        this.moveTo(ranked(this.matches(this.root), flame => flame.ms)[0]);
    }

    /** @param {Flame} flame */
    describe(flame) {
        const frame = busiestFrame(flame),
            compile = frame && frame.compile;
        const facts = [`${duration(flame.ms)}, ${percent(flame.ms, this.root.ms)}`];
        if (frame && flame.state)
            facts.push(
                `${flame.state.name}${frame.inlined ? ", inlined" : ""}`,
                `mostly at ${placeName(this.run, frame)}`,
            );
        this.readout.replaceChildren(html("code", {}, flame.fullName), ` · ${facts.join(" · ")} `);
        if (compile !== undefined && flame === this.current)
            this.readout.append(button({class: "link"}, () => this.open(compile, frame), "Show the code"));
    }

    /**
     * @param {Flame} flame
     * @param {number} depth
     * @param {number} left
     * @param {number} width
     */
    addBox(flame, depth, left, width) {
        const frame = busiestFrame(flame),
            box = div(`flame ${flame.state ? flame.state.key : "root"}`, flame.name);
        box.style.cssText = `top:${depth * FLAME_HEIGHT}px;left:${100 * left}%;width:${100 * width}%`;
        box.classList.toggle("inlined", Boolean(frame && frame.inlined));
        box.classList.toggle("current", flame === this.current);
        box.classList.toggle("dimmed", this.isDimmed(flame));
        box.addEventListener("click", () => this.zoom(flame));
        box.addEventListener("pointermove", () => this.describe(flame));
        this.boxes.set(flame, box);
    }

    /**
     * @param {Flame} flame
     * @param {number} depth
     * @param {number} left
     * @returns {number} The depth below its last box.
     */
    addTree(flame, depth, left) {
        const whole = this.zoomed.ms || 1;
        let bottom = depth + 1;
        this.addBox(flame, depth, left, flame === this.zoomed ? 1 : flame.ms / whole);
        for (const callee of calleesOf(flame).filter(child => child.ms >= NARROWEST * whole)) {
            bottom = Math.max(bottom, this.addTree(callee, depth + 1, left));
            left += callee.ms / whole;
        }
        return bottom;
    }

    draw() {
        const callers = [];
        for (let flame = this.zoomed.parent; flame; flame = flame.parent) callers.unshift(flame);
        this.boxes.clear();
        callers.forEach((flame, depth) => this.addBox(flame, depth, 0, 1));
        this.canvas.style.height = `${this.addTree(this.zoomed, callers.length, 0) * FLAME_HEIGHT}px`;
        const boxes = document.createDocumentFragment();
        for (const box of this.boxes.values()) boxes.append(box);
        this.canvas.replaceChildren(boxes);
    }
}
