// flags: -XX:+IgnoreUnrecognizedVMOptions -XX:-OmitStackTraceInFastThrow
import java.util.*;

/** Handlers, locks, switches and loop nests behave the same when they are inlined and when their cold paths first run. */
public class JitControlFlow {
    interface Step { long run(int i, boolean odd) throws Throwable; }

    static void check(String name, Step step) {
        long sum = 0;
        for (int i = 0; i < 80_000; i++) {
            try {
                sum = sum * 31 + step.run(i, i >= 20_000 && i % 37 == 0);
            } catch (Throwable e) {
                sum = sum * 31 + e.getClass().getName().hashCode();
            }
        }
        System.out.println(name + " " + sum);
    }

    static class Counter {
        int count;
        synchronized int add(int[] values, int index) { return count += values[index]; }
        static synchronized int divide(int a, int b) { return a / b; }
        int nested(Object lock, int[] values, int index) {
            synchronized (lock) {
                try {
                    return add(values, index);
                } finally {
                    count++;
                }
            }
        }
    }

    static class Stop extends RuntimeException {
        final int value;
        Stop(int value) { super(null, null, false, false); this.value = value; }
    }

    static int stopIf(boolean stop, int value) {
        if (stop) throw new Stop(value);
        return value;
    }

    interface Shape { default int sides() { return 0; } }
    static class Circle implements Shape {}
    static class Oval extends Circle {}
    static class Square implements Shape { public int sides() { return 4; } }
    static class Triangle implements Shape { public int sides() { return 3; } }
    static class Broken implements Shape { public int sides() { throw new Stop(1); } }

    static long nest(int rows) {
        long sum = 0;
        String label = "row";
        Object lock = new Object();
        outer:
        for (int a = 0; a < 3; a++) {
            synchronized (lock) {
                for (int b = 0; b < rows; b++) {
                    int c = 0;
                    do {
                        sum += a * b ^ c + label.length();
                        if (sum % 1_000_003 == 0 && b > 200) continue outer;
                    } while (++c < 400);
                    if (b == 250) label += a;
                    if (a == 2 && b == 280) break outer;
                }
            }
        }
        return Thread.holdsLock(lock) ? -1 : sum;
    }

    static synchronized double withStack(int trips) {
        return 0.5 + switch (trips) {
            case 0 -> 0;
            default -> {
                long sum = 0;
                for (int i = 0; i < trips; i++) sum += i % 7;
                yield sum;
            }
        };
    }

    static class Table {
        static final int[] SQUARES = new int[1000];
        static { for (int i = 0; i < 300_000; i++) new Filler().fill(i); }
    }

    static class Filler {
        void fill(int i) { Table.SQUARES[i % 1000] += i; }
    }

    public static void main(String[] args) {
        int[] values = {1, 2, 3};
        Counter counter = new Counter();
        check("locks", (i, odd) -> {
            try {
                return counter.nested(odd && i % 5 == 0 ? null : values, values, odd ? 3 : i % 3) + Counter.divide(i, i % 40_001);
            } catch (ArrayIndexOutOfBoundsException e) {
                return (Thread.holdsLock(counter) || Thread.holdsLock(values) ? -1 : 1) * e.getMessage().length();
            }
        });
        System.out.println(Thread.holdsLock(counter) + " " + Thread.holdsLock(values) + " " + Thread.holdsLock(Counter.class));
        check("throws", (i, odd) -> {
            long local = i;
            try {
                try {
                    local += stopIf(odd, 1);
                    local += stopIf(i % 3 == 0, 2);
                } catch (IllegalStateException e) {
                    local = -1;
                } finally {
                    local *= 2;
                }
            } catch (Stop e) {
                local += e.value;
            }
            return local;
        });
        Shape[] shapes = {new Circle(), new Oval(), new Square(), new Triangle(), new Broken(), null};
        check("receivers", (i, odd) -> shapes[odd ? i % 6 : i % 3].sides());
        check("switches", (i, odd) -> {
            switch (odd ? i % 12 : i % 3) {
                case 0, 5: return 1;
                case 1: i++;
                case 2: return i;
                case 7: return switch (i % 5000) { case 3 -> 4; case 1000 -> 9; default -> 6; };
                default: return -1;
            }
        });
        Object[][] targets = {new String[1], new Object[1], new Number[1]};
        check("stores and casts", (i, odd) -> {
            Object value = odd ? i % 2 == 0 ? null : (Object) i : "s";
            targets[i > 50_000 ? i % 3 : 0][0] = value;
            return value instanceof Number n ? n.intValue() : ((CharSequence) value).length();
        });
        check("allocation", (i, odd) -> new int[odd ? -1 : 2].length + new long[2][i % 4_001 == 4_000 ? -1 : 3][].length);
        System.out.println(nest(300) + " " + nest(290) + " " + withStack(500_000) + " " + Arrays.hashCode(Table.SQUARES));
    }
}
