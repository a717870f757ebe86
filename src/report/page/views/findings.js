// The findings, as the page opens with them.
import {allFindings} from "../findings/all.js";
import {NO_FINDINGS_IN_CACHED_CODE, cachedCodeTime} from "../findings/cache.js";
import {isNotable, located, named, say} from "../findings/finding.js";
import {hasLine} from "../model/events.js";
import {duration, percent} from "../model/words.js";
import {button, div, html, span} from "../ui/dom.js";
import {timeSummary} from "./summary.js";

/** @typedef {import("../findings/finding.js").Finding} Finding */
/** @typedef {import("../model/run.js").Run} Run */
/** @typedef {import("./compiles.js").OpenCompile} OpenCompile */

const SHOWN_AT_FIRST = 6;
const TOO_BRIEF = "The run was too brief for samples to tell. Any suspects are under “Also worth knowing”.";

/** @param {import("../findings/finding.js").Phrase} phrase */
function phraseNodes(phrase) {
    return phrase.map(part => (typeof part === "string" ? part : html("code", {}, part.code)));
}

/**
 * The place's line between its neighbours, once the file is unpacked.
 * @param {Run} run
 * @param {import("../model/events.js").Place} place
 */
function excerpt(run, place) {
    const box = html("pre", {class: "excerpt"}),
        line = place.line || 0;
    run.blocks.source(place.method).then(lines => {
        const numbers =
            line <= lines.length ? [line - 1, line, line + 1].filter(at => (lines[at - 1] || "").trim()) : [];
        const indent = Math.min(...numbers.map(at => lines[at - 1].search(/\S/)));
        box.append(
            ...numbers.map(at =>
                div(at === line ? "linked" : "", span("gutter", `${at} `), `${lines[at - 1].slice(indent)}\n`),
            ),
        );
    });
    return box;
}

/**
 * @param {Run} run
 * @param {Finding} finding
 */
function whereabouts(run, {place, site}) {
    if (!place) return null;
    const inside =
        site && site.method !== place.method && !run.method(site.method).hidden
            ? say`, which reaches it in ${named(run, site.method)} at ${located(run, site)}`
            : [];
    const line = hasLine(place) ? `, line ${place.line}` : "";
    return html("p", {class: "faint"}, ...phraseNodes(say`In ${named(run, place.method)}${line}${inside}. `));
}

/**
 * @param {Run} run
 * @param {Finding} finding
 */
function stake(run, {ms, place}) {
    if (!ms) return div("stake", place ? span("faint", "under one sample") : null);
    return div(
        "stake",
        html("b", {}, duration(ms)),
        " ",
        span("faint", percent(Math.min(ms, run.workTime), run.workTime)),
    );
}

/**
 * @param {Run} run
 * @param {Finding} finding
 * @param {OpenCompile} open
 */
function findingItem(run, finding, open) {
    const {place, compile, advice} = finding,
        where = whereabouts(run, finding);
    if (where && compile !== undefined)
        where.append(button({class: "link"}, () => open(compile, finding.site || place), "Show the code"));
    return html(
        "li",
        {class: `finding ${finding.isCause ? "cause" : "note"}`, "data-kind": finding.kind},
        html("h4", {}, ...phraseNodes(finding.title)),
        " ",
        stake(run, finding),
        " ",
        div(
            "body",
            where,
            " ",
            place && hasLine(place) && finding.isCause ? excerpt(run, place) : null,
            html("p", {}, ...finding.facts.flatMap(fact => [...phraseNodes(fact), " "])),
            advice ? html("p", {}, html("b", {}, "Try: "), ...phraseNodes(advice)) : null,
        ),
    );
}

/**
 * @param {Run} run
 * @param {Finding[]} findings
 * @param {OpenCompile} open
 */
function findingList(run, findings, open) {
    const items = findings.map(finding => findingItem(run, finding, open)),
        rest = items.slice(SHOWN_AT_FIRST);
    return div(
        "card",
        html("ol", {}, ...items.slice(0, SHOWN_AT_FIRST)),
        rest.length > 0 && html("details", {}, html("summary", {}, `${rest.length} more`), html("ol", {}, ...rest)),
    );
}

/** @param {Run} run */
function whyNoCause(run) {
    if (isNotable(run, cachedCodeTime(run))) return NO_FINDINGS_IN_CACHED_CODE;
    return run.isBrief ? TOO_BRIEF : "Nothing stands out.";
}

/**
 * @param {Run} run
 * @param {OpenCompile} open
 */
export function findingsView(run, open) {
    const findings = allFindings(run);
    const causes = findings.filter(finding => finding.isCause),
        notes = findings.filter(finding => !finding.isCause);
    const nothing = div("card", html("p", {}, whyNoCause(run)));
    return div(
        "columns",
        div("", html("h3", {}, "Where the time went"), timeSummary(run, open)),
        div(
            "",
            html("h3", {}, "What held the hot code back"),
            causes.length ? findingList(run, causes, open) : nothing,
        ),
        notes.length > 0 && div("", html("h3", {}, "Also worth knowing"), findingList(run, notes, open)),
    );
}
