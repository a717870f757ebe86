import java.util.Arrays;
import java.util.Random;

/** Branches on data that become selects, searches that look ahead, and interpreters: warm, then at their edges. */
public class JitDataBranches {
    static final Random RANDOM = new Random(11);

    static final class Cell {
        int key, hits;
        double weight;
        Cell next;
    }

    static void merge(int[] from, int[] to, int middle, int end) {
        for (int i = 0, j = middle, k = 0; i < middle && j < end; ) {
            if (from[i] <= from[j]) to[k++] = from[i++];
            else to[k++] = from[j++];
        }
    }

    static int partition(double[] values, int start, double pivot) {
        int low = start;
        for (int i = 0; i < values.length; i++) {
            if (values[i] < pivot) {
                double other = values[low];
                values[low++] = values[i];
                values[i] = other;
            }
        }
        return low;
    }

    static int bisect(long[] keys, int high, long key) {
        for (int low = 0; low <= high; ) {
            int middle = (low + high) >>> 1;
            if (keys[middle] < key) low = middle + 1;
            else if (keys[middle] > key) high = middle - 1;
            else return middle;
        }
        return -1;
    }

    /** Only the branch keeps the index in bounds, and the output may be full when the rest is filtered out. */
    static int lookUp(int[] indices, short[] table, byte[] out) {
        int count = 0;
        for (int index : indices) if (index >= 0 && index < table.length) out[count++] = (byte) table[index];
        return count;
    }

    /** The branch says what the reference is, so its fields must not be read early. */
    static long narrow(Object[] things, int[] choices) {
        long sum = 0;
        for (int i = 0; i < things.length; i++) {
            Object thing = things[i];
            if (choices[i] > 0) sum += thing instanceof Cell cell ? cell.key : 1;
            else if (thing != null && thing.getClass() == int[].class) sum += ((int[]) thing).length;
        }
        return sum;
    }

    static int tally(Cell[] cells, int limit) {
        int sum = 0;
        for (Cell cell : cells) {
            if (cell.key < limit) {
                cell.hits++;
                cell.weight = -cell.weight;
                sum += cell.next.key;
            } else if ((cell.key & 1) == 0) {
                cell.hits = sum;
            }
        }
        return sum;
    }

    /** The second load must see the store. */
    static int storeThenLoad(int[] values, int[] same) {
        int sum = 0;
        for (int i = 0; i < values.length; i++) {
            int at = values[i] >>> 1 & 3;
            if ((values[i] & 1) == 0) {
                values[at] = sum;
                sum += same[at] + i;
            }
        }
        return sum;
    }

    static int hoare(int[] values, int pivot) {
        int left = 0, right = values.length - 1;
        while (left <= right) {
            while (values[left] < pivot) left++;
            while (values[right] > pivot) right--;
            if (left <= right) {
                int value = values[left];
                values[left++] = values[right];
                values[right--] = value;
            }
        }
        return left * 1000 + right;
    }

    static int mirrored(char[] text, int at, int offset) {
        int low = at, high = at + 1;
        while (low >= 0 && text[low] == text[high + offset]) {
            low--;
            high += 2;
        }
        return high - low;
    }

    static long interpret(int[] code, long value) {
        long other = 0;
        for (int pc = 0; ; ) {
            switch (code[pc++]) {
                case -2 -> value += code[pc++];
                case -1 -> value *= 3;
                case 0 -> other ^= value;
                case 1 -> pc = (value & 4) == 0 ? pc + 1 : code[pc];
                case 3 -> value = (long) (value * 0.75) + (int) (other * 1e-9f);
                case 4 -> pc = code[pc];
                case 5 -> {
                    return value + other;
                }
                default -> throw new IllegalStateException("at " + pc);
            }
        }
    }

    static long convert(double[] doubles, float[] floats, int[] ints, long[] longs) {
        for (int i = 0; i < ints.length; i++) ints[i] = (int) doubles[i] * 31 + (int) floats[i];
        for (int i = 0; i < longs.length; i++) longs[i] = (long) doubles[i] * 31 + (long) floats[i];
        long sum = 0;
        for (int i = 0; i < ints.length; i += 1 + (int) (sum & 1))
            sum = sum * 31 + (int) doubles[i] + 3 * (long) doubles[i] + 5L * (int) floats[i] + 7 * (long) floats[i];
        return sum;
    }

    static final double[] EXTREMES = {Double.NaN, 1 / 0.0, -1 / 0.0, 0x1p31, -0x1p31, 0x1p31 - 0.5, -0x1p31 - 0.5,
        -0x1p31 - 1, 0x1p63, -0x1p63, 0x1p63 - 1024, -0x1p63 - 2048, -0.0, -0.99};

    /** A twist of 0 stays within the profile. What was stored counts even if the method throws. */
    static long run(int which, int n, int twist) {
        int[] ints = RANDOM.ints(n, -50, 50).toArray(), more = RANDOM.ints(twist == 1 ? n / 2 : n, -50, 50).toArray();
        double[] doubles = RANDOM.doubles(n).toArray();
        byte[] bytes = new byte[twist == 0 ? n : n / twist];
        Cell[] cells = new Cell[n];
        Arrays.setAll(cells, i -> new Cell());
        for (int i = 0; i < n; i++) {
            cells[i].key = ints[i];
            cells[i].next = twist == 1 && ints[i] >= 0 || twist == 2 && i == n / 2 ? null : cells[i / 2];
        }
        long result = 0;
        try {
            switch (which) {
                case 0 -> merge(ints, twist == 2 ? ints : more, n / 2, twist == 3 ? 2 * n : n);
                case 1 -> {
                    if (twist == 1 && n > 0) doubles[n / 2] = Double.NaN;
                    result = partition(doubles, twist < 2 ? 0 : n / twist + 1, 0.5);
                }
                case 2 -> {
                    long[] keys = RANDOM.longs(n, -99, 99).sorted().toArray();
                    for (int key : ints) result = result * 31 + bisect(keys, n - 1 + twist * n, key);
                }
                case 3 -> {
                    short[] table = new short[50];
                    for (int i = 0; i < table.length; i++) table[i] = (short) (i * 77);
                    if (twist == 1 && n > 0) ints[n / 2] = Integer.MIN_VALUE;
                    result = lookUp(ints, table, bytes);
                }
                case 4 -> {
                    Object[] things = new Object[n];
                    Arrays.setAll(things, i -> new Object[] {null, cells[i], ints, "text"}[RANDOM.nextInt(4)]);
                    result = narrow(things, more);
                }
                case 5 -> result = tally(cells, 0);
                case 6 -> result = storeThenLoad(ints, twist == 1 ? more : ints);
                case 7 -> result = hoare(ints, twist == 0 ? ints[n / 2] / 4 : (twist - 2) * 60);
                case 8 -> {
                    char[] text = new char[n];
                    for (int i = 0; i < n; i++) text[i] = (char) (ints[i] > (twist == 1 ? 50 : 25) ? 1 : 0);
                    int offset = twist == 2 ? Integer.MAX_VALUE - 3 : twist == 3 ? -2 : 0;
                    for (int at = 0; at < (twist == 0 ? n / 4 : n); at++) result = result * 31 + mirrored(text, at, offset);
                }
                case 9 -> {
                    int last = new int[] {5, 2, 6, -3}[twist];
                    int[] code = {-2, 7, -1, 0, 3, 1, 0, 4, 9, -2, n, 0, twist == 1 && n % 2 == 0 ? 0 : last};
                    for (int value : ints) result = result * 31 + interpret(code, value * 12345L);
                }
                default -> {
                    float[] floats = new float[n];
                    long[] longs = new long[n];
                    for (int i = 0; i < n; i++) {
                        doubles[i] = twist == 0 ? doubles[i] * ints[i] * 1e7 : EXTREMES[RANDOM.nextInt(EXTREMES.length)];
                        floats[i] = (float) doubles[i];
                    }
                    result = convert(doubles, floats, ints, longs) + Arrays.hashCode(longs);
                }
            }
        } catch (RuntimeException e) {
            result += e.getClass().getName().hashCode();
        }
        for (Cell cell : cells) result = result * 31 + cell.hits + Double.hashCode(cell.weight);
        return result + Arrays.deepHashCode(new Object[] {ints, more, doubles, bytes});
    }

    public static void main(String[] args) throws InterruptedException {
        for (int which = 0; which <= 10; which++) {
            long hash = 0;
            for (int round = 0; round < 400; round++) hash = hash * 31 + run(which, 120 + round % 9, 0);
            StringBuilder line = new StringBuilder(which + ": " + Long.toHexString(hash));
            for (int twist = 1; twist < 4; twist++) {
                hash = 0;
                for (int n = 0; n < 140; n += 1 + n / 12) hash = hash * 31 + run(which, n, twist);
                line.append(' ').append(Long.toHexString(hash));
            }
            System.out.println(line);
        }

        // An interpreter that only jumps back must still let the collector in.
        Thread endless = new Thread(() -> interpret(new int[] {-1, 0, 4, 0}, 1));
        endless.setDaemon(true);
        endless.start();
        Thread.sleep(20);
        System.gc();
        System.out.println("collected");
    }
}
