import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Collectors;
import jdk.internal.vm.Continuation;
import jdk.internal.vm.ContinuationScope;

/** Continuations used directly, so that each switch happens at a known place. */
public class Continuations {
    static final ContinuationScope OUTER = new ContinuationScope("outer"), INNER = new ContinuationScope("inner");

    public static void main(String[] args) throws Exception {
        keepsValues();
        changesThreads();
        nests();
        throwsOut();
        pins();
        overflows();
        losesAssumption();
        walks();
        dies();
    }

    static long descend(int depth, long number, double fraction, String text) {
        int[] own = {depth};
        if (depth == 0) Continuation.yield(OUTER);
        long below = depth == 0 ? 0 : descend(depth - 1, number * 3, fraction / 2, text + depth);
        if (depth % 3 == 0) Continuation.yield(OUTER);
        return below + own[0] + number + (long) (fraction * 1024) + text.hashCode();
    }

    static void keepsValues() {
        long[] sums = new long[20];
        List<Continuation> all = new ArrayList<>();
        for (int i = 0; i < sums.length; i++) {
            int index = i;
            all.add(new Continuation(OUTER, () -> {
                for (int round = 0; round < 30; round++) sums[index] += descend(index % 7, round, index, "t");
            }));
        }
        for (int step = 0; !all.isEmpty(); step++) {
            all.forEach(Continuation::run);
            all.removeIf(Continuation::isDone);
            if (step % 40 == 0) System.gc();
        }
        System.out.println("values " + Arrays.hashCode(sums));
    }

    static void changesThreads() throws InterruptedException {
        List<String> seen = new ArrayList<>();
        Continuation moving = new Continuation(OUTER, () -> {
            for (int i = 0; i < 3; i++) {
                seen.add(Thread.currentThread().getName());
                Continuation.yield(OUTER);
            }
        });
        for (int i = 0; !moving.isDone(); i++) {
            Thread thread = new Thread(moving::run, "host" + i);
            thread.start();
            thread.join();
        }
        System.out.println("ran on " + seen);
    }

    static void nests() {
        List<String> log = new ArrayList<>();
        Object lock = new Object();
        Continuation outer = new Continuation(OUTER, () -> {
            Continuation inner = new Continuation(INNER, () -> {
                log.add("holds " + Thread.holdsLock(lock));
                synchronized (lock) {
                    log.add("entered again");
                }
                Continuation.yield(OUTER);
                log.add("inner back");
                Continuation.yield(INNER);
                log.add("inner ends");
            });
            for (inner.run(); !inner.isDone(); inner.run()) log.add("outer");
        });
        synchronized (lock) {
            for (outer.run(); !outer.isDone(); outer.run()) log.add("main");
        }
        System.out.println(log);
    }

    static String methods(StackTraceElement[] trace) {
        return Arrays.stream(trace).filter(frame -> frame.getClassName().equals("Continuations"))
                .map(frame -> frame.getMethodName().replaceAll("\\$.*", "")).collect(Collectors.joining(" "));
    }

    static void throwsOut() {
        Continuation failing = new Continuation(OUTER, () -> {
            Continuation.yield(OUTER);
            throw new ArithmeticException("inside");
        });
        failing.run();
        try {
            failing.run();
        } catch (ArithmeticException e) {
            System.out.println(e.getMessage() + " at " + methods(e.getStackTrace()) + ", done " + failing.isDone());
        }
    }

    static void tryToYield(String where) {
        try {
            Continuation.yield(OUTER);
            System.out.println(where + ": yielded");
        } catch (IllegalStateException e) {
            System.out.println(where + ": " + e.getMessage());
        }
    }

    static class Initializer {
        static {
            tryToYield("initializer");
        }
    }

    static void pins() {
        new Continuation(OUTER, () -> {
            int unpinned = 0;
            try {
                for (int i = 0; i < 20_000; i++) Continuation.pin();
                for (; unpinned < 30_000; unpinned++) Continuation.unpin();
            } catch (IllegalStateException e) {
                System.out.println("unpinned " + unpinned + " times, and then: " + e.getMessage());
            }
        }).run();
        Continuation pinned = new Continuation(OUTER, () -> {
            Continuation.pin();
            tryToYield("critical section");
            Continuation.unpin();
            new Initializer();
            tryToYield("afterwards");
        });
        while (!pinned.isDone()) pinned.run();
    }

    static int depth;

    static void recurse() {
        depth++;
        recurse();
    }

    static void overflows() {
        Continuation deep = new Continuation(OUTER, () -> {
            for (int i = 0; i < 2; i++) {
                depth = 0;
                try {
                    recurse();
                } catch (StackOverflowError e) {
                    System.out.println("overflowed deep down: " + (depth > 5000));
                }
                Continuation.yield(OUTER);
            }
        });
        while (!deep.isDone()) deep.run();
    }

    static class Shape {
        int sides() {
            return 3;
        }
    }

    static class Square extends Shape {
        @Override
        int sides() {
            return 4;
        }
    }

    static Shape shape = new Shape();

    static int sidesAfterYield() {
        Continuation.yield(OUTER);
        return shape.sides();
    }

    // The code is compiled with Shape.sides inlined, and is parked when the subclass comes.
    static void losesAssumption() throws ReflectiveOperationException {
        int[] last = new int[1];
        Continuation asking = new Continuation(OUTER, () -> {
            while (true) last[0] = sidesAfterYield();
        });
        for (int i = 0; i < 20_000; i++) asking.run();
        shape = (Shape) Class.forName("Continuations$Square").getDeclaredConstructor().newInstance();
        for (int i = 0; i < 40; i++) last[0] += new byte[1 << 20].length;
        System.gc();
        asking.run();
        System.out.println("sides " + last[0]);
    }

    static void leaf() {
        System.out.println("inside: " + methods(StackWalker.getInstance().walk(
                frames -> frames.map(StackWalker.StackFrame::toStackTraceElement).toArray(StackTraceElement[]::new))));
        Continuation.yield(OUTER);
    }

    static void middle() {
        new Continuation(INNER, Continuations::leaf).run();
    }

    static void walks() {
        Continuation parked = new Continuation(OUTER, Continuations::middle);
        System.out.println("new: " + parked.getStackTrace().length);
        parked.run();
        System.out.println("parked: " + methods(parked.getStackTrace()));
        parked.run();
    }

    static Continuation holding(Object object) {
        Continuation holder = new Continuation(OUTER, new Runnable() {
            Object given = object;

            @Override
            public void run() {
                Object local = given;
                given = null;
                Continuation.yield(OUTER);
                if (local instanceof Continuation next) next.run();
                else System.out.println("kept " + local);
            }
        });
        holder.run();
        return holder;
    }

    // Each link of the chain is reachable only from the frames of the one before.
    static void dies() {
        Object kept = new StringBuilder("by a chain"), dropped = new Object();
        WeakReference<Object> toKept = new WeakReference<>(kept), toDropped = new WeakReference<>(dropped);
        Continuation chain = holding(holding(holding(kept)));
        holding(holding(dropped));
        kept = dropped = null;
        System.gc();
        System.out.println("cleared: " + toKept.refersTo(null) + " " + toDropped.refersTo(null));
        chain.run();
    }
}
