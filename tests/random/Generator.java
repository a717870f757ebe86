import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Function;
import java.util.regex.Pattern;

/**
 * Derives a program from a grammar and a seed. Each program does without some rules and favours others, so that rare
 * combinations are common in a few programs.
 */
final class Generator {
    private static final Pattern NEW_NAME = Pattern.compile("#(\\w)");
    private static final int MAX_BLOCK_DEPTH = 4, MAX_RECURSION = 3, MAX_EXPANSIONS = 2000, HELPER_STATEMENTS = 2;
    private static final int[] EMPHASES = {0, 0, 0, 1, 1, 1, 1, 1, 4, 12};

    /** The main method has at least `statements`, of which none runs more than about `runs` times a call. */
    record Limits(int statements, int expressionDepth, int runs, int characters) {}

    /** The recursion is how many times in a row a symbol has been expanded inside itself. */
    private record Scope(
            int runs, int blockDepth, int expressionDepth, int recursion, List<Grammar.Binding> bindings) {}

    private final Grammar grammar;
    private final Limits limits;
    private final SplittableRandom random;
    private final String name;
    private final int[] emphases;
    /** The count of expansions also numbers the new names, which start clear of those such as i0. */
    private int expansions, statementsLeft;

    Generator(Grammar grammar, Limits limits, int seed) {
        this.grammar = grammar;
        this.limits = limits;
        random = new SplittableRandom(seed);
        name = Programs.name(seed);
        emphases = new int[grammar.ruleCount()];
    }

    Tree program() {
        while (true) {
            expansions = 10;
            for (int i = 0; i < emphases.length; i++) emphases[i] = EMPHASES[random.nextInt(EMPHASES.length)];
            Tree program = expand("program", new Scope(1, 0, 0, 0, List.of()));
            if (program.size <= limits.characters && expansions <= MAX_EXPANSIONS) return program;
        }
    }

    /** What the first rules make of a symbol. */
    Tree simplest(String symbol) {
        if (symbol.equals("name")) return new Tree(name);
        List<Grammar.Rule> rules = grammar.rulesOf(symbol);
        if (rules.isEmpty()) return Tree.EMPTY;
        return apply(symbol, rules.get(0), expansions++, hole -> simplest(hole.symbol()));
    }

    private Tree expand(String symbol, Scope scope) {
        if (symbol.equals("name")) return new Tree(name);
        if (symbol.equals("block")) return block(scope);
        List<String> bound = new ArrayList<>();
        for (Grammar.Binding binding : scope.bindings)
            if (binding.symbol().equals(symbol)) bound.add(binding.text());
        List<Grammar.Rule> rules = grammar.rulesOf(symbol);
        if (!bound.isEmpty() && rules.isEmpty()) return new Tree(bound.get(bound.size() - 1));
        if (!bound.isEmpty() && random.nextInt(10) < (rules.size() == 1 ? 8 : 5))
            return new Tree(symbol, List.of(new Tree(bound.get(random.nextInt(bound.size())))));
        if (rules.isEmpty()) throw new IllegalArgumentException("the grammar has no rule for " + symbol);
        Grammar.Rule rule = choose(rules, scope);
        if (isTooSlow(rule, scope)) return expand("assignment", scope);
        int number = expansions++;
        return apply(symbol, rule, number, hole -> expand(hole.symbol(), enter(scope, symbol, rule, hole, number)));
    }

    private static Tree apply(String symbol, Grammar.Rule rule, int number, Function<Grammar.Hole, Tree> filler) {
        List<Tree> parts = new ArrayList<>();
        for (int i = 0; i < rule.texts.size(); i++) {
            parts.add(new Tree(withNewNames(rule.texts.get(i), number)));
            if (i < rule.holes.size()) parts.add(filler.apply(rule.holes.get(i)));
        }
        return new Tree(symbol, parts);
    }

    private static String withNewNames(String text, int number) {
        return text.contains("#") ? NEW_NAME.matcher(text).replaceAll("$1" + number) : text;
    }

    private static Scope enter(Scope scope, String parent, Grammar.Rule rule, Grammar.Hole hole, int number) {
        List<Grammar.Binding> bindings = hole.bindings().isEmpty() ? scope.bindings : new ArrayList<>(scope.bindings);
        for (Grammar.Binding binding : hole.bindings())
            bindings.add(new Grammar.Binding(binding.symbol(), withNewNames(binding.text(), number)));
        int recursion = parent.equals(hole.symbol()) ? scope.recursion + 1 : 0;
        int depth = scope.expressionDepth + (rule.isAlias || rule.isStatement ? 0 : 1);
        return new Scope(scope.runs * hole.runs(), scope.blockDepth, depth, recursion, bindings);
    }

    private Grammar.Rule choose(List<Grammar.Rule> rules, Scope scope) {
        Grammar.Rule chosen = rules.get(0);
        if (scope.recursion > MAX_RECURSION || expansions > MAX_EXPANSIONS) return chosen;
        boolean mustFinish = 1 + random.nextInt(limits.expressionDepth) < scope.expressionDepth;
        int total = 0;
        for (Grammar.Rule rule : rules) {
            if (mustFinish && !rule.holes.isEmpty() && !rule.isAlias) continue;
            if (isTooSlow(rule, scope)) continue;
            int weight = rule.weight * emphases[rule.index];
            total += weight;
            if (weight > 0 && random.nextInt(total) < weight) chosen = rule;
        }
        return chosen;
    }

    private boolean isTooSlow(Grammar.Rule rule, Scope scope) {
        return rule.runs > 1 && rule.runs * scope.runs > limits.runs;
    }

    /** A few programs are several times as long as the rest. */
    private int mainStatements() {
        return limits.statements + random.nextInt(limits.statements * (random.nextInt(8) == 0 ? 6 : 1) + 1);
    }

    private Tree block(Scope scope) {
        boolean isMethod = scope.blockDepth == 0;
        if (isMethod) statementsLeft = scope.runs == 1 ? mainStatements() : HELPER_STATEMENTS;
        Scope inner = new Scope(scope.runs, scope.blockDepth + 1, 0, 0, scope.bindings);
        List<Tree> statements = new ArrayList<>();
        do {
            boolean isSimple = --statementsLeft < 0 || inner.blockDepth > MAX_BLOCK_DEPTH;
            statements.add(new Tree("line", List.of(expand(isSimple ? "assignment" : "statement", inner))));
        } while (statementsLeft > 0 && (isMethod || random.nextInt(5) < 3));
        return new Tree("block", statements);
    }
}
