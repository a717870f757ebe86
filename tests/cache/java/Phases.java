import java.util.function.IntSupplier;

/** Its hot method meets a new path, a new class and a null long after it has been compiled. */
public class Phases {
    record Small() implements IntSupplier {
        public int getAsInt() { return 1; }
    }

    record Large() implements IntSupplier {
        public int getAsInt() { return 1000; }
    }

    static int hot(int i, Object operand) {
        if (i >= 2000) i = -i;
        return operand instanceof IntSupplier supplier ? i + supplier.getAsInt() : i;
    }

    public static void main(String[] arguments) {
        Object[] operands = {new Small(), new Small(), new Small(), new Large(), null};
        long sum = 0;
        for (int i = 0; i < 5000; i++) sum = sum * 31 + hot(i, operands[i / 1000]) + Integer.toString(i).hashCode();
        System.out.println(sum);
    }
}
