import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/** Drops 300 MB, and then sleeps or makes short-lived garbage until the process has given most of that back. */
public class Shrinking {
    static volatile Object kept;

    static long residentMegabytes() throws Exception {
        return Long.parseLong(Files.readString(Path.of("/proc/self/statm")).split(" ")[1]) / 256;
    }

    public static void main(String[] args) throws Exception {
        long[][] arrays = new long[3000][];
        for (int i = 0; i < arrays.length; i++) Arrays.fill(arrays[i] = new long[12_500], i);
        long peak = residentMegabytes();
        Arrays.fill(arrays, null);
        while (residentMegabytes() > peak - 250) {
            if (args[0].equals("explicit")) System.gc();
            for (long end = System.nanoTime() + 20_000_000; args[0].equals("busy") && System.nanoTime() < end; ) {
                kept = new int[100];
            }
            Thread.sleep(80);
        }
        System.out.println("shrunk");
    }
}
