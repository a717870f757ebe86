// Runs the tests of the report's page in one browser: node main.js BUILD_FOLDER JDK [PATTERN]
import {deepEqual, ok} from "node:assert/strict";
import {mkdirSync, mkdtempSync, rmSync} from "node:fs";
import {tmpdir} from "node:os";
import {Browser} from "./browser.js";
import {findingTests} from "./findings.js";
import {pageTests} from "./page.js";
import {Workspace} from "./workspace.js";

const [build, jdk, pattern = ""] = process.argv.slice(2);
const scratch = mkdtempSync(`${tmpdir()}/kiln-report-`);
const browser = new Browser(`${scratch}/browser`);

/**
 * @param {string} name
 * @param {import("./workspace.js").Test} test
 */
async function runTest(name, test) {
    const folder = `${scratch}/${name} é`;
    mkdirSync(folder, {recursive: true});
    try {
        await browser.resize(1280, 900);
        await test(new Workspace(build, jdk, folder, browser), browser);
        deepEqual(browser.errors, []);
        console.log(`ok: ${name}`);
    } catch (error) {
        console.log(`FAILED: ${name}\n`, error);
        process.exitCode = 1;
    }
}

async function runAll() {
    await browser.start();
    const tests = Object.entries({...pageTests, ...findingTests}).filter(([name]) => new RegExp(pattern).test(name));
    ok(tests.length, `No test's name matches ${pattern}`);
    for (const [name, test] of tests) await runTest(name, test);
    await browser.close();
    rmSync(scratch, {recursive: true, maxRetries: 5});
}

runAll();
