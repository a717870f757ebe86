import java.nio.channels.Selector;
import java.util.zip.Deflater;

/** Spends time in a chosen kind of code, until it has used a quarter of a second of the processor's. */
public class Spinner {
    static long sink;

    static long mix(long value) {
        return (value ^ value >>> 7) * 0x9e3779b97f4a7c15L % 1000003; // MIX
    }

    static void compute() {
        long value = sink;
        for (int i = 0; i < 100_000; i++) value = mix(value + i); // CALL
        sink = value;
    }

    static void copy(byte[] bytes) {
        for (int i = 0; i < 100; i++) System.arraycopy(bytes, 0, bytes, 1, bytes.length - 1); // COPY
    }

    static void deflate(byte[] bytes) {
        Deflater deflater = new Deflater();
        deflater.setInput(bytes);
        deflater.finish();
        deflater.deflate(new byte[bytes.length]);
        deflater.end();
    }

    static int recurse(int depth) {
        if (depth == 0) compute();
        return depth == 0 ? 0 : recurse(depth - 1) + 1;
    }

    static void await(Selector selector) throws Exception {
        compute();
        long start = System.nanoTime();
        selector.select(2);
        Thread.sleep(1);
        if (System.nanoTime() - start < 2_000_000) throw new AssertionError("woken early");
    }

    public static void main(String[] args) throws Exception {
        var clock = java.lang.management.ManagementFactory.getThreadMXBean();
        byte[] bytes = new byte[200_000];
        Selector selector = Selector.open();
        if (args[0].equals("forever")) {
            System.gc();
            Thread.sleep(1000);
            System.out.println("ready");
            Thread.sleep(Long.MAX_VALUE);
        }
        // Reading that clock invites the kernel to switch threads between its ticks, where no sample is taken.
        long end = clock.getCurrentThreadCpuTime() + 250_000_000;
        for (int round = 1; round % 64 != 0 || clock.getCurrentThreadCpuTime() < end; round++) {
            switch (args[0]) {
                case "compute" -> compute(); // MAIN
                case "copy" -> copy(bytes);
                case "deflate" -> deflate(bytes);
                case "collect" -> System.gc();
                case "recurse" -> recurse(2000);
                default -> await(selector);
            }
        }
        System.out.println("done");
    }
}
