// flags: -Xmx16m
/** An object that escapes rarely, and only after an effect, must still run out of memory inside its own try block. */
public class JitLateAllocationFails {
    static final class Link {
        long a, b, c, d;
        Link next;
    }

    static Link kept;
    static int trips;

    static boolean fill(int[] keep, int rounds) {
        for (int i = 0; i < rounds; i++) {
            Link link;
            try {
                link = new Link();
            } catch (OutOfMemoryError e) {
                kept = null;
                return true;
            }
            trips++;
            if (keep[i & 7] != 0) {
                link.next = kept;
                kept = link;
            }
        }
        return false;
    }

    public static void main(String[] args) {
        int[] keep = {1, 0, 0, 0, 0, 0, 0, 0};
        for (int round = 0; round < 3000; round++) {
            fill(keep, 100);
            kept = null;
        }
        System.out.println("caught: " + fill(keep, Integer.MAX_VALUE));
    }
}
