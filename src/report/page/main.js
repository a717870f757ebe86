// Builds the page from the data in it.
import {Blocks} from "./model/blocks.js";
import {Run} from "./model/run.js";
import {duration} from "./model/words.js";
import {button, div, html, onKeys, span} from "./ui/dom.js";
import {CompileBrowser} from "./views/compiles.js";
import {findingsView} from "./views/findings.js";
import {FlameGraph} from "./views/flames.js";
import {memoryView} from "./views/memory.js";
import {programName, runFacts} from "./views/summary.js";
import {timelineView} from "./views/timeline.js";

function themeButton() {
    const root = document.documentElement;
    return button(
        {class: "quiet", "aria-label": "Switch between light and dark"},
        () => {
            const isDark = root.dataset.theme
                ? root.dataset.theme === "dark"
                : matchMedia("(prefers-color-scheme: dark)").matches;
            root.dataset.theme = isDark ? "light" : "dark";
        },
        "◐",
    );
}

/** @param {HTMLElement} section */
function goTo(section) {
    section.scrollIntoView();
    /** @type {HTMLElement} */ (section.querySelector("[data-first]") || section).focus({preventScroll: true});
}

/** Focuses the search box of the section that has the focus, or else that of the compiles. */
function goToSearch() {
    const section = document.activeElement && document.activeElement.closest("section");
    const box = (section && section.querySelector("input")) || document.querySelector("#compiles input");
    if (box instanceof HTMLInputElement) box.focus();
}

/** @param {Run} run */
function showRun(run) {
    const compiles = new CompileBrowser(run);
    /** @type {import("./views/compiles.js").OpenCompile} */
    const open = (compile, place) => {
        compiles.open(compile, place);
        goTo(compiles.element.closest("section") || compiles.element);
    };
    /** @type {[string, string, HTMLElement][]} */
    const parts = [
        ["findings", "Findings", findingsView(run, open)],
        ["timeline", "Timeline", timelineView(run, open)],
        ["flames", "Flame graph", new FlameGraph(run, open).element],
        ["compiles", "Compiles", compiles.element],
        ["memory", "Memory", memoryView(run)],
    ];
    const sections = parts.map(([id, title, view]) =>
        html("section", {id, tabindex: -1, "aria-label": title}, html("h2", {}, title), view),
    );
    const links = parts.map(([id, title], i) => html("a", {href: `#${id}`, "aria-keyshortcuts": i + 1}, title));
    const warning =
        !run.exit &&
        html("p", {class: "warning"}, `The log stops at ${duration(run.end)}: the run was killed, or had not ended.`);

    document.title = `${programName(run)} · kiln report`;
    document.body.prepend(
        html("header", {}, div("bar", span("brand", "kiln"), html("nav", {}, ...links), themeButton())),
        html("main", {}, html("h1", {}, programName(run)), runFacts(run), warning, ...sections),
        html(
            "footer",
            {},
            "Keys: 1 to 5 go to a section, / searches, Tab moves on, and the arrows work a list or a chart.",
        ),
    );
    onKeys(document.body, {
        "/": goToSearch,
        ...Object.fromEntries(sections.map((section, i) => [i + 1, () => goTo(section)])),
    });
}

try {
    showRun(new Run(new Blocks([...document.querySelectorAll("script")].filter(block => block.dataset.keys))));
} catch (error) {
    document.body.prepend(
        html("p", {class: "warning"}, `This report cannot be shown, as its log is damaged: ${error}`),
    );
    throw error;
}
