import java.lang.reflect.Method;
import kiln.Jit;

/** Steers the compilers through kiln.Jit. The argument names the experiment. */
public class Steering {
    static int square(int x) {
        return x * x;
    }

    static int leave(boolean really) {
        int before = square(7);
        if (really) Jit.deoptimize(Jit.method(Steering.class, "leave"));
        return before + 1;
    }

    static native void unbound();

    static void tiers() {
        Method square = Jit.method(Steering.class, "square");
        System.out.print(Jit.tierOf(square));
        for (int tier : new int[] {Jit.FAST, Jit.LLVM, Jit.LLVM, Jit.FAST}) {
            Jit.compile(square, tier);
            System.out.print(" " + Jit.tierOf(square) + ":" + square(tier + 2));
        }
        Jit.deoptimize(square);
        System.out.println(" " + Jit.tierOf(square));
    }

    static void firstCall() {
        Method square = Jit.method(Steering.class, "square");
        square(2);
        System.out.println("first call in tier " + Jit.tierOf(square));
        Jit.compile(square, Jit.LLVM);
    }

    static void warmUp() {
        long start = System.nanoTime();
        int total = 0;
        while (System.nanoTime() - start < 200_000_000) total += square(total) + 1;
    }

    static void running() {
        Method leave = Jit.method(Steering.class, "leave");
        leave(true);
        leave(false);
        Jit.compile(leave, Jit.LLVM);
        int result = leave(true);
        System.out.println("result " + result + " in tier " + Jit.tierOf(leave));
    }

    static void idle() {
        Method square = Jit.method(Steering.class, "square");
        // A request that waits too long on a busy machine is dropped.
        for (int attempt = 0; attempt < 100 && Jit.tierOf(square) == Jit.INTERPRETER; attempt++) {
            for (int i = 0; i < 2000; i++) square(i);
            Jit.awaitIdle();
        }
        System.out.println("idle in tier " + Jit.tierOf(square));
    }

    static void attempt(Runnable action) {
        try {
            action.run();
        } catch (RuntimeException e) {
            System.out.println(e);
        }
    }

    static void mistakes() {
        attempt(() -> Jit.compile(Jit.method(Steering.class, "square"), 3));
        attempt(() -> Jit.compile(Jit.method(Steering.class, "square"), Jit.LLVM));
        attempt(() -> Jit.compile(Jit.method(Steering.class, "unbound"), Jit.FAST));
        attempt(() -> Jit.method(Steering.class, "cube"));
        attempt(() -> Jit.tierOf(null));
    }

    static void consume(long number, double fraction, Object object) {}

    static void compute(int i) {
        consume(i * 123456789L, Math.sqrt(i), new int[] {i});
    }

    static long allocatedBytes() {
        var threads = (com.sun.management.ThreadMXBean) java.lang.management.ManagementFactory.getThreadMXBean();
        return threads.getCurrentThreadAllocatedBytes();
    }

    static void blackhole(int tier) {
        final int calls = 10_000;
        for (int i = 0; i < 100; i++) compute(i);
        Jit.compile(Jit.method(Steering.class, "compute"), tier);
        long before = allocatedBytes();
        for (int i = 0; i < calls; i++) compute(i);
        System.out.println("allocates " + (allocatedBytes() - before >= 8L * calls));
    }

    public static void main(String[] args) {
        switch (args[0]) {
            case "tiers" -> tiers();
            case "first" -> firstCall();
            case "warm" -> warmUp();
            case "running" -> running();
            case "idle" -> idle();
            case "mistakes" -> mistakes();
            case "blackhole" -> blackhole(Integer.parseInt(args[1]));
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
