// The list of all compiles, and the facts of the one that is chosen.
import {groupBy, ranked, sum} from "../model/collections.js";
import {compileKind, methodName, placeName} from "../model/names.js";
import {stateOfTier} from "../model/run.js";
import {counted, duration, number, size} from "../model/words.js";
import {button, div, html, onKeys, searchBox, span} from "../ui/dom.js";
import {VirtualList} from "../ui/list.js";
import {CodeView} from "./code.js";

/** @typedef {import("../model/events.js").Compile} Compile */
/** @typedef {import("../model/events.js").Place} Place */
/** @typedef {import("../model/run.js").Run} Run */
/** @typedef {(compile: number, place?: Place) => void} OpenCompile */

const COMPILE_ROW_HEIGHT = 26;
const SHOWN_PHASE_SHARE = 0.01;

/** @type {Record<string, (run: Run, compile: Compile) => number>} The largest comes first. */
const ORDERS = {
    "Hottest first": (run, compile) => run.codeTime.get(compile.compile) || 0,
    "In the order made": (_, compile) => -compile.t,
    "Slowest to compile": (_, compile) => compile.ms || 0,
    "Most code": (_, compile) => compile.code_bytes || 0,
};

/**
 * @param {Run} run
 * @param {Compile} compile
 */
function compileLabel(run, compile) {
    const states = [
        compile.failure && "failed",
        compile.cached && "cached",
        run.retirements.has(compile.compile) && "retired",
    ];
    return [compileKind(compile), ...states].filter(Boolean).join(", ");
}

/** @param {Compile} compile */
function triggerOf({trigger = "", calls = 0, loop_trips: trips = 0, tier1_ms: ms = 0}) {
    if (trigger === "calls" || trigger === "loop")
        return `after ${counted(calls, "call")} and ${counted(trips, "loop trip")}`;
    if (trigger === "samples") return `after ${duration(ms)} in tier 1`;
    return trigger === "cache" ? "from the cache" : "on request";
}

/**
 * @param {Run} run
 * @param {Compile} compile
 */
function compileFacts(run, compile) {
    const {phases = {}, checks = {}, optimizations = {}} = compile,
        retirement = run.retirements.get(compile.compile);
    const setbacks = groupBy(
        run.deoptimizations.filter(event => event.compile === compile.compile),
        event => `${event.reason} at ${placeName(run, event)}`,
    );
    const facts = {
        Made: `At ${duration(compile.t)}, ${triggerOf(compile)}, in ${duration(compile.ms || 0)}`,
        Failed: compile.failure,
        Size:
            compile.code_bytes &&
            `${size(compile.bytes || 0)} of bytecode and ${size(compile.inlined_bytes || 0)} inlined ` +
                `gave ${size(compile.code_bytes)} of code`,
        Checks: Object.entries(checks)
            .filter(([, {built, left}]) => built || left)
            .map(
                ([name, {built, left, in_loops: looped}]) =>
                    `${name} ${built} → ${left}${looped ? ` (${looped} in loops)` : ""}`,
            )
            .join(", "),
        Optimized: Object.entries(optimizations)
            .map(([name, count]) => `${name.replace(/_/g, " ")} ${number(count)}`)
            .join(", "),
        Deoptimized: [...setbacks]
            .map(([what, events]) => `${what} (${number(sum(events, event => event.count || 1))})`)
            .join(", "),
        Retired: retirement && `At ${duration(retirement.t)}: ${retirement.reason}`,
        Phases: ranked(Object.entries(phases), ([, ms]) => ms)
            .filter(([, ms]) => ms >= SHOWN_PHASE_SHARE * (compile.ms || 0))
            .map(([name, ms]) => `${name.replace("llvm_", "LLVM ")} ${duration(ms)}`)
            .join(", "),
    };
    return html(
        "dl",
        {},
        ...Object.entries(facts).flatMap(([name, text]) => (text ? [html("dt", {}, name), html("dd", {}, text)] : [])),
    );
}

export class CompileBrowser {
    /** @param {Run} run */
    constructor(run) {
        this.run = run;
        this.code = new CodeView(run);
        this.list = new VirtualList(
            "Compiles",
            COMPILE_ROW_HEIGHT,
            compile => this.drawRow(compile),
            (/** @type {Compile} */ compile) => this.show(compile),
        );
        this.list.element.dataset.first = "";
        this.search = searchBox("Find a compile", () => this.filter());
        this.order = html(
            "select",
            {"aria-label": "Order"},
            ...Object.keys(ORDERS).map(name => html("option", {}, name)),
        );
        this.order.addEventListener("change", () => this.filter());
        this.count = span("faint");
        this.facts = div("compile-facts");
        const enterList = () => {
            this.list.element.focus();
            this.list.moveTo(0);
        };
        onKeys(this.search, {Enter: enterList, ArrowDown: enterList});
        const chooser = div("chooser", div("tools", this.search, this.order, this.count), this.list.element);
        this.element = div("card", div("browser", chooser, this.facts), run.compiles.size > 0 && this.code.element);
        this.filter();
        this.list.moveTo(0);
    }

    filter() {
        const run = this.run,
            words = this.search.value.toLowerCase().split(" ").filter(Boolean);
        const matches = [...run.compiles.values()].filter(compile =>
            words.every(word => {
                const method = run.method(compile.method);
                return `${method.name} ${methodName(method)} ${compileLabel(run, compile)}`
                    .toLowerCase()
                    .includes(word);
            }),
        );
        this.list.show(ranked(matches, compile => ORDERS[this.order.value](run, compile)));
        this.count.textContent = counted(matches.length, "compile");
    }

    /** @param {Compile} compile */
    drawRow(compile) {
        const ms = this.run.codeTime.get(compile.compile);
        return div(
            "row",
            span(`swatch ${compile.failure ? "setback" : stateOfTier(compile.tier).key}`),
            html("code", {}, methodName(this.run.method(compile.method))),
            span("faint grows", compileLabel(this.run, compile)),
            span("", ms ? duration(ms) : ""),
        );
    }

    /**
     * @param {number} id
     * @param {Place} [place]
     */
    open(id, place) {
        const compile = this.run.compiles.get(id);
        if (!compile) return;
        if (!this.list.items.includes(compile)) {
            this.search.value = "";
            this.filter();
        }
        this.list.point(this.list.items.indexOf(compile));
        this.show(compile, place);
    }

    /**
     * @param {Compile} compile
     * @param {Place} [place]
     */
    show(compile, place) {
        const method = this.run.method(compile.method);
        const versions = (this.run.compilesOf.get(compile.method) || []).map(other =>
            button(
                {"aria-pressed": String(other === compile), title: compileLabel(this.run, other)},
                () => {
                    this.open(other.compile);
                    this.list.element.focus();
                },
                span(`swatch ${stateOfTier(other.tier).key}`),
                `#${other.compile}`,
            ),
        );
        this.facts.replaceChildren(
            html("h4", {}, html("code", {}, method.name, span("faint", method.descriptor))),
            div("tools", ...versions),
            compileFacts(this.run, compile),
        );
        this.code.show(compile, place);
    }
}
