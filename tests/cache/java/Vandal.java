import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;

/** Damages the cache under its own feet, as the argument says, and then runs a program that needs more of it. */
public class Vandal {
    public static void main(String[] arguments) throws IOException {
        for (File file : new File(System.getenv("KILN_CACHE")).listFiles()) {
            try (RandomAccessFile contents = new RandomAccessFile(file, "rw")) {
                switch (arguments[0]) {
                    case "truncate" -> contents.setLength(0);
                    case "overwrite" -> contents.write(new byte[(int) contents.length()]);
                    case "remove" -> file.delete();
                    default -> { }
                }
            }
        }
        Surroundings.main(new String[0]);
    }
}
