import java.io.IOException;
import java.nio.file.*;
import java.util.*;

/** Prints the memory maps of the VM and of its LLVM helper. */
public class Mappings {
    public static void main(String[] args) throws IOException {
        Hot.run();
        print("vm", Path.of("/proc/self"));
        // The helper is no child of the VM, but it stays in the VM's process group.
        String group = processGroup(Path.of("/proc/self"));
        try (DirectoryStream<Path> processes = Files.newDirectoryStream(Path.of("/proc"), "[0-9]*")) {
            for (Path process : processes) {
                try {
                    if (Files.readString(process.resolve("comm")).equals("kiln-llvm\n")
                            && processGroup(process).equals(group)) print("helper", process);
                } catch (IOException ended) {
                    // It is no longer there to be read.
                }
            }
        }
    }

    static String processGroup(Path process) throws IOException {
        String status = Files.readString(process.resolve("stat"));
        return status.substring(status.lastIndexOf(')')).split(" ")[3];
    }

    static void print(String label, Path process) throws IOException {
        for (String line : Files.readAllLines(process.resolve("maps"))) System.out.println(label + " " + line);
    }
}
