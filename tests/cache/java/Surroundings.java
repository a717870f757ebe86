import java.nio.charset.Charset;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneId;
import java.util.List;
import java.util.Locale;
import java.util.TimeZone;
import java.util.function.IntBinaryOperator;
import java.util.stream.Collectors;

/** Keeps what it learns of its surroundings in static finals, which compilers fold, and prints what hot code sees. */
public class Surroundings {
    record Limits(int least, long most) {}

    enum Rounding {
        DOWN { int apply(int value) { return value & -8; } },
        UP { int apply(int value) { return value | 7; } };

        abstract int apply(int value);
    }

    static final int NUMBER = Integer.getInteger("number", 1);
    static final boolean IS_EVEN = NUMBER % 2 == 0;
    static final double SHARE = 1.0 / NUMBER;
    static final int[] TABLE = new int[NUMBER];
    static final Limits LIMITS = new Limits(NUMBER, (long) NUMBER << 33);
    static final Object BOXED = IS_EVEN ? (Object) "text" : (Object) NUMBER;
    static final Object MAYBE = NUMBER > 2 ? null : LIMITS;
    static final Rounding ROUNDING = IS_EVEN ? Rounding.UP : Rounding.DOWN;
    static final IntBinaryOperator OPERATOR = IS_EVEN ? (a, b) -> a * b + NUMBER : Math::max;
    static final String WORD = System.getenv().getOrDefault("WORD", "title");
    static final String UPPER = WORD.toUpperCase();
    static final int ZONE_OFFSET = TimeZone.getDefault().getRawOffset();
    static final String DIRECTORY = Path.of("").toAbsolutePath().toString();
    static final long HEAP = Runtime.getRuntime().maxMemory();
    static final int CORES = Runtime.getRuntime().availableProcessors();

    static Object[] kept = new Object[64];

    static long hot(int i) {
        long value = OPERATOR.applyAsInt(i, 5) + ROUNDING.apply(i) + (long) (i * SHARE) + TABLE.length;
        value += IS_EVEN ? LIMITS.least() : LIMITS.most();
        value += (BOXED instanceof String ? 1 : 2) + (MAYBE == null ? 3 : 4);
        value += WORD.length() + UPPER.charAt(1) + DIRECTORY.hashCode() + ZONE_OFFSET + HEAP + CORES;
        // How many boxes are shared is a property too.
        value += Integer.valueOf(i % 500) == Integer.valueOf(i % 500) ? 1 : 0;
        kept[i % kept.length] = new int[i % 1000];
        assert (value += 1000) != 0;
        return value;
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int i = 0; i < 3000; i++) sum = sum * 31 + hot(i);
        System.out.println("sum " + sum + " " + LIMITS + " " + List.of(arguments));
        System.out.println(String.format("%,.2f %s", 1234.5, UPPER) + " " + Locale.getDefault());
        System.out.println(Instant.EPOCH.atZone(ZoneId.systemDefault()) + " " + Charset.defaultCharset());
        System.out.println(ModuleLayer.boot().modules().stream().map(Module::getName).sorted()
                .collect(Collectors.joining(" ")));
        System.out.println(Object.class.getModule().isOpen("java.lang", Surroundings.class.getModule()));
    }
}
