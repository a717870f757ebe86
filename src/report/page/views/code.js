// One compile in each of its forms, side by side. Choosing a row in one pane marks the same line in all.
import {addTo, ranked} from "../model/collections.js";
import {chainOf} from "../model/events.js";
import {lineKey, methodName, placeName} from "../model/names.js";
import {bytecodeRows, decisionRows, listingRows, originChains, sourceRows} from "../model/rows.js";
import {percent} from "../model/words.js";
import {button, div, html, onKeys, span} from "../ui/dom.js";
import {VirtualList} from "../ui/list.js";

/** @typedef {import("../model/events.js").Compile} Compile */
/** @typedef {import("../model/events.js").Place} Place */
/** @typedef {import("../model/rows.js").Row} Row */
/** @typedef {import("../model/run.js").Run} Run */

const ROW_HEIGHT = 18;

class Pane {
    /**
     * @param {CodeView} view
     * @param {string} key
     * @param {string} name
     */
    constructor(view, key, name) {
        this.view = view;
        this.list = new VirtualList(
            name,
            ROW_HEIGHT,
            row => this.drawRow(row),
            (/** @type {Row} */ row) => view.choose(row, this),
        );
        this.subject = span("faint");
        this.empty = html("p", {class: "empty faint"});
        this.element = html(
            "div",
            {class: "pane", "data-pane": key},
            div("caption", html("b", {}, name), this.subject),
            this.list.element,
            this.empty,
        );
        this.toggle = button(
            {"aria-pressed": "true"},
            () => {
                this.element.hidden = !this.element.hidden;
                this.toggle.setAttribute("aria-pressed", String(!this.element.hidden));
            },
            name,
        );
        onKeys(this.list.element, {n: () => this.goToLinked(1), p: () => this.goToLinked(-1)});
    }

    /**
     * @param {Row[]} rows
     * @param {string} excuse For when there are none.
     * @param {string} subject
     */
    show(rows, excuse, subject = "") {
        this.subject.textContent = subject;
        this.empty.textContent = rows.length ? "" : excuse;
        this.list.show(rows);
    }

    /** @param {Row} row */
    drawRow(row) {
        const depth = this.view.linkDepth(row),
            tone = row.tone || "";
        return div(
            `row ${depth === 0 ? "linked" : depth > 0 ? "linked-caller" : ""}`,
            span("heat", row.ms ? percent(row.ms, this.view.time) : ""),
            row.gutter ? span("gutter", row.gutter) : null,
            span(row.remark ? "" : tone, row.text),
            row.remark ? span(`remark ${tone}`, row.remark) : null,
        );
    }

    /**
     * Scrolls to the row that is nearest to being the place itself, and of those the busiest.
     * @param {Place} place
     */
    reveal(place) {
        const rows = this.list.items;
        /** @param {Row} row */
        const nearness = row => {
            const depth = this.view.linkDepth(row),
                share = (row.ms || 0) / (this.view.time + 1);
            return (depth === 0 ? 4 : 0) + (row.chain[depth].bci === place.bci ? 2 : 0) + share;
        };
        const linked = rows.filter(row => this.view.linkDepth(row) >= 0);
        this.list.point(rows.indexOf(ranked(linked, nearness)[0]));
    }

    /** @param {number} step */
    goToLinked(step) {
        const {items, current} = this.list;
        let index = current + step;
        while (items[index] && this.view.linkDepth(items[index]) < 0) index += step;
        if (items[index]) this.list.point(index);
    }
}

export class CodeView {
    /** @param {Run} run */
    constructor(run) {
        this.run = run;
        /** @type {import("../model/run.js").Frame[]} */
        this.frames = [];
        /** @type {Place[]} Every place in the compile. */
        this.places = [];
        this.time = 0;
        this.selectedLine = "";
        this.shownMethod = 0;
        // Counts requests, so that the data for one is dropped if it comes after the next.
        this.turn = 0;
        this.source = new Pane(this, "source", "Source");
        this.bytecode = new Pane(this, "bytecode", "Bytecode");
        this.inlining = new Pane(this, "inlining", "Inlining, loops, allocations");
        this.ir = new Pane(this, "ir", "kiln's IR");
        this.llvm = new Pane(this, "llvm", "LLVM's IR");
        this.assembly = new Pane(this, "assembly", "Machine code");
        this.panes = [this.source, this.bytecode, this.inlining, this.ir, this.llvm, this.assembly];
        this.selection = span("faint grows");
        this.chosen = html("code", {class: "chosen"});
        this.element = div(
            "code",
            div("tools", ...this.panes.map(pane => pane.toggle), this.selection),
            div("panes", ...this.panes.map(pane => pane.element)),
            this.chosen,
        );
    }

    /**
     * How many inlined calls lie between a row and the selected line, or -1 if it has nothing to do with it.
     * @param {Row} row
     */
    linkDepth(row) {
        return row.chain.findIndex(place => lineKey(this.run, place) === this.selectedLine);
    }

    /**
     * @param {Compile} compile
     * @param {Place} [place] By default, where it spent the most time.
     */
    async show(compile, place) {
        const run = this.run,
            id = compile.compile,
            turn = ++this.turn;
        const [decisions, listing] = await Promise.all([run.blocks.decisions(id), run.blocks.listing(id)]);
        if (turn !== this.turn) return;
        const chains = listing ? originChains(listing) : [],
            times = new Map();
        for (const sample of run.samples) {
            const frame = run.frames.get(sample.frame);
            if (frame && frame.compile === id) addTo(times, sample.offset, sample.ms);
        }
        this.frames = run.framesOf.get(id) || [];
        this.places = [...chains.flat(), ...decisions.flatMap(chainOf)];
        this.time = run.codeTime.get(id) || 0;
        this.shownMethod = 0;
        this.chosen.textContent = "";

        const excuse = compile.failure
            ? "The compile failed."
            : compile.cached
              ? "This code came from the cache. Use -XX:Report, without -XX:+ForceProgramCache, to see it made."
              : "The log has no listing of this. See -XX:+EventLogListings and -XX:ListingsLimit.";
        this.inlining.show(
            decisionRows(run, decisions),
            compile.failure || compile.cached ? excuse : "It has no calls, loops or allocations.",
        );
        this.ir.show(listingRows(listing && listing.ir, chains, times), excuse);
        this.llvm.show(
            listingRows(listing && listing.llvm, chains, times),
            compile.tier === 2 ? excuse : "Tier 1 does not use LLVM.",
        );
        this.assembly.show(listingRows(listing && listing.assembly, chains, times), excuse);
        await this.select(place || ranked(this.frames, frame => frame.self)[0] || run.entryOf(compile));
    }

    /**
     * Also shows the whole of the row, which its pane may cut short.
     * @param {Row} row
     * @param {Pane} pane
     */
    choose(row, pane) {
        this.chosen.textContent = `${row.text.trim()}  ${row.remark || ""}`;
        this.select(row.chain[0], pane);
    }

    /**
     * @param {Place | undefined} place
     * @param {Pane} [origin] The pane that it was chosen in, which stays as it is.
     */
    async select(place, origin) {
        this.selectedLine = place ? lineKey(this.run, place) : "";
        this.selection.textContent = place ? `${placeName(this.run, place)}: n and p step through its rows` : "";
        if (place && place.method !== this.shownMethod && !(await this.showMethod(place.method, origin))) return;
        for (const pane of this.panes) {
            if (place && pane !== origin) pane.reveal(place);
            else pane.list.draw();
        }
    }

    /**
     * Returns false if something else was chosen meanwhile.
     * @param {number} id
     * @param {Pane} [origin]
     */
    async showMethod(id, origin) {
        const run = this.run,
            method = run.method(id),
            turn = this.turn,
            line = this.selectedLine;
        const [lines, bytecode] = await Promise.all([run.blocks.source(id), run.blocks.bytecode(id)]);
        if (turn !== this.turn || line !== this.selectedLine) return false;
        this.shownMethod = id;
        const excuse = `${method.file || "The source"} was not found. -XX:ReportSources=FOLDER says where to look.`;
        if (origin !== this.source)
            this.source.show(sourceRows(run, id, lines, this.frames, this.places), excuse, method.file);
        this.bytecode.show(
            bytecodeRows(bytecode, this.frames),
            "The log has no bytecode of this method.",
            methodName(method),
        );
        return true;
    }
}
