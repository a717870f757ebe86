/** Fills a small Eden a few times, then asks for a collection. */
public class Garbage {
    static Object latest;

    public static void main(String[] args) {
        for (int i = 0; i < 10_000; i++) latest = new byte[1000];
        System.gc();
    }
}
