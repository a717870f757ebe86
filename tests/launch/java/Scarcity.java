import java.io.FileInputStream;
import java.io.FileNotFoundException;
import java.io.FileOutputStream;
import java.io.IOException;
import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ThreadFactory;

/** Uses up what the first argument names, and then needs the compilers and the collector. */
public class Scarcity {
    static void work() {
        Object[] kept = new Object[50_000];
        long sum = 0;
        for (int i = 0; i < 2_000_000; i++) {
            kept[i % kept.length] = new int[] {i};
            sum += ((int[]) kept[i % kept.length])[0];
        }
        System.gc();
        System.out.println(sum);
    }

    static void hold(int count, ThreadFactory factory) throws InterruptedException {
        CountDownLatch end = new CountDownLatch(1);
        List<Thread> threads = new ArrayList<>();
        try {
            while (threads.size() < count) {
                Thread thread = factory.newThread(() -> {
                    try {
                        end.await();
                    } catch (InterruptedException e) {
                        throw new AssertionError(e);
                    }
                });
                thread.start();
                threads.add(thread);
            }
            System.out.println("all started");
        } catch (OutOfMemoryError e) {
            System.out.println(e);
        }
        work();
        end.countDown();
        for (Thread thread : threads) thread.join();
    }

    static ThreadFactory virtualThreads() throws ReflectiveOperationException {
        Object builder = Thread.class.getMethod("ofVirtual").invoke(null);
        return (ThreadFactory) Class.forName("java.lang.Thread$Builder").getMethod("factory").invoke(builder);
    }

    static void openFiles() throws IOException {
        List<FileInputStream> files = new ArrayList<>();
        try {
            while (true) files.add(new FileInputStream("/dev/null"));
        } catch (FileNotFoundException e) {
            System.out.println(e);
        }
        work();
        for (FileInputStream file : files) file.close();
    }

    static void fillDisk() {
        try (var file = new FileOutputStream("/dev/full")) {
            file.write(1);
        } catch (IOException e) {
            System.out.println(e);
        }
        work();
    }

    static void print() {
        for (int i = 0; i < 20_000; i++) System.out.println("a line that nobody reads");
        work();
        System.err.println(System.out.checkError() ? "output failed" : "output worked");
    }

    static void multiply() {
        BigInteger modulus = BigInteger.ONE.shiftLeft(521).subtract(BigInteger.ONE), value = BigInteger.TEN;
        for (int i = 0; i < 3000; i++) value = value.multiply(value.add(modulus)).remainder(modulus);
        System.out.println(value.modPow(modulus, modulus).equals(value) + " " + value.gcd(modulus) + " " + value.hashCode());
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "threads" -> hold(Integer.parseInt(args[1]), Thread::new);
            case "virtual" -> hold(Integer.parseInt(args[1]), virtualThreads());
            case "files" -> openFiles();
            case "disk" -> fillDisk();
            case "output" -> print();
            case "numbers" -> multiply();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
