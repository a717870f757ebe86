// Runs programs with a planted cause of slowness, and some with none, and reads the findings on their pages.
import {deepEqual, match, ok} from "node:assert/strict";
import {readFileSync} from "node:fs";
import {PROGRAMS} from "./workspace.js";

/** @typedef {import("./browser.js").Browser} Browser */
/** @typedef {import("./workspace.js").Test} Test */
/** @typedef {{kind: string, words: string, warm: string}} Cause */

/**
 * For each file: the kind of finding, its words, and the nested class that is also run with the cache warm. A comment
 * that names a nested class marks that one's line.
 * @type {Record<string, Cause>}
 */
const PLANTED = {
    Megamorphic: {kind: "megamorphic", words: "Megamorphic call", warm: "OnAThread"},
    Deoptimizing: {kind: "deoptimization", words: "Deoptimization", warm: "AtLoopStart"},
    Scalar: {kind: "scalar-loop", words: "not vectorized", warm: "InInnerClass"},
    Escaping: {kind: "allocation", words: "allocation", warm: "OfLambdas"},
    Oversized: {kind: "not-inlined", words: "too big to inline", warm: "InAnonymousClass"},
};
const CLEAN = ["Saxpy", "Objects", "Phases", "Recursion"];

// The machine's load decides how soon LLVM's code comes, if at all. The first two are the extremes, whatever the load.
const PACES = {
    "with LLVM in time": ["-Xbatch"],
    "with LLVM too late": ["-Xbatch", "-XX:Tier2Threshold=1000000"],
    "at the machine's pace": [],
};

/** @type {Record<string, Test>} */
export const findingTests = {
    async "time in the interpreter is traced to its option"(workspace, browser) {
        await workspace.openRun("Scalar$Briefly", "-Xint");
        match((await browser.texts(".cause[data-kind=interpreter]"))[0], /Briefly\.accumulate.*Run without -Xint/);
    },
};

/**
 * @param {string} program
 * @param {string} claim
 * @param {(browser: Browser) => Promise<void>} check
 */
function addAtEachPace(program, claim, check) {
    for (const [pace, options] of Object.entries(PACES)) {
        findingTests[`${program} ${claim} ${pace}`] = async (workspace, browser) => {
            await workspace.openRun(program, ...options);
            await check(browser);
        };
    }
}

/**
 * @param {string} file
 * @param {string} variant
 * @param {number} line
 */
function addPlanted(file, variant, line) {
    const {kind, words, warm} = PLANTED[file],
        program = `${file}$${variant}`;
    /** @param {Browser} browser */
    const check = async browser => {
        const titles = await browser.texts(`[data-kind=${kind}] h4`),
            place = new RegExp(`${file}.java:${line}\\b`);
        ok(
            titles.some(title => title.toLowerCase().includes(words.toLowerCase()) && place.test(title)),
            `${place} is not among:\n${(await browser.texts(".finding h4")).join("\n")}`,
        );
    };
    addAtEachPace(program, "has its cause and line named", check);
    if (variant !== warm) return;
    findingTests[`${program} has its cause and line named with the cache warm`] = async (workspace, browser) => {
        workspace.warmCache(program);
        await workspace.openRun(program);
        await check(browser);
    };
}

for (const file of Object.keys(PLANTED)) {
    for (const [index, text] of readFileSync(`${PROGRAMS}/${file}.java`, "utf8").split("\n").entries()) {
        const [, variant] = /\/\/ (\w+)$/.exec(text) || [];
        if (variant) addPlanted(file, variant, index + 1);
    }
}

for (const variant of CLEAN) {
    addAtEachPace(`Clean$${variant}`, "raises no alarm", async browser => {
        await browser.find(".summary", "The program worked for");
        deepEqual(await browser.texts(".cause h4"), []);
    });
}
