// One run of a program: its events by kind, and the tree of its sampled stacks.
import {addTo, greatest, groupBy, obtain, sum} from "./collections.js";
import {chainOf, ofKind} from "./events.js";
import {atSuspects} from "./suspects.js";

/** @typedef {import("./events.js").Method} Method */
/** @typedef {import("./events.js").Sample} Sample */

/**
 * Its times, in milliseconds, are of the program's own work: see `Run.isWork`.
 * @typedef {object} Frame
 * @property {number} method
 * @property {number} bci
 * @property {number} [line]
 * @property {number} [tier]
 * @property {number} [compile]
 * @property {boolean} [inlined]
 * @property {Frame | undefined} parent
 * @property {Frame[]} children
 * @property {boolean} isUnderProgram Whether it or a caller is outside the JDK.
 * @property {number} self With this frame the newest.
 * @property {number} collecting The part of `self` that went to collections.
 */

const BRIEF_MS = 30;
// On a busy machine, one sample can stand for most of that time.
const BRIEF_SAMPLES = 8;

/** What a thread can be doing. `key` is the state of a sample, and also the class that gives its colour. */
export const STATES = [
    {key: "interpreter", name: "Interpreter", phrase: "in the interpreter"},
    {key: "tier1", name: "Tier 1", phrase: "in tier 1 code"},
    {key: "tier2", name: "Tier 2 (LLVM)", phrase: "in LLVM's code"},
    {key: "native", name: "Native", phrase: "in native methods"},
    {key: "vm", name: "VM", phrase: "in the VM"},
    {key: "gc", name: "Collector", phrase: "collecting garbage"},
    {key: "compiler", name: "Compiler", phrase: "compiling"},
];
// The states before it are the tiers, in order.
const NATIVE_STATE = 3;

/** @param {number | undefined} tier Undefined for a native method. */
export function stateOfTier(tier) {
    return STATES[tier === undefined ? NATIVE_STATE : tier];
}

/** @param {typeof STATES[0]} state */
export function isJavaState(state) {
    return STATES.indexOf(state) < NATIVE_STATE;
}

/** @param {Iterable<{ms: number}>} events Samples or pauses. */
export function timeOf(events) {
    return sum(events, event => event.ms);
}

/** @param {Iterable<Sample>} samples */
export function timeByState(samples) {
    /** @type {Map<string, number>} */
    const times = new Map();
    for (const sample of samples) addTo(times, sample.state, sample.ms);
    return times;
}

export class Run {
    /** @param {import("./blocks.js").Blocks} blocks */
    constructor(blocks) {
        const events = blocks.runEvents().sort((a, b) => a.t - b.t);
        this.blocks = blocks;
        this.start = ofKind(events, "start")[0];
        this.booted = ofKind(events, "booted").pop();
        this.exit = ofKind(events, "exit").pop();
        this.end = greatest(events, event => event.t, 1);
        this.threadNames = new Map(ofKind(events, "thread").map(thread => [thread.id, thread.name]));
        this.methods = new Map(ofKind(events, "method").map(method => [method.id, method]));
        this.compiles = new Map(ofKind(events, "compile").map(compile => [compile.compile, compile]));
        this.compilesOf = groupBy(this.compiles.values(), compile => compile.method);
        this.codeEvents = ofKind(events, "code");
        this.retirements = new Map(
            this.codeEvents.filter(code => code.action === "retire").map(code => [code.compile, code]),
        );
        this.brokenAssumptions = ofKind(events, "assumption");
        this.cacheEvents = ofKind(events, "cache");
        this.classLoads = ofKind(events, "class_load");
        this.collections = ofKind(events, "gc");
        this.memory = ofKind(events, "memory");
        this.samples = ofKind(events, "sample");
        /** @type {Map<number, import("./events.js").Decision[]>} */
        this.knownDecisions = new Map();
        const deoptimizations = ofKind(events, "deoptimization").filter(event => event.cause !== "promotion");
        /** @type {import("./events.js").Deoptimization[]} */
        this.deoptimizations = atSuspects(this, deoptimizations);

        /** @type {Map<number | undefined, Frame>} */
        this.frames = new Map();
        for (const event of ofKind(events, "frame").sort((a, b) => a.id - b.id)) this.addFrame(event);
        // A tool of the JDK, such as javac, has no code outside it.
        const hasOwnCode = [...this.methods.values()].some(method => !method.jdk && !method.hidden);
        this.work = this.samples.filter(sample => this.isWork(sample, hasOwnCode));
        this.workTime = timeOf(this.work);
        this.workSamples = sum(this.work, sample => sample.count || 1);
        /** Whether there are too few samples to tell which code is hot. */
        this.isBrief = this.workTime < BRIEF_MS || this.workSamples < BRIEF_SAMPLES;
        /** @type {Map<number | undefined, number>} By compile: the time in its code, and in the VM on its behalf. */
        this.codeTime = new Map();
        this.chargeFrames();
        this.framesOf = groupBy(this.frames.values(), frame => frame.compile);
        this.framesOfMethod = groupBy(this.frames.values(), frame => frame.method);
    }

    /** @param {import("./events.js").FrameEvent} event */
    addFrame({id, caller, method, bci, line, tier, compile, inlined}) {
        const parent = this.frames.get(caller);
        const isUnderProgram = this.isProgram(method) || Boolean(parent && parent.isUnderProgram);
        const frame = {
            method,
            bci,
            line,
            tier,
            compile,
            inlined,
            parent,
            isUnderProgram,
            children: [],
            self: 0,
            collecting: 0,
        };
        this.frames.set(id, frame);
        if (parent) parent.children.push(frame);
    }

    /**
     * The program's own work leaves out compiles and what precedes `main`: starting the VM and compiling a source file.
     * @param {Sample} sample
     * @param {boolean} hasOwnCode
     */
    isWork(sample, hasOwnCode) {
        const frame = this.frames.get(sample.frame);
        if (!frame || sample.state === "compiler" || !this.booted || sample.t < this.booted.t) return false;
        return frame.isUnderProgram || !hasOwnCode || this.threadNames.get(sample.thread) !== "main";
    }

    chargeFrames() {
        for (const sample of this.samples) {
            const frame = this.frames.get(sample.frame);
            if (frame && sample.state !== "compiler") addTo(this.codeTime, frame.compile, sample.ms);
        }
        for (const sample of this.work) {
            const frame = this.frameOf(sample);
            frame.self += sample.ms;
            if (sample.state === "gc") frame.collecting += sample.ms;
        }
    }

    /** @param {Sample} sample One of `work`, which all have a frame. */
    frameOf(sample) {
        return /** @type {Frame} */ (this.frames.get(sample.frame));
    }

    /**
     * @param {number} id
     * @returns {Method}
     */
    method(id) {
        return this.methods.get(id) || {event: "method", t: 0, id, name: "?::?", class: "?", descriptor: "", jdk: true};
    }

    /**
     * Whether someone wrote the method, and it is not the JDK's.
     * @param {number} id
     */
    isProgram(id) {
        const method = this.method(id);
        return !method.jdk && !method.hidden;
    }

    /**
     * Whether a place is in the program, or in code that the VM has made for a line of it, as to create a lambda.
     * @param {import("./events.js").Place} place
     */
    isInProgram(place) {
        const written = chainOf(place).find(({method}) => !this.method(method).hidden);
        return written !== undefined && this.isProgram(written.method);
    }

    /**
     * @param {import("./events.js").Compile} compile
     * @returns {import("./events.js").Place} Where its code starts.
     */
    entryOf({method, osr_bci: bci = 0, osr_line: line = this.method(method).line}) {
        return {method, bci, line};
    }

    /** @param {number} compile One whose decisions are not compressed. */
    decisions(compile) {
        return obtain(this.knownDecisions, compile, () => this.blocks.plainDecisions(compile));
    }

    /**
     * The fraction of the program's work.
     * @param {number} ms
     */
    share(ms) {
        return this.workTime ? ms / this.workTime : 0;
    }

    /** @param {RegExp} pattern */
    option(pattern) {
        return (this.start.options || []).filter(option => pattern.test(option)).pop();
    }
}
