import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Makes a failing program smaller for as long as it still fails.
 *
 * <p>An edit puts in a node's place nothing, the simplest text of its symbol, or a part of itself. The edits that save
 * the most come first. They are tried a batch at a time in one process, and then those that kept the failure are tried
 * together. An edit may well give a program that does not compile or verify, which just does not count as failing.
 * When the derivation yields no more, the same is done with the lines of the text.
 */
final class Shrinker {
    private static final int BATCH = 24, COPIES = 8;

    private record Edit(Tree node, Tree replacement) {
        int saving() {
            return node.size - replacement.size;
        }
    }

    private final Programs programs;
    private final Runner runner;
    private final Mode mode;
    private final int seed;
    private final Generator generator;
    private final Map<String, Tree> simplest = new HashMap<>();
    private int attempts;

    Shrinker(Programs programs, Runner runner, Mode mode, int seed) {
        this.programs = programs;
        this.runner = runner;
        this.mode = mode;
        this.seed = seed;
        generator = programs.generator(seed);
    }

    /** Returns null if the program does not fail. */
    Tree shrink(Tree program) throws IOException, InterruptedException {
        // A stress that strikes at intervals meets each copy at other places.
        if (failing(Collections.nCopies(COPIES, program)).isEmpty()) return null;
        return shrinkFully(Tree.ofLines(shrinkFully(program).text()));
    }

    private Tree shrinkFully(Tree program) throws IOException, InterruptedException {
        Set<Edit> tried = new HashSet<>();
        while (true) {
            List<Edit> edits = edits(program).stream().filter(edit -> edit.saving() > 0 && !tried.contains(edit))
                    .sorted(Comparator.comparingInt(Edit::saving).reversed()).limit(BATCH).toList();
            if (edits.isEmpty()) return program;
            tried.addAll(edits);
            program = applyBest(program, edits);
        }
    }

    private List<Edit> edits(Tree program) {
        List<Edit> edits = new ArrayList<>();
        for (Tree node : program.nodes()) {
            if (node.symbol.equals("line") || node.isStatement()) edits.add(new Edit(node, Tree.EMPTY));
            Tree simple = simplest.computeIfAbsent(node.symbol, generator::simplest);
            if (simple != Tree.EMPTY) edits.add(new Edit(node, simple));
            addHoists(node, node, edits);
        }
        return edits;
    }

    /** Adds the outermost parts of `within` that can stand for `node`. */
    private static void addHoists(Tree node, Tree within, List<Edit> edits) {
        for (Tree part : within.parts) {
            boolean isBody = node.symbol.equals("statement") && "block".equals(part.symbol);
            if (isBody || node.symbol.equals(part.symbol)) edits.add(new Edit(node, part));
            else addHoists(node, part, edits);
        }
    }

    private Tree applyBest(Tree program, List<Edit> edits) throws IOException, InterruptedException {
        List<Tree> singly = edits.stream().map(edit -> program.with(Map.of(edit.node, edit.replacement))).toList();
        List<Tree> good = failing(singly), together = new ArrayList<>();
        Map<Tree, Tree> replacements = new HashMap<>();
        for (Tree each : good) {
            Edit edit = edits.get(singly.indexOf(each));
            replacements.putIfAbsent(edit.node, edit.replacement);
            Tree combined = program.with(replacements);
            if (combined.size < (together.isEmpty() ? good.get(0) : together.get(together.size() - 1)).size)
                together.add(combined);
        }
        good.addAll(failing(together));
        return good.stream().min(Comparator.comparingInt(tree -> tree.size)).orElse(program);
    }

    private List<Tree> failing(List<Tree> candidates) throws IOException, InterruptedException {
        Map<String, Tree> built = new HashMap<>();
        List<String> names = new ArrayList<>();
        for (Tree candidate : candidates) {
            String name = Programs.name(seed) + "_" + ++attempts;
            built.put(name, candidate);
            if (programs.build(seed, name, candidate) == null) names.add(name);
        }
        Runner.Results reference = runner.run(Mode.INTERPRETER, names);
        names.retainAll(reference.outputs.keySet());
        Runner.Results results = runner.run(mode, names);
        List<Tree> failing = new ArrayList<>();
        for (String name : names)
            if (results.difference(name, reference) != null) failing.add(built.get(name));
        return failing;
    }
}
