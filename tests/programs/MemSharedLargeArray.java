// flags: -Xmx64m -Xmn20m -XX:ParallelGCThreads=16
/** Many collector threads reach the same large young arrays at once, while the old generation is nearly full. */
public class MemSharedLargeArray {
    record Link(Link next, byte[] shared) {}

    static byte[] ballast;
    static volatile byte[] garbage;

    public static void main(String[] args) {
        ballast = new byte[40 << 20];
        int intact = 0;
        for (int round = 0; round < 20; round++) {
            System.gc();
            Link[] chains = chainsEndingIn(round);
            for (int i = 0; i < 64; i++) garbage = new byte[32 << 10];
            for (int i = 0; i < chains.length; i++) {
                Link last = chains[i];
                while (last.next != null) last = last.next;
                if (last.shared[last.shared.length - 1] == round) intact++;
            }
        }
        System.out.println(intact + " chains intact");
    }

    static Link[] chainsEndingIn(int mark) {
        byte[][] shared = {new byte[7 << 20], new byte[7 << 20]};
        for (byte[] array : shared) array[array.length - 1] = (byte) mark;
        Link[] chains = new Link[16];
        for (int i = 0; i < chains.length; i++) {
            chains[i] = new Link(null, shared[i & 1]);
            for (int length = 0; length < 6000; length++) chains[i] = new Link(chains[i], null);
        }
        return chains;
    }
}
