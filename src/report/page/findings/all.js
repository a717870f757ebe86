// Applies every rule to a run.
import {ranked} from "../model/collections.js";
import {allocationFindings} from "./allocations.js";
import {cacheFindings} from "./cache.js";
import {callFindings} from "./calls.js";
import {collectorFindings} from "./collector.js";
import {deoptimizationFindings} from "./deoptimizations.js";
import {loopFindings} from "./loops.js";
import {Spots} from "./spots.js";
import {tierFindings} from "./tiers.js";

/**
 * The findings, with the most time at stake first.
 * @param {import("../model/run.js").Run} run
 */
export function allFindings(run) {
    const spots = new Spots(run);
    const inLoops = [...callFindings(run, spots), ...allocationFindings(run, spots)];
    return ranked(
        [
            ...inLoops,
            ...loopFindings(run, spots, inLoops),
            ...deoptimizationFindings(run),
            ...tierFindings(run),
            ...collectorFindings(run),
            ...cacheFindings(run),
        ],
        finding => finding.ms,
    );
}
