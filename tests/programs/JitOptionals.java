import java.util.Optional;

/** New objects that meet constant ones in a phi, and which of them the interpreter finds there after a failed guess. */
public class JitOptionals {
    static final class Amount {
        static final Amount ZERO = new Amount(0, "zero"), ONE = new Amount(1, "one");
        final long value;
        final String name;
        int marks;

        Amount(long value, String name) {
            this.value = value;
            this.name = name;
        }
    }

    static Object kept;

    static int lengthOf(String text, boolean inspects) {
        Optional<String> found = Optional.ofNullable(text).filter(word -> word.length() > 1);
        if (inspects) kept = found;
        return found.orElse("").length();
    }

    static long total(int[] steps, int inspected) {
        Amount sum = Amount.ZERO;
        for (int i = 0; i < steps.length; i++) {
            if (steps[i] == 1) sum = Amount.ONE;
            else if (steps[i] != 0) sum = new Amount(sum.value + steps[i], sum.name);
            if (i == inspected) kept = sum;
        }
        return sum.value * 8 + sum.name.length();
    }

    /** The constant's field changes between the phi and the load. */
    static int marksOf(int value) {
        Amount amount = (value & 1) == 0 ? Amount.ZERO : new Amount(value, "odd");
        Amount.ZERO.marks++;
        return amount.marks;
    }

    static int compare(int value) {
        Amount amount = (value & 1) == 0 ? Amount.ONE : new Amount(1, "one");
        return amount == Amount.ONE ? 3 : (int) amount.value;
    }

    static String describe(Object object) {
        Amount amount = (Amount) object;
        return amount.value + " " + amount.name + " " + (amount == Amount.ZERO) + " " + (amount == Amount.ONE);
    }

    public static void main(String[] args) {
        String[] words = {"kiln", null, "a", "clay", "glaze"};
        int[][] walks = {{0, 0, 4, 1}, {3, 1, 0, 9}, {0, 0, 0, 0}, {1, 5, 6, 0}};
        long hash = 0;
        for (int i = 0; i < 30_000; i++)
            hash = hash * 31 + lengthOf(words[i % 5], false) + total(walks[i & 3], -1) + marksOf(i) + compare(i);
        System.out.println(hash);
        for (String word : new String[] {null, "clay", "a"})
            System.out.println(lengthOf(word, true) + " " + kept + " " + (kept == Optional.empty()));
        for (int[] place : new int[][] {{0, 1}, {0, 2}, {1, 2}, {3, 3}})
            System.out.println(total(walks[place[0]], place[1]) + " " + describe(kept));
    }
}
