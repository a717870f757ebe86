import java.util.*;
import java.util.function.*;

/** Boxes, small arrays and captured lambdas that compiled code never allocates keep their values and identities. */
public class JitShortLived {
    static final int RARE = -1;
    static Object kept;

    static Object boxes(int n, int value) {
        Integer i = value;
        Long j = (long) value;
        Short s = (short) value;
        Character c = (char) value;
        if (n != RARE) return i + j + s + c == 1 ? "one" : null;
        return i + " " + j + " " + s + " " + (int) c + " " + (i == Integer.valueOf(value)) + " " + (j == Long.valueOf(value))
                + " " + (s == Short.valueOf((short) value)) + " " + (c == Character.valueOf((char) value));
    }

    @SuppressWarnings("removal")
    static Object constructed(int n, int value) {
        Integer own = new Integer(value), either = n % 2 == 0 ? own : Integer.valueOf(value);
        return n == RARE ? (own == Integer.valueOf(value)) + " " + (either == Integer.valueOf(value)) : own + either == 1 ? "" : null;
    }

    static Object carried(int n, int value) {
        Long sum = 0L;
        for (int i = 0; i < 20; i++) {
            sum += value;
            Long same = sum;
            if (n == RARE && i == 10) return sum + " " + (sum == Long.valueOf(11L * value)) + " " + (sum == same);
        }
        return sum == 1 ? "" : null;
    }

    static Object compared(int n, int value) {
        Integer a = value, b = value;
        if (n % 64 == 0) kept = a;
        return n == RARE ? (a == b) + " " + kept : a == b == (value >= -128 && value < 128) ? null : "wrong";
    }

    static int sum(int... values) {
        int sum = 0;
        for (int i = 0; i < values.length; i++) {
            for (int left = values[i] & 3; left > 0; left--) sum++;
            if (values[i] == 77) continue;
            sum += 1000 / values[i];
        }
        return sum;
    }

    static Object arrays(int n, int value) {
        double[] vector = new double[3];
        for (int i = 2; i >= 0; i--) vector[i] = value * i;
        long total = Objects.hash(value, "x", 2L * value);
        for (int[] step : new int[][] {{0, 1}, {value, 2}}) total += step[0] * step[1];
        for (int i = 0; i <= (n == RARE ? 3 : 2); i++) {
            try {
                total += vector[i] + sum(1, n == RARE ? value : 5, 77);
            } catch (RuntimeException e) {
                return total + " " + Arrays.toString(vector) + " " + e.getMessage();
            }
        }
        return total == 1 ? "" : null;
    }

    static final class Chain {
        final IntUnaryOperator step;

        Chain(IntUnaryOperator step) { this.step = step; }
    }

    static void replace(IntUnaryOperator[] steps, int n) {
        for (int i = 0; n == RARE && i < steps.length; i++) steps[i] = Math::abs;
    }

    static Object captured(int n, int value) {
        IntUnaryOperator add = x -> x + value, twice = x -> add.applyAsInt(add.applyAsInt(x));
        IntUnaryOperator[] steps = {twice.andThen(x -> x * n)};
        replace(steps, n);
        int result = new Chain(steps[0]).step.applyAsInt(-3);
        return n == RARE ? result : result == (2 * value - 3) * n ? null : "wrong";
    }

    record Pair(long sum, int count) {
        static final Pair ZERO = new Pair(0, 0);

        Pair plus(int value) { return new Pair(sum + value, count + 1); }
    }

    static int effects;

    static Object accumulated(int n, int value) {
        Pair total = Pair.ZERO;
        Integer boxed = kept instanceof Integer old ? old : 3;
        for (int i = 0; i < (n == RARE ? value & 7 : n % 30); i++) {
            effects++;
            total = total.plus(value / (i == 6 && n == RARE ? 2 : 1));
            boxed = i + value;
        }
        kept = total;
        if (n == RARE) return total + " " + (total == Pair.ZERO) + " " + (kept == total) + " " + (boxed == Integer.valueOf(boxed));
        return total.count == n % 30 && total.sum == (long) value * total.count && boxed != 999 ? null : "wrong";
    }

    static Object escapesLate(int n, int value) {
        int[] cell = {value, 0};
        for (int i = 0; i < 5 + n % 2; i++) {
            effects += cell[0];
            cell[1] += 10 / (i + 1);
            if (n % 50 == i + 7 * (n & 1)) {
                kept = cell;
                cell[0]++;
                return ((int[]) kept)[0] == value + 1 ? null : "wrong";
            }
        }
        return n == RARE ? cell[0] + " " + cell[1] : null;
    }

    interface Case { Object run(int n, int value); }

    public static void main(String[] args) {
        Case[] cases = {JitShortLived::boxes, JitShortLived::constructed, JitShortLived::carried,
            JitShortLived::compared, JitShortLived::arrays, JitShortLived::captured, JitShortLived::accumulated,
            JitShortLived::escapesLate};
        for (Case each : cases) {
            for (int i = 0; i < 40_000; i++)
                if ("wrong".equals(each.run(i, i % 400 - 200))) System.out.println("wrong at " + i);
            for (int value : new int[] {0, 5, -128, -129, 127, 128, 70_000}) System.out.println(each.run(RARE, value));
        }
    }
}
