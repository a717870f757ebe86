import java.util.*;
import java.util.concurrent.*;

/** Each thread has its own program counter. It gives the bytecode index and line, and is undefined in a native method. */
public class MemProgramCounter {
    static final StackWalker WALKER = StackWalker.getInstance(StackWalker.Option.SHOW_REFLECT_FRAMES);
    static final Set<String> places = new TreeSet<>();
    static volatile boolean spinning, stop;

    static void note(int trip) {
        if (trip % 2999 != 0) return;
        places.add(WALKER.walk(frames -> frames.skip(1).limit(2).map(MemProgramCounter::describe).toList()).toString());
    }

    static String describe(StackWalker.StackFrame frame) {
        if (frame.isNativeMethod()) return frame.getMethodName() + " native, line " + frame.getLineNumber();
        return frame.getMethodName() + " bci " + frame.getByteCodeIndex() + ", line " + frame.getLineNumber();
    }

    static void branch(int trip) {
        if (trip % 2 == 0) note(trip);
        else note(-trip);
    }

    static void reflected() {
        note(0);
    }

    static void rest(boolean early, CountDownLatch latch) {
        try {
            if (early) latch.await();
            else latch.await();
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    static void spin() {
        for (int trips = 0; !stop; trips++) if (trips == 500_000) spinning = true;
    }

    static int lineIn(Thread thread, String method) {
        return Arrays.stream(thread.getStackTrace()).filter(e -> e.getMethodName().equals(method)).findFirst().get().getLineNumber();
    }

    public static void main(String[] args) throws Exception {
        for (int trip = 0; trip < 100_000; trip++) branch(trip);
        MemProgramCounter.class.getDeclaredMethod("reflected").invoke(null);
        places.forEach(System.out::println);

        CountDownLatch latch = new CountDownLatch(1);
        for (boolean early : new boolean[] {true, false}) {
            Thread thread = new Thread(() -> rest(early, latch));
            thread.start();
            while (thread.getState() != Thread.State.WAITING) Thread.yield();
            StackTraceElement top = thread.getStackTrace()[0];
            System.out.println("rests on line " + lineIn(thread, "rest") + " in " + top.getMethodName() + " " + top.getLineNumber());
        }
        latch.countDown();

        Thread spinner = new Thread(MemProgramCounter::spin);
        spinner.start();
        while (!spinning) Thread.yield();
        System.out.println("spins on line " + lineIn(spinner, "spin"));
        stop = true;
    }
}
