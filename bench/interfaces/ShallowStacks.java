import java.lang.StackWalker.StackFrame;
import java.lang.invoke.MethodHandles;
import java.util.Random;

/** Asks who is calling in each way that a logger might, from a few frames deep. */
public final class ShallowStacks implements Workload {
    private static final int CALLS = 5000;
    private static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

    private final int[] depths;

    public ShallowStacks(int scale, long seed) {
        depths = new Random(seed).ints(CALLS * scale, 1, 6).toArray();
    }

    private static long look() {
        StackFrame caller = WALKER.walk(frames -> frames.skip(1).findFirst()).orElseThrow();
        return caller.getMethodName().length() + caller.getLineNumber()
                + WALKER.getCallerClass().getName().length()
                + MethodHandles.lookup().lookupClass().getName().length()
                + Thread.currentThread().getStackTrace()[2].getMethodName().length()
                + new Throwable().getStackTrace()[1].getLineNumber();
    }

    private static long descend(int depth) {
        return depth == 0 ? look() : descend(depth - 1) + 1;
    }

    @Override
    public long run() {
        long checksum = 0;
        for (int depth : depths) {
            checksum = checksum * 31 + descend(depth);
        }
        return checksum;
    }
}
