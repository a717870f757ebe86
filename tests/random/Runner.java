import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Runs many programs in one process. If one crashes or hangs, a new process runs the rest. */
record Runner(String vm, Path classes, boolean isShrinking) {
    private static final Pattern COMPILE = Pattern.compile(" ([12])  (Random[\\d_]+)\\S* .* of code");
    private static final Pattern REUSE = Pattern.compile(" ([12])  (Random[\\d_]+)\\S* .* from the cache");
    private static final Pattern FAILURE = Pattern.compile(" (Random[\\d_]+)\\S* .* failed: (.*)");
    private static final Pattern COUNTER = Pattern.compile("counter (\\S+) (\\d+)");
    private static final int MAX_MESSAGES = 16;
    /** What the graph builder is meant to leave to the interpreter. */
    private static final Set<String> REFUSALS = Set.of("uses subroutines", "has loops with too many entries");

    static final class Results {
        /** By program: what it printed, and what went wrong apart from that. */
        final Map<String, String> outputs = new HashMap<>(), faults = new HashMap<>();
        /** The programs of which a method was compiled, by tier 1 and by LLVM. */
        final Set<String> inTier1 = new HashSet<>(), inLlvm = new HashSet<>();
        final Map<String, Long> counters = new HashMap<>();
        /** The lines of the log that count for those two sets. */
        Pattern evidence = COMPILE;

        /** Null if the program did as in the reference. */
        String difference(String name, Results reference) {
            if (faults.containsKey(name)) return faults.get(name);
            String expected = reference.outputs.get(name), actual = outputs.get(name);
            if (expected == null || expected.equals(actual)) return null;
            return "expected " + expected + "\n  but got " + actual;
        }
    }

    List<String> command(Mode mode, List<String> names) {
        List<String> command = new ArrayList<>();
        command.add(mode.tiers() == Mode.Tiers.HOTSPOT ? System.getProperty("java.home") + "/bin/java" : vm);
        command.addAll(mode.options());
        // Each edit moves the collections, so rare ones would lose the failure.
        if (isShrinking && command.contains("-XX:+ScavengeALot")) command.add("-XX:ScavengeALotInterval=3");
        command.addAll(List.of("-cp", System.getProperty("java.class.path") + File.pathSeparator + classes, "Program"));
        command.addAll(names);
        return command;
    }

    Results run(Mode mode, List<String> names) throws IOException, InterruptedException {
        if (mode.stress() != Mode.Stress.CACHED) return runAll(mode, names, new Results());
        var ownerOnly = PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------"));
        Files.createDirectories(cache(), ownerOnly);
        try (var earlier = Files.newDirectoryStream(cache(), "*-profiles.kiln")) {
            for (Path file : earlier) Files.delete(file);
        }
        Results saving = runAll(mode, names, new Results()), loading = new Results();
        loading.evidence = REUSE;
        runAll(mode, names, loading);
        for (String name : names) {
            String difference = saving.difference(name, loading);
            if (difference != null) loading.faults.putIfAbsent(name, "the run that saved: " + difference);
        }
        return loading;
    }

    private Path cache() {
        return classes.resolve("cache");
    }

    private Results runAll(Mode mode, List<String> names, Results results) throws IOException, InterruptedException {
        for (int done = 0; done < names.size();) done += runProcess(mode, names.subList(done, names.size()), results);
        return results;
    }

    /** Returns how many programs it dealt with. */
    private int runProcess(Mode mode, List<String> names, Results results) throws IOException, InterruptedException {
        Path output = Files.createTempFile(classes, "run", ".out"), log = Files.createTempFile(classes, "run", ".log");
        ProcessBuilder builder = new ProcessBuilder(command(mode, names));
        builder.environment().put("KILN_CACHE", cache().toString());
        Process process = builder.redirectOutput(output.toFile()).redirectError(log.toFile()).start();
        boolean hasEnded = awaitEnd(process, output);
        List<String> lines = Files.readAllLines(output, StandardCharsets.ISO_8859_1);
        List<String> messages = readLog(log, results);
        Files.delete(output);
        Files.delete(log);
        int count = Math.min(lines.size(), names.size());
        for (int i = 0; i < count; i++) {
            if (lines.get(i).startsWith("rejected")) results.faults.put(names.get(i), lines.get(i));
            else results.outputs.put(names.get(i), lines.get(i));
        }
        if (count == names.size() && process.exitValue() == 0) return count;
        int culprit = Math.min(count, names.size() - 1);
        String ending = hasEnded ? "exit status " + process.exitValue() : "no end after " + patienceSeconds() + " s";
        results.faults.put(names.get(culprit), ending + String.join("", messages));
        return culprit + 1;
    }

    private int patienceSeconds() {
        return isShrinking ? 8 : 60;
    }

    /** Waits for as long as the output grows, and otherwise kills the process and returns false. */
    private boolean awaitEnd(Process process, Path output) throws IOException, InterruptedException {
        for (long size = 0; !process.waitFor(patienceSeconds(), TimeUnit.SECONDS); size = Files.size(output)) {
            if (Files.size(output) > size) continue;
            process.destroyForcibly().waitFor();
            return false;
        }
        return true;
    }

    /** Returns the first lines that are neither events of the compilers nor counters. */
    private static List<String> readLog(Path log, Results results) throws IOException {
        List<String> messages = new ArrayList<>();
        for (String line : Files.readAllLines(log, StandardCharsets.ISO_8859_1)) {
            Matcher compile = results.evidence.matcher(line);
            Matcher failure = FAILURE.matcher(line), counter = COUNTER.matcher(line);
            if (compile.find()) {
                (compile.group(1).equals("1") ? results.inTier1 : results.inLlvm).add(compile.group(2));
            } else if (failure.find()) {
                if (!REFUSALS.contains(failure.group(2))) results.faults.put(failure.group(1), line.strip());
            } else if (counter.matches()) {
                results.counters.merge(counter.group(1), Long.valueOf(counter.group(2)), Long::sum);
            } else if (!line.contains(" bytes)  ") && !line.isBlank() && messages.size() < MAX_MESSAGES) {
                messages.add("\n  " + line);
            }
        }
        return messages;
    }
}
