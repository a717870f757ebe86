import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The rules from which programs are derived.
 *
 * <p>A symbol's name is followed by its rules, each a weight and a text. A line with no weight continues the text, and
 * in a text with no symbols " | " separates rules of the same weight. The first rule must lead to an end, and is what
 * the shrinker tries in place of the others. In a text:
 *
 * <ul>
 *   <li>{@code $symbol} is expanded. {@code $block} is a few of {@code $statement}, and {@code $name} is the program's.
 *   <li>{@code $symbol*12} runs about 12 times. Where that would make the program slow, {@code $assignment} stands in.
 *   <li>{@code $symbol(int=v)} lets {@code $int} be {@code v} inside. A symbol with no rules is its latest binding.
 *   <li>{@code #v} is a new name, the same throughout the text.
 * </ul>
 */
final class Grammar {
    private static final Pattern HOLE = Pattern.compile("\\$(\\w+)(?:\\*(\\d+))?(?:\\((\\w+=\\S*)\\)(?= |$))?");

    record Binding(String symbol, String text) {}

    record Hole(String symbol, int runs, List<Binding> bindings) {}

    static final class Rule {
        final int index, weight, runs;
        /** The holes lie between the texts. */
        final List<String> texts = new ArrayList<>();
        final List<Hole> holes = new ArrayList<>();
        /** An alias only names another symbol. Neither it nor a statement deepens an expression. */
        final boolean isAlias, isStatement;

        private Rule(int index, int weight, String text) {
            this.index = index;
            this.weight = weight;
            int end = 0;
            for (Matcher hole = HOLE.matcher(text); hole.find(); end = hole.end()) {
                texts.add(text.substring(end, hole.start()));
                List<Binding> bindings = new ArrayList<>();
                for (String binding : hole.group(3) == null ? new String[0] : hole.group(3).split(","))
                    bindings.add(new Binding(binding.split("=")[0], binding.split("=")[1]));
                int times = hole.group(2) == null ? 1 : Integer.parseInt(hole.group(2));
                holes.add(new Hole(hole.group(1), times, bindings));
            }
            texts.add(text.substring(end));
            runs = holes.stream().mapToInt(Hole::runs).max().orElse(1);
            isAlias = text.matches("\\$\\w+");
            isStatement = text.endsWith(";") || text.endsWith("}");
        }
    }

    private final Map<String, List<Rule>> rules = new HashMap<>();
    private int ruleCount;

    Grammar(String source) {
        List<Rule> current = null;
        for (String line : source.replaceAll("\n {6}", " ").split("\n")) {
            if (line.isEmpty() || line.startsWith("#")) continue;
            if (!line.startsWith(" ")) {
                rules.put(line, current = new ArrayList<>());
                continue;
            }
            String[] parts = line.strip().split(" ", 2);
            for (String text : parts[1].contains("$") ? List.of(parts[1]) : List.of(parts[1].split(" \\| ")))
                current.add(new Rule(ruleCount++, Integer.parseInt(parts[0]), text.replace("\\|", "|")));
        }
    }

    List<Rule> rulesOf(String symbol) {
        return rules.getOrDefault(symbol, List.of());
    }

    int ruleCount() {
        return ruleCount;
    }
}
