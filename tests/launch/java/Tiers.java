import java.io.IOException;
import java.nio.file.*;
import java.util.stream.Stream;

/** Spends its time in the ways that the compilation policy tells apart. The tests compile only {@link Work}. */
public class Tiers {
    static class Work {
        static int step(int x) {
            return x < 0 ? x >>> 3 : x * 31 + 7;
        }

        /** Small enough for LLVM to inline, but not for tier 1. */
        static int mix(int x) {
            x = (x ^ x >>> 16) * 0x45d9f3b + (x ^ x >>> 15) * 0x2c1b3c6d + (x ^ x >>> 14) * 0x297a2d39;
            x = (x ^ x >>> 13) * 0x45d9f3b + (x ^ x >>> 12) * 0x2c1b3c6d + (x ^ x >>> 11) * 0x297a2d39;
            x = (x ^ x >>> 10) * 0x45d9f3b + (x ^ x >>> 19) * 0x2c1b3c6d + (x ^ x >>> 18) * 0x297a2d39;
            x = (x ^ x >>> 17) * 0x45d9f3b + (x ^ x >>> 16) * 0x2c1b3c6d + (x ^ x >>> 15) * 0x297a2d39;
            x = (x ^ x >>> 14) * 0x45d9f3b + (x ^ x >>> 13) * 0x2c1b3c6d + (x ^ x >>> 12) * 0x297a2d39;
            x = (x ^ x >>> 23) * 0x45d9f3b + (x ^ x >>> 22) * 0x2c1b3c6d + (x ^ x >>> 21) * 0x297a2d39;
            x = (x ^ x >>> 22) * 0x45d9f3b + (x ^ x >>> 21) * 0x2c1b3c6d + (x ^ x >>> 20) * 0x297a2d39;
            x = (x ^ x >>> 21) * 0x45d9f3b + (x ^ x >>> 20) * 0x2c1b3c6d + (x ^ x >>> 19) * 0x297a2d39;
            return (x ^ x >>> 11) * 0x45d9f3b + (x ^ x >>> 10) * 0x2c1b3c6d + (x ^ x >>> 9) * 0x297a2d39;
        }

        static int wrapper(int x) {
            return mix(x + 1);
        }

        static synchronized long loop(Object lock, long trips) {
            long total = 0;
            synchronized (lock) {
                for (long i = 0; i < trips; i++) total += i ^ total >> 3;
            }
            return total;
        }
    }

    static long steps(int count, int sign) {
        long total = 0;
        for (int i = 1; i <= count; i++) total += Work.step(sign * i);
        return total;
    }

    static long wrappers() {
        long total = 0;
        for (int i = 0; i < 50_000; i++) total += Work.wrapper(i);
        return total;
    }

    /** Runs the task in the background, and this thread until its input is closed. */
    static long untilEndOfInput(Runnable task) throws IOException {
        System.out.println("ready");
        start(task);
        return System.in.read();
    }

    static void start(Runnable task) {
        Thread thread = new Thread(task);
        thread.setDaemon(true);
        thread.start();
    }

    static void spin() {
        Work.loop("lock", Long.MAX_VALUE);
    }

    /** Makes another method hot once a helper has left its mark. */
    static long overtake() throws Exception {
        start(Tiers::spin);
        while (!Files.exists(Path.of("started"))) Thread.sleep(10);
        return untilEndOfInput(() -> {
            while (true) steps(1000, 1);
        });
    }

    /** How often the sampler has gone to sleep, or -1 before it has started. */
    static long samplerSleeps() throws IOException {
        try (Stream<Path> tasks = Files.list(Path.of("/proc/self/task"))) {
            for (Path task : tasks.toList()) {
                String status;
                try {
                    status = Files.readString(task.resolve("status"));
                } catch (IOException e) {
                    continue; // That thread has ended.
                }
                if (status.startsWith("Name:\tSampler"))
                    return Long.parseLong(status.substring(status.indexOf("voluntary")).split("\\s+")[1]);
            }
        }
        return -1;
    }

    /** Sleeps until the sampler has done so too, and then needs it again. */
    static long idle() throws Exception {
        while (samplerSleeps() < 0) steps(1000, 1);
        for (int millis = 1000; ; millis *= 2) {
            long before = samplerSleeps();
            Thread.sleep(millis);
            if (samplerSleeps() - before < millis / 32) return untilEndOfInput(Tiers::spin);
        }
    }

    public static void main(String[] args) throws Exception {
        long result = switch (args[0]) {
            case "calls" -> steps(50_000, 1);
            case "rare" -> steps(2000, 1) + steps(5, -1) + steps(2000, 1);
            case "change" -> steps(50_000, 1) + steps(50_000, -1);
            case "wrapper" -> wrappers();
            case "loop" -> Work.loop("lock", 300_000);
            case "spin" -> untilEndOfInput(Tiers::spin);
            case "overtake" -> overtake();
            default -> idle();
        };
        System.out.println("result " + result);
    }
}
