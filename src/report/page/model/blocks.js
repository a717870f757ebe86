// Reads the blocks of data in the page, each only when it is first needed. src/report/page.c lists their keys.
import {obtain} from "./collections.js";
import {isDecision, ofKind, parseEvents} from "./events.js";

/** @typedef {import("./events.js").LogEvent} LogEvent */

/** @param {HTMLElement} block */
async function unpack(block) {
    const text = block.textContent || "";
    if (block.dataset.encoding === "json") return text;
    const binary = atob(text),
        bytes = new Uint8Array(binary.length);
    for (let i = 0; i < binary.length; i++) bytes[i] = binary.charCodeAt(i);
    if (block.dataset.encoding === "bytes") return new TextDecoder().decode(bytes);
    return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate-raw"))).text();
}

export class Blocks {
    /** @param {HTMLElement[]} elements */
    constructor(elements) {
        this.elements = elements;
        /** @type {Map<string, HTMLElement>} */
        this.byKey = new Map();
        /** @type {Map<HTMLElement, Promise<LogEvent[]>>} */
        this.parsed = new Map();
        /** @type {Map<HTMLElement, Promise<string[]>>} */
        this.files = new Map();
        for (const block of elements)
            for (const key of (block.dataset.keys || "").split(" ")) this.byKey.set(key, block);
    }

    runEvents() {
        const blocks = this.elements.filter(block => (block.dataset.keys || "").trim() === "events:0");
        return blocks.flatMap(block => parseEvents(block.textContent || ""));
    }

    /**
     * The decisions of a compile, if they are not compressed.
     * @param {number} compile
     */
    plainDecisions(compile) {
        const block = this.byKey.get(`decisions:${compile}`);
        return block && block.dataset.encoding === "json"
            ? parseEvents(block.textContent || "").filter(isDecision)
            : [];
    }

    /**
     * All events of the block that has the key.
     * @param {string} key
     * @returns {Promise<LogEvent[]>}
     */
    async eventsNear(key) {
        const block = this.byKey.get(key);
        return block ? obtain(this.parsed, block, () => unpack(block).then(parseEvents)) : [];
    }

    /** @param {number} compile */
    async decisions(compile) {
        return (await this.eventsNear(`decisions:${compile}`))
            .filter(isDecision)
            .filter(event => event.compile === compile);
    }

    /** @param {number} compile */
    async listing(compile) {
        return ofKind(await this.eventsNear(`listing:${compile}`), "listing").find(event => event.compile === compile);
    }

    /** @param {number} method */
    async bytecode(method) {
        return ofKind(await this.eventsNear(`bytecode:${method}`), "bytecode")
            .filter(event => event.method === method)
            .pop();
    }

    /** @param {number} method */
    hasSource(method) {
        return this.byKey.has(`source:${method}`);
    }

    /**
     * The lines of the method's file, divided as javac does. There are none if it was not found or is damaged.
     * @param {number} method
     * @returns {Promise<string[]>}
     */
    async source(method) {
        const block = this.byKey.get(`source:${method}`);
        return block
            ? obtain(this.files, block, () =>
                  unpack(block).then(
                      text => text.split(/\r\n?|\n/),
                      () => [],
                  ),
              )
            : [];
    }
}
