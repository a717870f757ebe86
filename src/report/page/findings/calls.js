// Hot calls that were not inlined, or only behind many tests.
import {greatest, sum} from "../model/collections.js";
import {ofKind} from "../model/events.js";
import {className, memberName} from "../model/names.js";
import {counted, listed, number, percent} from "../model/words.js";
import {code, located, named, say} from "./finding.js";
import {fromSpot, isInLoop, withInlined} from "./spots.js";

/** @typedef {import("../model/events.js").Inline} Inline */
/** @typedef {import("../model/run.js").Frame} Frame */
/** @typedef {import("../model/run.js").Run} Run */
/** @typedef {import("./finding.js").Finding} Finding */
/** @typedef {import("./spots.js").Spot<Inline>} CallSpot */

const MEGAMORPHIC_CLASSES = 3;
// Inlining gains nothing for a callee whose loops make more trips than this in a call.
const MAX_TRIPS_FOR_EACH_CALL = 32;
// The frequency that the graph builder gives a call on every trip of the compiled method's own hot loop.
const LOOP_FREQUENCY = 8;

/** @type {Record<string, {what: string, advice: string}>} By the cause of the refusal. */
const REFUSALS = {
    too_big: {
        what: "is too big to inline",
        advice:
            "Split it, so that the path which usually runs is a small method and the rest is called from there. " +
            "Or move the loop into it, so that one call does many items.",
    },
    too_cold: {
        what: "is too big to inline for how often it is called",
        advice: "Make it smaller by moving its rare paths into methods of their own.",
    },
    budget: {
        what: "is not inlined, as its caller has grown too big,",
        advice: "Move the hot loop into a small method of its own, which gets an inlining budget to itself.",
    },
    too_deep: {
        what: "is nested too deeply to inline",
        advice: "Remove some layers of calls between the hot loop and this one.",
    },
    forbidden: {
        what: "may not be inlined",
        advice: "Remove the option or the annotation that forbids it, unless that is the experiment.",
    },
};

/**
 * @param {Run} run
 * @param {number} method
 */
function loopsLong(run, method) {
    const compiles = run.compilesOf.get(method) || [];
    const trips = greatest(compiles, compile => compile.loop_trips || 0),
        calls = greatest(compiles, compile => compile.calls || 1);
    return trips > MAX_TRIPS_FOR_EACH_CALL * calls;
}

/**
 * The call itself, and its callees unless they spend most of their time in long loops.
 * @param {Run} run
 * @param {Frame} call
 */
function callAndCallees(run, call) {
    /** @type {(frame: Frame) => Frame[]} */
    const outsideLongLoops = frame => {
        const loops = loopsLong(run, frame.method) ? ofKind(run.decisions(frame.compile || 0), "loop") : [];
        if (loops.some(loop => isInLoop(loop, frame))) return [];
        return [frame, ...frame.children.filter(child => child.inlined).flatMap(outsideLongLoops)];
    };
    const callees = call.children.filter(callee => callee.tier),
        straight = callees.flatMap(outsideLongLoops);
    /** @param {Frame[]} frames */
    const timeIn = frames => sum(frames, frame => frame.self);
    return 2 * timeIn(straight) >= timeIn(callees.flatMap(withInlined)) ? [call, ...straight] : [call];
}

/**
 * @param {Run} run
 * @param {(decisions: Inline[]) => Inline | undefined} suspect
 * @returns {import("./spots.js").Rule<Inline>}
 */
function callRule(run, suspect) {
    return {
        event: "inline",
        suspect,
        covers: (call, frame) => frame.bci === call.bci,
        charged: frame => callAndCallees(run, frame),
        runs: call => {
            const ownLoops = ofKind(run.decisions(call.compile), "loop").filter(loop => !loop.within);
            const scale = Math.max(greatest(ownLoops, loop => loop.frequency || 0) / LOOP_FREQUENCY, 1);
            return loopsLong(run, call.callee) ? 0 : (call.frequency || 0) * scale;
        },
        subject: call => memberName(run.method(call.callee)),
    };
}

/** @param {Inline} call */
function isDispatched(call) {
    return call.cause === "megamorphic" || call.cause === "virtual";
}

/** @param {Inline} call */
function hasManyClasses(call) {
    return call.cause === "megamorphic" || (call.receivers || []).length >= MEGAMORPHIC_CLASSES;
}

/** @param {Inline[]} calls The targets of one call. Classes that share their one target cost nothing. */
function megamorphic(calls) {
    if (!calls.some(hasManyClasses)) return undefined;
    const targets = new Set(calls.map(call => call.callee));
    return calls.find(isDispatched) || (targets.size >= MEGAMORPHIC_CLASSES ? calls.find(hasManyClasses) : undefined);
}

/** @param {Inline[]} calls */
function refused(calls) {
    return calls.find(call => call.cause in REFUSALS);
}

/** @param {Inline} call */
function receiversFact({receivers = [], other_receivers: others}) {
    if (!receivers.length) return say`It meets objects of many classes.`;
    const classes = receivers.map(receiver => `${className(receiver.class)} (${percent(receiver.share, 1)})`);
    const count = counted(receivers.length, "class", "classes");
    if (!others) return say`It meets ${count}: ${listed(classes)}.`;
    return say`It meets more than ${count}: ${listed([...classes, `others (${percent(others, 1)})`])}.`;
}

/**
 * @param {Run} run
 * @param {CallSpot} spot
 * @returns {Finding}
 */
function megamorphicFinding(run, spot) {
    const call = spot.decision;
    const callee = isDispatched(call) ? named(run, call.callee) : code(memberName(run.method(call.callee)));
    const effect = isDispatched(call)
        ? "So the code looks up the target and makes a virtual call, which cannot be inlined."
        : "So the code tests for each class in turn, and the processor may mispredict those tests.";
    const advice = run.isProgram(call.method)
        ? "Group the objects by class and give each class a loop of its own, or replace the classes with one that " +
          "has a field for what differs."
        : "Pass the library fewer classes from here, or write this step as a plain loop of your own.";
    const sharing = run.isProgram(call.method) ? [] : [say`All callers of the library's method share that profile.`];
    return {
        ...fromSpot(run, spot),
        kind: "megamorphic",
        title: say`Megamorphic call to ${callee} at ${located(run, spot.place)}`,
        facts: [receiversFact(call), ...sharing, [effect]],
        advice: [advice],
    };
}

/**
 * @param {Run} run
 * @param {CallSpot} spot
 * @returns {Finding}
 */
function refusalFinding(run, spot) {
    const call = spot.decision,
        {what, advice} = REFUSALS[call.cause],
        isOwn = run.isProgram(call.callee);
    const facts = [
        say`It has ${number(call.bytes)} bytes of bytecode, and was not inlined: “${call.reason}”.`,
        say`So each call passes arguments and saves registers, and the two methods are optimized apart.`,
    ];
    if (call.tier === 1) facts.push(say`This is tier 1 code. LLVM inlines more, but had not taken over.`);
    return {
        ...fromSpot(run, spot),
        ...(isOwn ? {} : {isCause: false}),
        kind: "not-inlined",
        title: say`${named(run, call.callee)} ${what} at ${located(run, spot.place)}`,
        facts,
        advice: [isOwn ? advice : "The callee is the JDK's. Call it less often, if it can take more at a time."],
    };
}

/**
 * @param {Run} run
 * @param {CallSpot} spot
 * @returns {Finding}
 */
function mendedFinding(run, spot) {
    const call = spot.decision;
    return {
        ...fromSpot(run, spot),
        isCause: false,
        kind: "not-inlined",
        title: say`${named(run, call.callee)} was too big to inline in tier 1 at ${located(run, spot.place)}`,
        facts: [
            say`It has ${number(call.bytes)} bytes of bytecode. Later code inlined it, so this slowed only warm-up.`,
        ],
    };
}

/**
 * @param {Run} run
 * @param {import("./spots.js").Spots} spots
 */
export function callFindings(run, spots) {
    const tooBig = callRule(run, calls => calls.find(call => call.cause === "too_big" && run.isProgram(call.callee)));
    return [
        ...spots.find(callRule(run, megamorphic)).map(spot => megamorphicFinding(run, spot)),
        ...spots.find(callRule(run, refused)).map(spot => refusalFinding(run, spot)),
        ...spots.find(tooBig, true).map(spot => mendedFinding(run, spot)),
    ];
}
