// Time spent below the best tier, and compiles that failed.
import {groupBy, ranked, sum} from "../model/collections.js";
import {lineKey} from "../model/names.js";
import {timeOf} from "../model/run.js";
import {counted, duration} from "../model/words.js";
import {code, isNotable, located, named, say} from "./finding.js";

/** @typedef {import("../model/events.js").Sample} Sample */
/** @typedef {import("../model/run.js").Run} Run */
/** @typedef {import("./finding.js").Finding} Finding */

const LOW_TIER_SHARE = 0.15;
// No method stays this long in the interpreter merely to warm up.
const STUCK_MS = 100;
const INTERPRETER_OPTIONS =
    /^-Xint$|Level=0|-(UseCompiler|TieredCompilation|UseOnStack)|CompileOnly|Command=(exclude|compileonly)/;

/**
 * The method that has the most of some samples, at its busiest line.
 * @param {Run} run
 * @param {Sample[]} samples At least one.
 */
export function busiest(run, samples) {
    const own = ranked(groupBy(samples, sample => run.frameOf(sample).method).values(), timeOf)[0];
    const line = ranked(groupBy(own, sample => lineKey(run, run.frameOf(sample))).values(), timeOf)[0];
    return {place: run.frameOf(line[0]), ms: timeOf(own)};
}

/**
 * @param {Run} run
 * @returns {Finding[]}
 */
function interpreterFindings(run) {
    const samples = run.work.filter(sample => sample.state === "interpreter"),
        ms = timeOf(samples);
    if (!isNotable(run, ms) || run.share(ms) < LOW_TIER_SHARE) return [];
    const top = busiest(run, samples),
        isStuck = top.ms >= STUCK_MS && run.share(top.ms) >= LOW_TIER_SHARE;
    const option = run.option(INTERPRETER_OPTIONS);
    const advice = isStuck
        ? say`See under Compiles whether its compiles failed or kept being thrown away.`
        : say`This is warm-up. It counts for less in a longer run, and in one that starts from the cache.`;
    return [
        {
            kind: "interpreter",
            isCause: isStuck || Boolean(option),
            ms,
            title: say`Time in the interpreter`,
            facts: [
                say`${named(run, top.place.method)} has ${duration(top.ms)} of it, around ${located(run, top.place)}.`,
            ],
            advice: option ? say`Run without ${code(option)}.` : advice,
        },
    ];
}

/**
 * @param {Run} run
 * @returns {Finding[]}
 */
function tier1Findings(run) {
    const samples = run.work.filter(sample => sample.state === "tier1"),
        ms = timeOf(samples);
    if (!isNotable(run, ms) || run.share(ms) < LOW_TIER_SHARE) return [];
    const top = busiest(run, samples),
        option = run.option(/TieredStopAtLevel=1/);
    const first = run.work.find(sample => sample.state === "tier2");
    return [
        {
            kind: "tier1",
            isCause: Boolean(option),
            ms,
            title: say`Time in tier 1, which inlines less than LLVM and uses no vectors`,
            facts: [
                say`${named(run, top.place.method)} has ${duration(top.ms)} of it, around ${located(run, top.place)}.`,
                first
                    ? say`LLVM's code was first seen at ${duration(first.t)}.`
                    : say`No code from LLVM was seen to run.`,
            ],
            advice: option
                ? say`Run without ${code(option)}.`
                : say`To measure peak speed, run for longer, with the hot loop in a method that is called many times.`,
        },
    ];
}

/**
 * @param {Run} run
 * @returns {Finding[]}
 */
function failureFindings(run) {
    const failed = [...run.compiles.values()].filter(compile => compile.failure);
    const samplesOf = groupBy(run.work, sample => run.frameOf(sample).method);
    const findings = [...groupBy(failed, compile => compile.method).values()].map(compiles => {
        const last = compiles[compiles.length - 1],
            place = run.entryOf(last);
        const isMended = (run.compilesOf.get(last.method) || []).some(
            later => later.t > last.t && later.tier >= last.tier,
        );
        const slow = (samplesOf.get(last.method) || []).filter(
            sample => sample.t > compiles[0].t && (run.frameOf(sample).tier || 0) < last.tier,
        );
        const ms = isMended ? 0 : timeOf(slow);
        return {
            kind: "failure",
            isCause: isNotable(run, ms),
            ms,
            place,
            compile: last.compile,
            title: say`${named(run, last.method)} could not be compiled, at ${located(run, place)}`,
            facts: [say`Tier ${last.tier} gave up: “${last.failure || ""}”.`],
            advice: say`Move its hot loop into a small method of its own.`,
        };
    });
    const minor = findings.filter(finding => !finding.isCause);
    const summary = {
        kind: "failure",
        isCause: false,
        ms: sum(minor, finding => finding.ms),
        title: say`${counted(minor.length, "method")} had a compile that failed, at little cost`,
        facts: [say`Search for ${code("failed")} under Compiles to see why.`],
    };
    return [...findings.filter(finding => finding.isCause), ...(minor.length ? [summary] : [])];
}

/**
 * @param {Run} run
 * @returns {Finding[]}
 */
function fullCodeCacheFindings(run) {
    return run.codeEvents
        .filter(event => event.action === "full")
        .slice(0, 1)
        .map(full => ({
            kind: "code-cache",
            isCause: true,
            ms: timeOf(run.work.filter(sample => sample.t > full.t && sample.state === "interpreter")),
            title: say`The code cache was full at ${duration(full.t)}`,
            facts: [say`Methods stay in the interpreter while there is no room for their code.`],
            advice: say`Raise ${code("-XX:ReservedCodeCacheSize")}.`,
        }));
}

/** @param {Run} run */
export function tierFindings(run) {
    return [interpreterFindings, tier1Findings, failureFindings, fullCodeCacheFindings].flatMap(find => find(run));
}
