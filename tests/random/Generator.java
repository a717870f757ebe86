import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.tools.ToolProvider;

/**
 * Writes and compiles random programs: {@code Generator GRAMMAR FOLDER FIRST_SEED COUNT}.
 *
 * <p>In the grammar, a symbol's name is followed by its rules, each a weight and a text. A line with no weight
 * continues the text, and " | " separates rules of the same weight. The first rule must lead to an end. In a text:
 *
 * <ul>
 *   <li>{@code $symbol} is expanded. {@code $block} is a few statements, and {@code $name} is the program's name.
 *   <li>{@code $symbol*12} runs about 12 times. A rule is not chosen where that would make the program slow.
 *   <li>{@code $symbol(int=v)} lets {@code $int} be {@code v} inside.
 *   <li>{@code #v} is a new name, the same throughout the text.
 * </ul>
 *
 * <p>Each program does without some rules and favours others, so that rare combinations are common in a few programs.
 */
public final class Generator {
    private static final Pattern HOLE = Pattern.compile("\\$(\\w+)(?:\\*(\\d+))?(?:\\((\\w+=\\S*)\\)(?= |$))?");
    private static final Pattern NEW_NAME = Pattern.compile("#(\\w)");
    private static final int MAX_RUNS = 3000, MAX_BLOCK_DEPTH = 4, MAX_EXPRESSION_DEPTH = 4, MAX_RECURSION = 3;
    private static final int[] EMPHASES = {0, 0, 0, 1, 1, 1, 1, 1, 4, 12};

    private record Rule(int weight, String text, int runs) {}

    private record Binding(String symbol, String text) {}

    /** The recursion is how many times in a row a symbol has been expanded inside itself. */
    private record Scope(int runs, int blockDepth, int expressionDepth, int recursion, List<Binding> bindings) {}

    private final Map<String, List<Rule>> grammar;
    private final Map<Rule, Integer> emphases = new HashMap<>();
    private final SplittableRandom random;
    private final String name;
    private int names, statementsLeft;

    private Generator(Map<String, List<Rule>> grammar, int seed) {
        this.grammar = grammar;
        random = new SplittableRandom(seed);
        name = "Random" + seed;
    }

    public static void main(String[] args) throws IOException {
        Map<String, List<Rule>> grammar = parse(Files.readString(Path.of(args[0])));
        List<String> javac = new ArrayList<>(List.of("-nowarn", "-proc:none", "-d", args[1]));
        int first = Integer.parseInt(args[2]), count = Integer.parseInt(args[3]);
        for (int seed = first; seed < first + count; seed++) {
            Generator generator = new Generator(grammar, seed);
            String source = indent(generator.expand("program", new Scope(1, 0, 0, 0, List.of())));
            javac.add(Files.writeString(Path.of(args[1], generator.name + ".java"), source).toString());
        }
        System.exit(ToolProvider.getSystemJavaCompiler().run(null, null, null, javac.toArray(String[]::new)));
    }

    private static Map<String, List<Rule>> parse(String source) {
        Map<String, List<Rule>> grammar = new HashMap<>();
        List<Rule> rules = null;
        for (String line : source.replaceAll("\n {6}", " ").split("\n")) {
            if (line.isEmpty() || line.startsWith("#")) continue;
            if (!line.startsWith(" ")) {
                grammar.put(line, rules = new ArrayList<>());
                continue;
            }
            String[] parts = line.strip().split(" ", 2);
            // A text with holes is Java, in which a bar is an operator.
            for (String text : parts[1].contains("$") ? List.of(parts[1]) : List.of(parts[1].split(" \\| "))) {
                int runs = HOLE.matcher(text).results().mapToInt(Generator::runsOf).max().orElse(1);
                rules.add(new Rule(Integer.parseInt(parts[0]), text.replace("\\|", "|"), runs));
            }
        }
        return grammar;
    }

    private static int runsOf(MatchResult hole) {
        return hole.group(2) == null ? 1 : Integer.parseInt(hole.group(2));
    }

    private String expand(String symbol, Scope scope) {
        if (symbol.equals("name")) return name;
        if (symbol.equals("block")) return block(scope);
        List<Binding> bound = scope.bindings.stream().filter(each -> each.symbol.equals(symbol)).toList();
        List<Rule> rules = grammar.getOrDefault(symbol, List.of());
        if (!bound.isEmpty() && random.nextInt(10) < (rules.isEmpty() ? 10 : rules.size() == 1 ? 9 : 4))
            return bound.get(random.nextInt(bound.size())).text;
        Rule rule = choose(rules, scope);
        if (rule.runs * scope.runs > MAX_RUNS) return expand("assignment", scope);
        int number = rule.text.contains("#") ? ++names + 9 : 0;
        String text = NEW_NAME.matcher(rule.text).replaceAll("$1" + number);
        // A rule that only names another symbol, or that is a statement, does not deepen an expression.
        int depth = text.endsWith(";") || text.endsWith("}") || text.matches("\\$\\w+") ? 0 : 1;
        return HOLE.matcher(text).replaceAll(
                hole -> Matcher.quoteReplacement(expand(hole.group(1), enter(scope, symbol, hole, depth))));
    }

    private static Scope enter(Scope scope, String parent, MatchResult hole, int depth) {
        List<Binding> bindings = new ArrayList<>(scope.bindings);
        if (hole.group(3) != null) {
            for (String binding : hole.group(3).split(","))
                bindings.add(new Binding(binding.split("=")[0], binding.split("=")[1]));
        }
        int recursion = parent.equals(hole.group(1)) ? scope.recursion + 1 : 0;
        int runs = scope.runs * runsOf(hole);
        return new Scope(runs, scope.blockDepth, scope.expressionDepth + depth, recursion, bindings);
    }

    private Rule choose(List<Rule> rules, Scope scope) {
        if (scope.recursion > MAX_RECURSION) return rules.get(0);
        boolean mustFinish = 1 + random.nextInt(MAX_EXPRESSION_DEPTH) < scope.expressionDepth;
        Rule chosen = rules.get(0);
        int total = 0;
        for (Rule rule : rules) {
            if (mustFinish && rule.text.contains("$") && !rule.text.matches("\\$\\w+")) continue;
            int weight = rule.weight * emphases.computeIfAbsent(rule, key -> EMPHASES[random.nextInt(EMPHASES.length)]);
            total += weight;
            if (weight > 0 && random.nextInt(total) < weight) chosen = rule;
        }
        return chosen;
    }

    private String block(Scope scope) {
        boolean isMethod = scope.blockDepth == 0;
        if (isMethod) statementsLeft = scope.runs == 1 ? 6 + random.nextInt(14) : 3;
        Scope inner = new Scope(scope.runs, scope.blockDepth + 1, 0, 0, scope.bindings);
        StringBuilder text = new StringBuilder();
        do {
            boolean isSimple = --statementsLeft < 0 || inner.blockDepth > MAX_BLOCK_DEPTH;
            text.append(expand(isSimple ? "assignment" : "statement", inner));
        } while (statementsLeft > 0 && (isMethod || random.nextInt(5) < 3));
        return text.toString();
    }

    /** Puts each statement on a line of its own, so that a stack trace tells them apart. */
    private static String indent(String source) {
        StringBuilder result = new StringBuilder(), line = new StringBuilder();
        int braces = 0, parentheses = 0;
        for (char c : source.toCharArray()) {
            line.append(c);
            if (c == '(') parentheses++;
            if (c == ')') parentheses--;
            if (parentheses > 0 || "{};".indexOf(c) < 0) continue;
            if (c == '}') braces--;
            result.append("    ".repeat(braces)).append(line.toString().strip()).append('\n');
            if (c == '{') braces++;
            line.setLength(0);
        }
        return result.toString();
    }
}
