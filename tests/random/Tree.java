import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Map;

/** How a program's text was derived: a symbol and its parts, or a piece of text. Trees are compared by identity. */
final class Tree {
    static final Tree EMPTY = new Tree("");

    final String symbol, literal;
    final List<Tree> parts;
    /** The length of the text. */
    final int size;

    Tree(String literal) {
        symbol = null;
        this.literal = literal;
        parts = List.of();
        size = literal.length();
    }

    Tree(String symbol, List<Tree> parts) {
        this.symbol = symbol;
        literal = "";
        this.parts = parts;
        int sum = 0;
        for (Tree part : parts) sum += part.size;
        size = sum;
    }

    /** A tree with a node for each line of the text, and for each group of lines in braces. */
    static Tree ofLines(String text) {
        return group(new ArrayList<>(), text.lines().map(String::strip).iterator());
    }

    private static Tree group(List<Tree> parts, Iterator<String> lines) {
        while (lines.hasNext()) {
            String line = lines.next();
            parts.add(line.endsWith("{") ? group(new ArrayList<>(List.of(new Tree(line))), lines)
                    : line.endsWith("}") ? new Tree(line) : new Tree("line", List.of(new Tree(line))));
            if (line.endsWith("}")) break;
        }
        return new Tree("line", parts);
    }

    boolean isStatement() {
        String end = parts.isEmpty() ? "" : parts.get(parts.size() - 1).literal;
        return end.endsWith(";") || end.endsWith("}");
    }

    /** This tree with some nodes replaced. What does not change keeps its identity. */
    Tree with(Map<Tree, Tree> replacements) {
        if (replacements.containsKey(this)) return replacements.get(this).with(replacements);
        List<Tree> changed = parts.stream().map(part -> part.with(replacements)).toList();
        return changed.equals(parts) ? this : new Tree(symbol, changed);
    }

    /** Each node that has a symbol, parents first. */
    List<Tree> nodes() {
        List<Tree> nodes = new ArrayList<>();
        if (symbol != null) nodes.add(this);
        for (Tree part : parts) nodes.addAll(part.nodes());
        return nodes;
    }

    /** The text, with each statement on a line of its own so that a stack trace tells them apart. */
    String text() {
        StringBuilder flat = new StringBuilder(), result = new StringBuilder();
        appendTo(flat);
        int braces = 0, parentheses = 0, start = 0;
        for (int i = 0; i < flat.length(); i++) {
            char c = flat.charAt(i);
            if (c == '(') parentheses++;
            if (c == ')') parentheses--;
            if (parentheses > 0 || "{};".indexOf(c) < 0) continue;
            if (c == '}') braces--;
            String line = flat.substring(start, i + 1).strip();
            if (!line.equals(";")) result.append("    ".repeat(braces)).append(line).append('\n');
            if (c == '{') braces++;
            start = i + 1;
        }
        return result.toString();
    }

    private void appendTo(StringBuilder text) {
        text.append(literal);
        for (Tree part : parts) part.appendTo(text);
    }
}
