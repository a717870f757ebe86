import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Compares kiln's compilers with its interpreter on random programs. The script `compare` describes the arguments. */
public final class Tester {
    private static final int MAX_BATCH = 250, MAX_PRINTED = 20;
    /** The table's headings, and the VM's counters that fill its last columns. */
    private static final String ROW = "%-18s" + " %10s".repeat(10) + "%n";
    private static final Object[] HEADINGS = {
        "mode", "programs", "failed", "in tier 1", "in LLVM", "t1 codes", "LLVM codes", "OSR codes", "deopts",
        "GC moves", "seconds",
    };
    private static final String[] COUNTERS = {
        "jit.tier1_compiles", "jit.tier2_compiles", "jit.osr_compiles", "jit.deoptimizations",
        "gc.moved_under_compiled_frames",
    };

    private static final class Tally {
        long programs, failed, inTier1, inLlvm, nanos;
        final long[] counters = new long[COUNTERS.length];
    }

    private final Programs programs;
    private final Runner runner;
    private final Map<Mode, Tally> tallies =
            new TreeMap<>(Comparator.comparing(Mode::tiers).thenComparing(Mode::stress));
    /** The counts of what the passes did, over all modes. */
    private final Map<String, Long> events = new TreeMap<>();

    private Tester(Programs programs, String vm) {
        this.programs = programs;
        runner = new Runner(vm, programs.folder, false);
    }

    public static void main(String[] args) throws IOException, InterruptedException {
        Path grammars = Path.of(args[0]), folder = Path.of(args[3]);
        String action = args[1], vm = args[2];
        int first, count;
        List<Mode> modes;
        try {
            first = Integer.parseUnsignedInt(args[4]);
            count = action.equals("--shrink") ? 1 : Integer.parseUnsignedInt(args[5]);
            modes = Arrays.stream(args).skip(action.equals("--shrink") ? 5 : 6).map(Mode::named).toList();
        } catch (IllegalArgumentException e) {
            System.err.println("compare: bad number or mode: " + e.getMessage());
            System.exit(2);
            return;
        }
        boolean isGood;
        if (action.equals("--shrink")) {
            isGood = shrink(new Programs(grammars, folder.resolve("shrinking")), vm, first, modes.get(0));
        } else {
            int[] seeds = IntStream.iterate(first, seed -> seed + 1)
                    .filter(seed -> action.equals("--all") || action.equals("--" + Kind.of(seed)))
                    .limit(count).toArray();
            isGood = new Tester(new Programs(grammars, folder.resolve("programs")), vm).compare(seeds, modes);
        }
        System.exit(isGood ? 0 : 1);
    }

    private static boolean shrink(Programs programs, String vm, int seed, Mode mode)
            throws IOException, InterruptedException {
        Runner runner = new Runner(vm, programs.folder, true);
        Tree program = programs.generator(seed).program();
        Tree small = new Shrinker(programs, runner, mode, seed).shrink(program);
        if (small == null) {
            System.out.println("Seed " + seed + " does not fail by itself in " + mode + ".");
            return false;
        }
        try (var attempts = Files.newDirectoryStream(programs.folder, Programs.name(seed) + "_*")) {
            for (Path attempt : attempts) Files.delete(attempt);
        }
        String name = Programs.name(seed);
        programs.build(seed, name, small);
        Runner.Results reference = runner.run(Mode.INTERPRETER, List.of(name));
        String difference = runner.run(mode, List.of(name)).difference(name, reference);
        System.out.printf("%s%nShrunk from %d lines to %d, in %s:%n  %s%nTo run it: %s%n", small.text(),
                program.text().lines().count(), small.text().lines().count(), programs.source(seed, name),
                difference == null ? "it fails only after other programs" : difference,
                quoted(runner.command(mode, List.of(name))));
        return true;
    }

    private static String quoted(List<String> command) {
        return command.stream().map(word -> word.contains("*") ? "'" + word + "'" : word)
                .collect(Collectors.joining(" "));
    }

    /** With no modes, the batches take them in rotation. */
    private boolean compare(int[] seeds, List<Mode> modes) throws IOException, InterruptedException {
        int size = modes.isEmpty() ? Math.min(Math.max(seeds.length / Mode.ROTATION, 1), MAX_BATCH) : MAX_BATCH;
        long generated = 0, generationNanos = 0;
        for (int from = 0; from < seeds.length; from += size) {
            int[] batch = Arrays.copyOfRange(seeds, from, Math.min(from + size, seeds.length));
            long start = System.nanoTime();
            for (int seed : batch) generated += programs.ensure(seed) ? 1 : 0;
            generationNanos += System.nanoTime() - start;
            List<String> names = Arrays.stream(batch).mapToObj(Programs::name).toList();
            Runner.Results reference = run(Mode.INTERPRETER, names, null);
            for (Mode mode : modes.isEmpty() ? Mode.rotation(from / size) : modes) run(mode, names, reference);
        }
        Map<Kind, Integer> kinds = new TreeMap<>();
        for (int seed : seeds) kinds.merge(Kind.of(seed), 1, Integer::sum);
        System.out.printf("%d programs %s; %d generated, in %.1f s%n", seeds.length, kinds, generated,
                generationNanos / 1e9);
        return report();
    }

    private Runner.Results run(Mode mode, List<String> names, Runner.Results reference)
            throws IOException, InterruptedException {
        Tally tally = tallies.computeIfAbsent(mode, key -> new Tally());
        long start = System.nanoTime();
        Runner.Results results = runner.run(mode, names);
        tally.nanos += System.nanoTime() - start;
        tally.programs += names.size();
        tally.inTier1 += results.inTier1.size();
        tally.inLlvm += results.inLlvm.size();
        for (int i = 0; i < COUNTERS.length; i++) tally.counters[i] += results.counters.getOrDefault(COUNTERS[i], 0L);
        results.counters.forEach((name, count) -> events.merge(name, count, Long::sum));
        for (String name : names) {
            String difference = results.difference(name, reference == null ? results : reference);
            if (difference == null) continue;
            if (++tally.failed <= MAX_PRINTED) System.out.println("FAILED " + name + " in " + mode + ": " + difference);
        }
        return results;
    }

    private void printEvents() {
        int column = 0;
        for (var event : events.entrySet()) {
            if (!event.getKey().startsWith("jit.") || event.getKey().startsWith("jit.tier")) continue;
            System.out.printf("%10d %-28s", event.getValue(), event.getKey().substring("jit.".length()));
            if (++column % 3 == 0) System.out.println();
        }
        System.out.println();
    }

    private boolean report() {
        List<String> problems = new ArrayList<>();
        printEvents();
        System.out.printf(ROW, HEADINGS);
        tallies.forEach((mode, tally) -> {
            List<Object> row =
                    new ArrayList<>(List.of(mode, tally.programs, tally.failed, tally.inTier1, tally.inLlvm));
            for (long counter : tally.counters) row.add(counter);
            row.add(String.format("%.1f", tally.nanos / 1e9));
            System.out.printf(ROW, row.toArray());
            if (tally.failed > 0) problems.add(tally.failed + " failed in " + mode);
            if (!mode.isShownBy(tally.programs, tally.inTier1, tally.inLlvm))
                problems.add("too few were compiled in " + mode);
        });
        System.out.println(problems.isEmpty() ? "All agree." : String.join("; ", problems) + ".");
        return problems.isEmpty();
    }
}
