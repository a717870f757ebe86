/** Breaks a check that has left its loop, and an assumption about the class hierarchy. */
public class Guesses {
    interface Step { int apply(int value); }
    static class Up implements Step { public int apply(int value) { return value + 1; } }
    static class Down implements Step { public int apply(int value) { return value - 1; } }
    static class Base { int size() { return 1; } }
    static class Late extends Base { int size() { return 2; } }

    static int walk(Step step, int[] values) {
        int sum = 0;
        for (int value : values)
            sum += step.apply(value); // HOISTED
        return sum;
    }

    static int measure(Base base) {
        return base.size();
    }

    public static void main(String[] args) throws Exception {
        Step up = new Up(), down = new Down();
        int[] values = new int[100];
        for (int i = 0; i < 1000; i++) values[0] = walk(up, values) + measure(new Base());
        walk(down, values);
        measure((Base) Class.forName("Guesses$Late").getDeclaredConstructor().newInstance());
    }
}
