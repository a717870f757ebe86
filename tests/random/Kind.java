import java.util.Locale;

/** The kinds of program, each with a grammar of its name. Most are bytecode, which costs the least. */
enum Kind {
    JAVA(new Generator.Limits(5, 4, 1000, 12000)),
    NESTS(new Generator.Limits(1, 3, 1, 1300)),
    BYTECODE(new Generator.Limits(4, 3, 200, 12000));

    final Generator.Limits limits;

    Kind(Generator.Limits limits) {
        this.limits = limits;
    }

    static Kind of(int seed) {
        return values()[Math.min(seed % 13, BYTECODE.ordinal())];
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
