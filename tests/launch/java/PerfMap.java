import java.nio.file.*;
import java.util.*;

/** Prints each line of its perf map, with the permissions of the memory that it names, and deletes the map. */
public class PerfMap {
    public static void main(String[] args) throws Exception {
        Hot.run();
        Path map = Path.of("/tmp/perf-" + ProcessHandle.current().pid() + ".map");
        List<String> entries = Files.readAllLines(map);
        Files.delete(map);
        for (String entry : entries) {
            long address = Long.parseLong(entry.split(" ")[0], 16);
            for (String mapping : Files.readAllLines(Path.of("/proc/self/maps"))) {
                String[] fields = mapping.split("[- ]", 3);
                if (Long.parseUnsignedLong(fields[0], 16) <= address && address < Long.parseUnsignedLong(fields[1], 16))
                    System.out.println(entry + " in " + fields[2].substring(0, 4));
            }
        }
    }
}
