import java.io.IOException;
import java.io.InputStream;
import java.lang.ref.WeakReference;
import java.util.concurrent.Semaphore;
import java.util.function.IntSupplier;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;

/**
 * A compiled frame that never ends keeps the classes that it is in the middle of using, and not those that its code
 * only tests for. HotSpot keeps both, so the expected output is that of its interpreter.
 */
public class JitUnloadedUnderFrames {
    static final int TRIPS = 150_000;
    static final Semaphore ARRIVED = new Semaphore(0), RELEASED = new Semaphore(0);
    static volatile IntUnaryOperator operator;
    static volatile Supplier<IntSupplier> factory;
    static volatile long middleSpins;

    public static class Doubler implements IntUnaryOperator {
        public int applyAsInt(int x) { return 2 * x; }
    }

    public static class Waiter implements IntUnaryOperator {
        public int applyAsInt(int x) { return afterWaiting(x); }

        static int afterWaiting(int x) {
            pauseAt(x);
            return x + 1;
        }
    }

    public static class Box implements Supplier<IntSupplier>, IntSupplier {
        int content = 3;

        public IntSupplier get() { return new Box(); }

        public int getAsInt() { return content; }
    }

    // Without a branch, since compiled code would leave at one that it has never taken.
    static int oneIfMiddle(int trip) {
        return ((trip ^ TRIPS) - 1) >>> 31;
    }

    // The call has more targets than are inlined.
    public static void pauseAt(int trip) {
        PAUSES[(1 - oneIfMiddle(trip)) * (1 + (trip & 3))].run();
    }

    static final Runnable[] PAUSES = {() -> {
        ARRIVED.release();
        RELEASED.acquireUninterruptibly();
    }, () -> {}, () -> {}, () -> {}, () -> {}};

    static long callInLoop() {
        long sum = 0;
        for (int i = 0; i < 2 * TRIPS; i++) {
            sum += operator.applyAsInt(i);
            pauseAt(i);
        }
        return sum;
    }

    static long waitInsideCallee() {
        long sum = 0;
        for (int i = 0; i < 2 * TRIPS; i++) sum += operator.applyAsInt(i);
        return sum;
    }

    static long holdUnallocatedObject() {
        long sum = 0;
        for (int i = 0; i < 2 * TRIPS; i++) {
            IntSupplier box = factory.get();
            sum += operator.applyAsInt(i);
            pauseAt(i);
            sum += box.getAsInt();
        }
        return sum;
    }

    static long spin() {
        long sum = 0;
        for (int i = 0; i < 2 * TRIPS; i++) {
            sum += operator.applyAsInt(i);
            ARRIVED.release(oneIfMiddle(i));
            for (long spins = 0; spins < 2 + oneIfMiddle(i) * middleSpins; spins++) Thread.onSpinWait();
        }
        return sum;
    }

    @SuppressWarnings("unchecked")
    static <T> T load(String name) throws Exception {
        class Loader extends ClassLoader {
            Class<?> define() throws IOException {
                try (InputStream in = getResourceAsStream("JitUnloadedUnderFrames$" + name + ".class")) {
                    byte[] bytes = in.readAllBytes();
                    return defineClass(null, bytes, 0, bytes.length);
                }
            }
        }
        return (T) new Loader().define().getConstructor().newInstance();
    }

    static WeakReference<Object> loaderOf(Object object) {
        return new WeakReference<>(object.getClass().getClassLoader());
    }

    static void collect() throws InterruptedException {
        System.gc();
        Thread.sleep(10);
    }

    static String fate(WeakReference<Object> loader) {
        return loader.refersTo(null) ? "unloaded" : "kept";
    }

    static Thread start(Runnable body, boolean mayBeVirtual) throws Exception {
        if (mayBeVirtual && Runtime.version().feature() >= 21)
            return (Thread) Thread.class.getMethod("startVirtualThread", Runnable.class).invoke(null, body);
        Thread thread = new Thread(body);
        thread.start();
        return thread;
    }

    static void run(String title, String operatorName, Supplier<Long> loop, boolean mayBeVirtual) throws Exception {
        operator = load(operatorName);
        factory = load("Box");
        WeakReference<Object> operatorLoader = loaderOf(operator), boxLoader = loaderOf(factory);
        middleSpins = Long.MAX_VALUE / 2;
        RELEASED.drainPermits();
        long[] sum = {0};
        Thread worker = start(() -> sum[0] = loop.get(), mayBeVirtual);
        ARRIVED.acquire();
        operator = x -> -x;
        factory = () -> () -> 5;
        // A compile keeps its classes until it ends, which may take a while.
        WeakReference<Object> unused = operatorName.equals("Waiter") ? boxLoader : operatorLoader;
        for (int i = 0; i < 3000 && !unused.refersTo(null); i++) collect();
        for (int i = 0; i < 4; i++) collect();
        String operatorFate = fate(operatorLoader), boxFate = fate(boxLoader);
        middleSpins = 0;
        RELEASED.release();
        worker.join();
        System.out.println(title + ": operator " + operatorFate + ", box " + boxFate + ", sum " + sum[0]);
    }

    public static void main(String[] args) throws Exception {
        // The call in `pauseAt` must have seen the pause before it is compiled.
        RELEASED.release();
        pauseAt(TRIPS);
        ARRIVED.acquire();
        run("waits after the call", "Doubler", JitUnloadedUnderFrames::callInLoop, false);
        run("parks after the call", "Doubler", JitUnloadedUnderFrames::callInLoop, true);
        run("spins after the call", "Doubler", JitUnloadedUnderFrames::spin, false);
        run("waits in the callee", "Waiter", JitUnloadedUnderFrames::waitInsideCallee, true);
        run("holds an object", "Doubler", JitUnloadedUnderFrames::holdUnallocatedObject, true);
    }
}
