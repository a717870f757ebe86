// Guesses of hot code that failed, and assumptions that a new class broke.
//
// A deoptimization seldom costs much by itself, so one in the program's own hot code is named whatever it cost. Left
// out are those that come from compiling early: code for a loop is made before the loop has ever ended, and before
// what follows it has been linked.
import {addTo, groupBy, ranked, sum} from "../model/collections.js";
import {chainOf, ofKind} from "../model/events.js";
import {className, lineKey, placeName} from "../model/names.js";
import {counted, duration, listed} from "../model/words.js";
import {blameInCompile, code, isNotable, located, named, say, stackOf} from "./finding.js";
import {isInLoop} from "./spots.js";

/** @typedef {import("../model/events.js").Deoptimization} Deoptimization */
/** @typedef {import("../model/run.js").Run} Run */
/** @typedef {Deoptimization & {newClass?: string}} Setback */

// The share of the work from which a method, with what it calls, is hot.
const HOT_METHOD_SHARE = 0.1;
// A branch on a loop's first line is its test if it is this close to its start, or twice that if the body is below.
const LOOP_TEST_BYTES = 8;
const MAX_CHEAP_FINDINGS = 5;
const LINKING_REASONS = ["unresolved reference", "uninitialized class"];

/** The first whose pattern the reason matches applies. */
const SURPRISES = [
    {
        pattern: /untaken/,
        what: "The code left out a path that had never run, and then the program took it.",
        advice: "If the program has phases, give each its own method. In a benchmark, take this path in warm-up too.",
    },
    {
        pattern: /type|cast|store/,
        what: "The code was made for the classes seen so far, and then another one came.",
        advice: "Keep to one class here, or let warm-up see all of them.",
    },
    {
        pattern: /exception|null|range|zero|size/,
        what: "The code was made for a check that always passes, and then it failed.",
        advice: "Test for the condition instead of catching an exception, or let warm-up meet it.",
    },
    {
        pattern: /(?:)/,
        what: "The code was made for the values seen so far, and then others came.",
        advice: "Let warm-up use data like that of the real work.",
    },
];

/**
 * @param {import("../model/events.js").Loop} loop
 * @param {import("../model/events.js").Place} branch
 */
function isTestOf(loop, branch) {
    if (branch.method !== loop.method || branch.line !== loop.line || branch.bci < loop.bci) return false;
    const hasLineToItself = loop.lines && loop.lines[1] > (loop.line || 0);
    return branch.bci < loop.bci + (hasLineToItself ? 2 : 1) * LOOP_TEST_BYTES;
}

/**
 * @param {Run} run
 * @param {Deoptimization} event
 */
function isFromWarmingUp(run, event) {
    if (event.cause === "unsupported" || LINKING_REASONS.includes(event.reason)) return true;
    if (event.reason !== "untaken branch") return false;
    const compile = run.compiles.get(event.compile),
        loops = ofKind(run.decisions(event.compile), "loop");
    const isInAnyLoop = loops.some(loop => chainOf(event).some(place => isInLoop(loop, place)));
    if (compile && compile.osr_bci !== undefined && loops.length && !isInAnyLoop) return true;
    return loops.some(loop => isTestOf(loop, event));
}

/**
 * Code that a new class retired, at the call that counted on there being no such class.
 * @param {Run} run
 * @returns {Setback[]}
 */
function brokenAssumptions(run) {
    return run.brokenAssumptions.flatMap(assumption => {
        const compile = run.compiles.get(assumption.compile);
        if (!compile) return [];
        const calls = ofKind(run.decisions(compile.compile), "inline").filter(
            call => call.callee === assumption.callee || run.method(call.callee).class === assumption.supertype,
        );
        return [
            {
                ...(ranked(calls, call => call.frequency || 0)[0] || run.entryOf(compile)),
                event: /** @type {const} */ ("deoptimization"),
                t: assumption.t,
                compile: compile.compile,
                compiled: compile.method,
                cause: "invalidated",
                reason: assumption.class ? "a new class was loaded" : assumption.reason,
                newClass: assumption.class,
            },
        ];
    });
}

/** Says what setbacks cost, and whether they hit hot code. */
class SetbackCosts {
    /** @param {Run} run */
    constructor(run) {
        this.run = run;
        /** @type {Map<number, number>} The time of each method, with what it calls. */
        this.methodTime = new Map();
        for (const frame of run.frames.values()) {
            const methods = new Set(frame.self ? stackOf(frame).map(own => own.method) : []);
            for (const method of methods) addTo(this.methodTime, method, frame.self);
        }
        this.samplesOf = groupBy(run.work, sample => {
            let frame = run.frameOf(sample);
            while (frame.inlined && frame.parent) frame = frame.parent;
            return frame.method;
        });
    }

    /**
     * The samples that found its methods in a lower tier, until newer code was lost in its turn.
     * @param {Setback} setback
     */
    slowSamples(setback) {
        const run = this.run,
            compiles = run.compilesOf.get(setback.compiled) || [];
        const [tier] = compiles.filter(compile => compile.compile === setback.compile).map(compile => compile.tier);
        const [next] = compiles.filter(compile => compile.t > setback.t && compile.tier >= tier);
        return [...new Set([setback.compiled, ...chainOf(setback).map(place => place.method)])]
            .flatMap(method => this.samplesOf.get(method) || [])
            .filter(
                sample =>
                    sample.t > setback.t && !(next && sample.t > next.t) && (run.frameOf(sample).tier || 0) < tier,
            );
    }

    /** @param {Setback} setback */
    isHot(setback) {
        const run = this.run;
        if (run.share(run.codeTime.get(setback.compile) || 0) >= HOT_METHOD_SHARE) return true;
        const callers = chainOf(setback).map(place => this.methodTime.get(place.method) || 0);
        return run.isProgram(setback.method) && (run.isBrief || run.share(Math.max(...callers)) >= HOT_METHOD_SHARE);
    }
}

/**
 * @param {Run} run
 * @param {Setback[]} group
 * @param {Setback} worst
 */
function explainSetbacks(run, group, worst) {
    const when = duration(group[0].t),
        count = sum(group, setback => setback.count || 1);
    if (worst.newClass) {
        const type = code(className(worst.newClass));
        return {
            what: say`The code counted on the classes loaded so far, and was deoptimized when ${type} came at ${when}.`,
            advice: "Load and use that class before the hot code warms up.",
        };
    }
    const [{what, advice}] = SURPRISES.filter(({pattern}) => pattern.test(worst.reason));
    const often = count === 1 ? "once, at" : `${counted(count, "time")}, from`;
    const others = new Set(
        (worst.suspects || []).filter(suspect => run.isProgram(suspect.method)).map(suspect => placeName(run, suspect)),
    );
    others.delete(placeName(run, worst));
    const doubt = others.size ? ` The check may also have been one from ${listed([...others])}.` : "";
    return {what: say`${what} It was deoptimized ${often} ${when}.${doubt}`, advice};
}

/**
 * @param {Run} run
 * @param {SetbackCosts} costs
 * @param {Setback[]} group Those at one line, in their order.
 * @returns {import("./finding.js").Finding[]}
 */
function setbackFinding(run, costs, group) {
    const firsts = [...groupBy(group, setback => setback.compile).values()].map(ofCompile => ofCompile[0]);
    const ms = sum(new Set(firsts.flatMap(setback => costs.slowSamples(setback))), sample => sample.ms);
    if (!isNotable(run, ms) && !firsts.some(setback => costs.isHot(setback))) return [];

    const worst = ranked(firsts, setback => run.codeTime.get(setback.compile) || 0)[0];
    const place = blameInCompile(run, worst),
        {what, advice} = explainSetbacks(run, group, worst);
    const retired = firsts.filter(setback => run.retirements.has(setback.compile));
    const effect = retired.length
        ? say`The code of ${named(run, retired[0].compiled)} was thrown away, and it went back to the interpreter.`
        : say`The code was kept, and only that call went on in the interpreter.`;
    return [
        {
            kind: "deoptimization",
            isCause: retired.length > 0 || isNotable(run, ms),
            ms,
            place,
            site: worst,
            compile: worst.compile,
            title: say`Deoptimization at ${located(run, place)}: ${worst.reason}`,
            facts: [what, effect],
            advice: [advice],
        },
    ];
}

/** @param {Run} run */
export function deoptimizationFindings(run) {
    const guesses = run.deoptimizations.filter(event => event.cause !== "invalidated" && !isFromWarmingUp(run, event));
    const costs = new SetbackCosts(run);
    const groups = groupBy([...guesses, ...brokenAssumptions(run)], setback =>
        lineKey(run, blameInCompile(run, setback)),
    );
    const findings = [...groups.values()].flatMap(group => setbackFinding(run, costs, group));
    const cheap = findings.filter(finding => !isNotable(run, finding.ms));
    const rest = ranked(cheap, finding => run.codeTime.get(finding.compile) || 0).slice(MAX_CHEAP_FINDINGS);
    if (!rest.length) return findings;
    const summary = {
        kind: "deoptimization",
        isCause: false,
        ms: 0,
        title: say`Deoptimizations at ${counted(rest.length, "more line")} cost little`,
        facts: [
            say`A large program has many while it warms up. The timeline shows when, and each compile lists its own.`,
        ],
    };
    return [...findings.filter(finding => !rest.includes(finding)), summary];
}
