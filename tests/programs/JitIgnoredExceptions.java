// flags: -XX:+IgnoreUnrecognizedVMOptions -XX:-OmitStackTraceInFastThrow
/** A failed check reaches the right handler, and its exception is whole wherever the program can see it. */
public class JitIgnoredExceptions {
    static final int ROUNDS = 40_000;
    static final int[] PAIR = {1, 2};
    static final Object LOCK = new Object();

    static Throwable seen;

    static int fail(int kind, Object value, Object[] strings) {
        switch (kind) {
            case 0: return ((int[]) null).length;
            case 1: return 1 / (kind - 1);
            case 2: return PAIR[kind];
            case 3: return new int[-kind].length;
            case 4: return ((String) value).length();
            case 5: strings[0] = value; return 0;
            default: return 7;
        }
    }

    static int eachKind(int kind, Object[] strings) {
        try {
            return fail(kind, LOCK, strings);
        } catch (NullPointerException e) {
            return 1;
        } catch (ArithmeticException e) {
            return 2;
        } catch (IndexOutOfBoundsException e) {
            return 3;
        } catch (NegativeArraySizeException | ClassCastException e) {
            return 4;
        } catch (RuntimeException e) {
            return 5;
        }
    }

    static int keepsOneKind(int index, int divisor) {
        try {
            return PAIR[index] / divisor;
        } catch (ArithmeticException e) {
            return -1;
        } catch (RuntimeException e) {
            seen = e;
            return -2;
        }
    }

    static synchronized int locked(int index) { return PAIR[index]; }

    static int passesLocksAndFinally(int index) {
        int steps = 0;
        try {
            try {
                steps += locked(index);
            } catch (ArrayIndexOutOfBoundsException e) {
                steps += 10;
            }
            try {
                steps += PAIR[index];
            } finally {
                steps += 100;
            }
        } catch (ArrayIndexOutOfBoundsException e) {
            seen = e;
        }
        return steps;
    }

    static void report(long sum) {
        System.out.println(sum + " " + seen.getClass().getName() + " " + Thread.holdsLock(JitIgnoredExceptions.class));
        System.out.println(seen.getMessage() + " in " + seen.getStackTrace()[0].getMethodName());
    }

    public static void main(String[] args) {
        long sum = 0;
        Object[] strings = new String[1];
        for (int i = 0; i < ROUNDS; i++) sum = sum * 3 + eachKind(i % 7, strings);
        for (int i = 0; i < ROUNDS; i++) sum += keepsOneKind(i % 3, i & 1);
        report(sum);
        for (int i = 0; i < ROUNDS; i++) sum += passesLocksAndFinally(i & 3);
        report(sum);
    }
}
