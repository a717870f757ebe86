import java.util.Arrays;

/** What the compiler does early, or does again after a guess has failed, cannot be noticed. */
public class JitSpeculationHazards {
    static final int WARM_UP = 30_000;

    static final class Node {
        Node next;
        int value;
    }

    static final class Numbers {
        int first = 0x7ffffff1, second = 0x7ffffff1;
    }

    static Object sink;

    /** The copy fails after it has changed the element that was read before it. */
    static Object readThenCopy(Object[] source, Object[] target) {
        Object before = target[0];
        try {
            System.arraycopy(source, 0, target, 0, 2);
        } catch (ArrayStoreException e) {
            return before;
        }
        return null;
    }

    static void partialCopy() {
        Object[] fitting = {"a", "b"}, target = new String[2];
        for (int i = 0; i < WARM_UP; i++) readThenCopy(fitting, target);
        System.out.println(readThenCopy(new Object[] {"new", 1}, target) + " " + Arrays.toString(target));
    }

    /** One test that varies and one that does not keep the index in bounds between them. */
    static long twoReasons(long[] values, byte[] floors, int index) {
        long sum = values.length;
        for (byte floor : floors) {
            if (index <= (floor & 0xff)) continue;
            if (index >= values.length) throw new IllegalArgumentException();
            sum += values[index];
        }
        return sum;
    }

    static void boundsFromTwoTests() {
        long[] values = {1, 2, 3, 4};
        byte[] floors = {0, 1, 9, 0, 1, 0, 0, 1};
        for (int i = 0; i < WARM_UP; i++) twoReasons(values, floors, 2);
        System.out.println(twoReasons(values, floors, Integer.MIN_VALUE) + " " + twoReasons(values, floors, 3));
    }

    /** Only the test of the array says that its element is a Node. */
    static int elementOfTestedArray(Object[] objects, int trips) {
        int sum = objects[0] == sink ? 1 : 0;
        objects[0].getClass();
        for (int i = 0; i < trips; i++) {
            if (objects instanceof Node[] nodes) sum += nodes[0].next.value;
            sink = new Node();
        }
        return sum;
    }

    static void typeFromAnArray() {
        Node node = new Node();
        node.next = node;
        node.value = 1;
        Object[] nodes = {node}, typed = new Node[] {node}, numbers = {new Numbers()};
        for (int i = 0; i < WARM_UP; i++) elementOfTestedArray(i % 8 == 0 ? nodes : typed, 20);
        long sum = 0;
        for (int i = 0; i < 10_000; i++) sum += elementOfTestedArray(numbers, 1000);
        System.out.println(sum + " " + elementOfTestedArray(typed, 5));
    }

    /** Whichever cast has passed, it is all that says that the object is an array. */
    static int elementOfEitherArray(Object object, byte[] kinds, int index) {
        int found = object.hashCode() & 0;
        for (byte kind : kinds) {
            if (kind == 0) continue;
            Object[] array;
            if (object instanceof String[] strings) {
                array = strings;
            } else if (object instanceof Number[] numbers) {
                array = numbers;
            } else {
                continue;
            }
            if (array[index] == sink) found++;
        }
        return found;
    }

    static void typeFromTwoCasts() {
        Object[] objects = {new String[1], new Long[1], new String[1], new Long[1], ""};
        byte[] kinds = {1, 1, 0, 1, 1, 1, 1, 1};
        sink = null;
        long sum = 0;
        for (int i = 0; i < WARM_UP; i++) sum += elementOfEitherArray(objects[i % 5], kinds, 0);
        System.out.println(sum + " " + elementOfEitherArray(new Numbers(), kinds, 0x70000000));
    }

    /** Neither array is allocated, and the short one has no place for the elements of the long one. */
    static String arraysOfTwoLengths(int n, int rare) {
        int[] brief = new int[2], longer = new int[8];
        for (int i = 0; i < n; i++) {
            brief[1] += i;
            longer[2] += 1;
            longer[3] += 2;
            longer[4] += 3;
            longer[5] += 4;
        }
        return n == rare ? Arrays.toString(brief) + Arrays.toString(longer) : null;
    }

    static void virtualArrays() {
        for (int i = 0; i < WARM_UP; i++) arraysOfTwoLengths(i & 7, -1);
        System.out.println(arraysOfTwoLengths(5, 5));
    }

    public static void main(String[] args) {
        partialCopy();
        boundsFromTwoTests();
        typeFromAnArray();
        typeFromTwoCasts();
        virtualArrays();
    }
}
