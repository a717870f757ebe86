/** A hot method does without a class whose initializer fails, which it does if the property "failing" is set. */
public class Recovering {
    static class Fast {
        static {
            if (Boolean.getBoolean("failing")) throw new IllegalStateException();
        }

        static int triple(int value) { return 3 * value; }
    }

    static int hot(int value) {
        try {
            return Fast.triple(value);
        } catch (LinkageError error) {
            return value;
        }
    }

    public static void main(String[] arguments) {
        long sum = 0;
        for (int i = 0; i < 5000; i++) sum += hot(i);
        System.out.println(sum);
    }
}
