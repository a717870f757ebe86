// What came from the cache of earlier runs.
import {groupBy, sum} from "../model/collections.js";
import {counted, duration, listed, number} from "../model/words.js";
import {code, say} from "./finding.js";

const MAX_REJECTIONS_QUOTED = 3;
export const NO_FINDINGS_IN_CACHED_CODE =
    "Code from the cache has no findings, as it was not compiled in this run. " +
    "Use -XX:Report, without -XX:+ForceProgramCache, to compile it afresh.";

/**
 * The time that was sampled in code from the cache.
 * @param {import("../model/run.js").Run} run
 */
export function cachedCodeTime(run) {
    return sum(run.compiles.values(), compile => (compile.cached && run.codeTime.get(compile.compile)) || 0);
}

/**
 * @param {import("../model/run.js").Run} run
 * @returns {import("./finding.js").Finding[]}
 */
export function cacheFindings(run) {
    const byAction = groupBy(run.cacheEvents, event => event.action);
    /** @param {string} action */
    const amounts = action =>
        listed(
            [...groupBy(byAction.get(action) || [], event => event.kind)].map(
                ([kind, events]) => `${kind} (${number(sum(events, event => event.count || 1))})`,
            ),
        );
    const compiles = [...run.compiles.values()].filter(compile => compile.cached);
    const ran = duration(cachedCodeTime(run));
    const classes = run.classLoads.filter(load => load.cached).length;
    const reasons = [...new Set((byAction.get("reject") || []).map(event => `“${event.reason || event.kind}”`))];

    const facts = [];
    if (compiles.length)
        facts.push(
            say`It gave ${number(compiles.length)} of ${counted(run.compiles.size, "compile")}, which ran for ${ran}.`,
        );
    if (classes) facts.push(say`It gave ${number(classes)} of ${counted(run.classLoads.length, "class", "classes")}.`);
    if (byAction.has("load")) facts.push(say`Loaded: ${amounts("load")}.`);
    const title = facts.length ? "Some of this run came from the cache" : "Nothing came from the cache of earlier runs";
    if (byAction.has("miss")) facts.push(say`Not found: ${amounts("miss")}.`);
    if (reasons.length)
        facts.push(say`Rejected: ${amounts("reject")}, as ${listed(reasons.slice(0, MAX_REJECTIONS_QUOTED))}.`);
    if (byAction.has("save")) facts.push(say`Saved for the next run: ${amounts("save")}.`);
    if (!facts.length) return [];
    if (run.option(/^-XX:Report=/) && !run.option(/^-XX:\+ForceProgramCache$/))
        facts.push(say`A report compiles the program afresh, unless it has ${code("-XX:+ForceProgramCache")}.`);
    else if (compiles.length) facts.push([NO_FINDINGS_IN_CACHED_CODE]);
    return [{kind: "cache", isCause: false, ms: 0, title: [title], facts}];
}
