import java.util.Arrays;

/** Allocations that are merged, and arrays that are not zeroed because a copy fills them. */
public class JitAllocations {
    static final class Link {
        final int value;
        Object first, second;

        Link(int value) {
            this.value = value;
        }
    }

    static final Link[] KEPT = new Link[64];
    static final Link[] WRAPPED = new Link[16];

    /** The earlier objects point to the later ones. */
    static Link cluster(int value, int[] source) {
        Link outer = new Link(value), inner = new Link(source[value & 7]);
        Object[] pair = {outer, inner};
        outer.first = pair;
        inner.first = new long[] {value, ~value};
        outer.second = inner.second = new Link(-value);
        return outer;
    }

    static Link wrap(byte[] bytes) {
        byte[] copy = bytes.clone();
        Link link = new Link(copy.length), next = new Link(1);
        link.first = copy;
        link.second = next;
        return link;
    }

    static int weigh(Link outer) {
        Link inner = (Link) ((Object[]) outer.first)[1];
        return outer.value + inner.value * 3 + (int) ((long[]) inner.first)[1] * 5 + ((Link) inner.second).value * 7;
    }

    static int[] resize(int[] source, int length) {
        return Arrays.copyOf(source, length);
    }

    static char[] part(char[] source, int from, int count, int length) {
        char[] copy = new char[length];
        System.arraycopy(source, from, copy, 0, count);
        return copy;
    }

    /** The handler sees the array although the copy has failed. */
    static long[] partOrZeros(long[] source, int count) {
        long[] copy = new long[200];
        try {
            System.arraycopy(source, 0, copy, 0, count);
        } catch (IndexOutOfBoundsException | NullPointerException e) {
            copy[0] = -1;
        }
        return copy;
    }

    static String failureOf(Runnable action) {
        try {
            action.run();
            return "none";
        } catch (RuntimeException e) {
            return e.getClass().getSimpleName();
        }
    }

    static final int[] INTS = new int[400];
    static final char[] CHARS = new char[700];
    static final long[] LONGS = new long[180];
    static final byte[] BYTES = new byte[1100];

    static int round(int i) {
        KEPT[i & 63] = cluster(i, INTS);
        int hash = weigh(KEPT[(i * 5 & 63) % (i + 1)]);
        int[] ints = resize(INTS, 300 + i % 200);
        char[] chars = part(CHARS, i & 31, 500 + i % 101, 650);
        long[] longs = partOrZeros(LONGS, 100 + i % 80);
        Link link = wrap(BYTES);
        if (i >= WRAPPED.length) hash += ((Link) WRAPPED[i & 15].second).value;
        WRAPPED[i & 15] = link;
        return hash + ints[ints.length - 1] + chars[550] + (int) longs[150] + ((byte[]) link.first)[i % 1100];
    }

    public static void main(String[] args) {
        Arrays.setAll(INTS, i -> i * 31 + 1);
        Arrays.setAll(LONGS, i -> -1L - i);
        Arrays.fill(CHARS, 'k');
        Arrays.fill(BYTES, (byte) 9);
        int hash = 0;
        for (int i = 0; i < 25_000; i++) hash = hash * 31 + round(i);
        System.out.println(hash);
        System.out.println(Arrays.hashCode(resize(INTS, 3_000_000)) + " " + Arrays.hashCode(resize(INTS, 0)));
        System.out.println(Arrays.hashCode(partOrZeros(LONGS, 190)) + " " + Arrays.hashCode(partOrZeros(null, 1)));
        System.out.println(failureOf(() -> part(CHARS, 300, 500, 650)));
        System.out.println(failureOf(() -> part(null, 0, 1, -1)));
        System.out.println(failureOf(() -> resize(null, 500)));
        System.out.println(failureOf(() -> cluster(7, new int[2])));
    }
}
