// Joins the compiler's decisions with the samples, to find the decisions that cost time.
//
// A rule says which decisions are suspect, and which frames' time to charge to one. A decision counts only if the best
// code for that method made it too, since LLVM mends much of what tier 1 leaves. The time is gathered by the line of
// the program's own code that led to the decision.
import {greatest, groupBy, obtain, sum} from "../model/collections.js";
import {chainOf, hasLine, ofKind} from "../model/events.js";
import {lineKey} from "../model/names.js";
import {blame, blameInCompile, isNotable, stackOf} from "./finding.js";

/** @typedef {import("../model/events.js").Decision} Decision */
/** @typedef {import("../model/events.js").Place} Place */
/** @typedef {import("../model/run.js").Frame} Frame */
/** @typedef {import("../model/run.js").Run} Run */

/**
 * @template {Decision} D
 * @typedef {object} Rule
 * @property {D["event"]} event
 * @property {(decisions: D[]) => D | undefined} suspect Picks from those for one instruction of one inlined copy.
 * @property {(decision: D, frame: Frame) => boolean} covers Is asked about the frames of the decision's copy.
 * @property {(frame: Frame) => Frame[]} charged The frames whose time is at stake, for one that is covered.
 * @property {(decision: D) => number} runs How often it matters, for each run of its compile's code.
 * @property {(decision: D) => string} subject Tells apart the decisions on one line.
 */

/**
 * @template {Decision} D
 * @typedef {object} Spot
 * @property {D} decision That of the best code.
 * @property {Place} place
 * @property {Set<Frame>} frames
 * @property {number} ms
 * @property {number} presence The fraction of the trips of hot code's busiest loop that reach it, by the profile.
 * @property {boolean} isSampled Whether that code was seen to be hot, and not just taken to be in a brief run.
 */

// A few instructions can escape every sample of a short run. In a method with this share, the profile speaks for them.
const HOT_CODE_SHARE = 0.2;
// The presence from which a decision is named, and from which it is a cause, with no sample to show for it.
const NOTABLE_PRESENCE = 0.05;
const HIGH_PRESENCE = 0.25;

/**
 * A frame and those inlined into it.
 * @param {Frame} frame
 * @returns {Frame[]}
 */
export function withInlined(frame) {
    return [frame, ...frame.children.filter(child => child.inlined).flatMap(withInlined)];
}

/**
 * @param {import("../model/events.js").Loop} loop
 * @param {Place} place
 */
export function isInLoop(loop, place) {
    if (place.method !== loop.method) return false;
    if (!loop.lines || !hasLine(place)) return place.bci >= loop.bci;
    const line = place.line || 0;
    return line >= Math.min(loop.lines[0], loop.line || line) && line <= loop.lines[1];
}

/** @param {Place} place */
export function instructionKey(place) {
    return `${place.method}@${place.bci}`;
}

/**
 * Tells the inlined copies of a compile apart.
 * @param {Place[]} chain
 */
function copyKey([place, ...callers]) {
    return [place.method, ...callers.map(instructionKey)].join();
}

/** @param {Frame} frame */
function copyKeyOfFrame(frame) {
    const chain = [frame];
    while (frame.inlined && frame.parent) chain.push((frame = frame.parent));
    return copyKey(chain);
}

/**
 * The place in the program's code that keeps a loop of the library's scalar, as in the lambda of a stream.
 * @param {Run} run
 * @param {import("../model/events.js").Loop} loop
 */
export function obstacleInCallback(run, loop) {
    const callees = loop.obstacle ? chainOf(loop.obstacle).slice(0, -chainOf(loop).length) : [];
    return callees.find(place => run.isProgram(place.method));
}

/**
 * Whether it is in the program's code, or is a call or a loop of the library's that runs the program's.
 * @param {Run} run
 * @param {Decision} decision
 */
function concernsProgram(run, decision) {
    if (run.isInProgram(decision)) return true;
    if (decision.event === "loop") return Boolean(obstacleInCallback(run, decision));
    const receivers = (decision.event === "inline" && decision.receivers) || [];
    return receivers.some(receiver => !/^(java|javax|jdk|sun|com\.sun)\./.test(receiver.class));
}

export class Spots {
    /** @param {Run} run */
    constructor(run) {
        this.run = run;
        // A method's last code may have come too late for a sample, but still has the last word.
        const ran = [...run.compilesOf.values()].flatMap(compiles =>
            compiles.some(({compile}) => run.framesOf.has(compile)) || run.isBrief ? compiles : [],
        );
        this.examined = ran.map(({compile, method}) => {
            const own = (run.compilesOf.get(method) || []).flatMap(other => run.framesOf.get(other.compile) || []);
            const ms = sum(own, frame => frame.self);
            const frames = run.framesOf.get(compile) || [],
                decisions = run.decisions(compile);
            return {
                decisions,
                copies: groupBy(frames, copyKeyOfFrame),
                isHot: isNotable(run, ms) && run.share(ms) >= HOT_CODE_SHARE,
                trips: greatest(ofKind(decisions, "loop"), loop => loop.frequency || 0, 1),
            };
        });
    }

    /**
     * Surveys and the code after them inline as LLVM does.
     * @param {Decision} decision
     */
    quality(decision) {
        const compile = this.run.compiles.get(decision.compile);
        return 2 * decision.tier + (compile && (compile.purpose === "survey" || compile.purpose === "interim") ? 1 : 0);
    }

    /**
     * The suspect decisions that the best code shares, or else those that it has mended.
     * @template {Decision} D
     * @param {Rule<D>} rule
     * @param {boolean} isMended
     */
    suspects(rule, isMended) {
        const all = this.examined.flatMap(owner => {
            const decisions = /** @type {D[]} */ (owner.decisions.filter(decision => decision.event === rule.event));
            const groups = groupBy(decisions, decision => `${decision.bci} ${copyKey(chainOf(decision))}`);
            return [...groups.values()].map(group => ({owner, first: group[0], decision: rule.suspect(group)}));
        });
        return [...groupBy(all, ({first}) => instructionKey(first)).values()].flatMap(rivals => {
            const best = greatest(rivals, ({first}) => this.quality(first));
            const found = rivals.flatMap(({owner, decision}) => (decision ? [{owner, decision}] : []));
            const verdict = found.filter(({decision}) => this.quality(decision) === best).pop();
            if (!found.length || Boolean(verdict) === isMended) return [];
            return found.map(suspect => ({...suspect, verdict: (verdict || found[0]).decision}));
        });
    }

    /**
     * @template {Decision} D
     * @param {Rule<D>} rule
     * @param {boolean} isMended Asks for the decisions that better code did not repeat.
     * @returns {Spot<D>[]}
     */
    find(rule, isMended = false) {
        const run = this.run;
        /** @type {Map<string, Spot<D>>} */
        const spots = new Map();
        for (const {owner, decision, verdict} of this.suspects(rule, isMended)) {
            const isOwn = concernsProgram(run, decision);
            const presence = isOwn && (owner.isHot || run.isBrief) ? rule.runs(decision) / owner.trips : 0;
            /** @param {Place} culprit */
            const spotFor = culprit => {
                const place = culprit.method === verdict.method ? verdict : culprit;
                const spot = obtain(spots, `${lineKey(run, place)} ${rule.subject(verdict)}`, () => ({
                    decision: verdict,
                    place,
                    frames: new Set(),
                    ms: 0,
                    presence,
                    isSampled: false,
                }));
                spot.presence = Math.max(spot.presence, presence);
                if (owner.isHot) spot.isSampled = true;
                if (owner.isHot && this.quality(decision) >= this.quality(spot.decision)) spot.decision = decision;
                return spot;
            };
            const ofCopy = owner.copies.get(copyKey(chainOf(decision))) || [];
            for (const frame of ofCopy.filter(own => rule.covers(decision, own))) {
                const spot = spotFor(blame(run, stackOf(frame)));
                for (const charged of rule.charged(frame)) spot.frames.add(charged);
            }
            if (presence >= NOTABLE_PRESENCE) spotFor(blameInCompile(run, decision));
        }
        for (const spot of spots.values()) spot.ms = sum(spot.frames, frame => frame.self);
        return [...spots.values()].filter(spot => spot.presence >= NOTABLE_PRESENCE || isNotable(run, spot.ms));
    }
}

/**
 * The fields of a finding that its spot settles.
 * @param {Run} run
 * @param {Spot<Decision>} spot
 */
export function fromSpot(run, {decision, place, ms, presence, isSampled}) {
    const isCause = isNotable(run, ms) || (isSampled && presence >= HIGH_PRESENCE);
    return {isCause, ms, place, site: decision, compile: decision.compile};
}
