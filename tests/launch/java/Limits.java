import java.nio.file.Files;
import java.nio.file.Path;

/** Shows what the options for memory and processors have done. The argument names the question. */
public class Limits {
    static final class Kept {}

    static Object[] kept;

    static void exhaust() {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> System.out.println("hook")));
        for (int i = 0; i < 2; i++) {
            try {
                kept = new Object[100_000_000];
            } catch (OutOfMemoryError e) {
                System.out.println("caught");
            }
        }
    }

    static void hold() throws Exception {
        kept = new Object[1234];
        for (int i = 0; i < 5000; i++) kept[i % kept.length] = new Kept();
        System.out.println("ready");
        System.in.read();
    }

    static long residentMegabytes() throws Exception {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) * 4096 >> 20;
    }

    static void record() {
        System.out.println("available " + jdk.jfr.FlightRecorder.isAvailable());
        try (var recording = new jdk.jfr.Recording()) {
            recording.start();
        } catch (IllegalStateException e) {
            System.out.println(e.getMessage());
        }
    }

    public static void main(String[] args) throws Exception {
        switch (args[0]) {
            case "boxes" -> System.out.println(Integer.valueOf(1000) == Integer.valueOf(1000));
            case "processors" -> System.out.println(Runtime.getRuntime().availableProcessors());
            case "touched" -> System.out.println(residentMegabytes() >= 200);
            case "exhaust" -> exhaust();
            case "hold" -> hold();
            case "record" -> record();
            default -> throw new IllegalArgumentException(args[0]);
        }
    }
}
