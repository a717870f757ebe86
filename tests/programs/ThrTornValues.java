import java.util.Arrays;
import java.util.function.IntConsumer;
import java.util.function.IntPredicate;

/** However threads race on an element, it holds a value that one of them wrote, and never parts of two. */
public class ThrTornValues {
    static final int TRIPS = 1_000_000;
    static final short[][] SOURCES = {{0}, {-1}};
    static final short[] shared = new short[1], copy = new short[1];
    // Not final, so that the compilers do not know it.
    static int one = 1;
    static volatile int fence;
    static volatile boolean isRacing;

    static void race(String what, IntConsumer writer, IntPredicate seesTornValue) throws InterruptedException {
        Thread other = new Thread(() -> {
            isRacing = true;
            for (int i = 0; isRacing; i++) writer.accept(i);
        });
        other.start();
        while (!isRacing) Thread.yield();
        boolean isTorn = false;
        for (int i = 0; i < TRIPS; i++) isTorn |= seesTornValue.test(i);
        isRacing = false;
        other.join();
        System.out.println(what + (isTorn ? " tears" : " is whole"));
    }

    static boolean isMixed(int value) {
        return value != 0 && value != -1;
    }

    public static void main(String[] args) throws InterruptedException {
        race("a copy's source", i -> shared[0] = (short) -(i & 1), i -> {
            System.arraycopy(shared, 0, copy, 0, one);
            return isMixed(copy[0]);
        });
        race("a copy's target", i -> shared[0] = (short) -(i & 1), i -> {
            System.arraycopy(SOURCES[i & 1], 0, shared, 0, one);
            fence = i;
            return isMixed(shared[0]);
        });
        race("a fill", i -> Arrays.fill(shared, 0, one, (short) -(i & 1)), i -> fence >= 0 && isMixed(shared[0]));
    }
}
