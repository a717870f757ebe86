import java.util.stream.IntStream;

/** Each nested class with a main method breaks a guess of its compiled code, on the line that names it. */
public class Deoptimizing {
    static class InMain {
        public static void main(String[] args) {
            long value = 1;
            for (int i = 0; i < 120_000_000; i++) {
                if (i >= 60_000_000) { // InMain
                    value += i >> 3;
                }
                value ^= value << 5 ^ i;
            }
            System.out.println(value);
        }
    }

    static class InCallee {
        interface Scale {
            int apply(int x);
        }

        static int scaled(Scale scale, int x) {
            return scale.apply(x); // InCallee
        }

        static int total(Scale scale) {
            int total = 0;
            for (int i = 0; i < 1000; i++) total = total * 31 + scaled(scale, i);
            return total;
        }

        public static void main(String[] args) {
            Scale[] scales = {x -> x * 3, x -> x + 7};
            long total = 0;
            for (int round = 0; round < 100_000; round++) total += total(scales[round / 50_000]);
            System.out.println(total);
        }
    }

    static class InLambda {
        static int weight(int round) {
            int[] weights = new int[round / 60_000 + 1];
            return IntStream.range(0, 1000)
                    .map(i -> weights.length == 1 ? i * i : i + weights[1]) // InLambda
                    .sum();
        }

        public static void main(String[] args) {
            long total = 0;
            for (int round = 0; round < 120_000; round++) total += weight(round);
            System.out.println(total);
        }
    }

    static class ByNewClass {
        static class Step {
            int next(int x) { return x * 5 + 1; }
        }

        static class Leap extends Step {
            @Override
            int next(int x) { return x * 9 + 3; }
        }

        static int walk(Step step, int x) {
            for (int i = 0; i < 1000; i++) {
                x = step.next(x); // ByNewClass
            }
            return x;
        }

        static Step make(String name) throws ReflectiveOperationException {
            return (Step) Class.forName("Deoptimizing$ByNewClass$" + name).getDeclaredConstructor().newInstance();
        }

        public static void main(String[] args) throws ReflectiveOperationException {
            int x = 1;
            for (String name : new String[] {"Step", "Leap"}) {
                Step step = make(name);
                for (int round = 0; round < 60_000; round++) x = walk(step, x);
            }
            System.out.println(x);
        }
    }

    static class ByHoistedCheck {
        static boolean isCareful;

        static long total() {
            long total = 0;
            for (int i = 0; i < 100_000; i++) {
                total *= 7;
                if (isCareful) total += i / 3; // ByHoistedCheck
            }
            return total;
        }

        public static void main(String[] args) {
            long total = 0;
            for (int round = 0; round < 600; round++) {
                isCareful = round >= 300;
                total += total();
            }
            System.out.println(total);
        }
    }

    static class ByException {
        static int at(int[] table, int index) {
            try {
                return table[index]; // ByException
            } catch (ArrayIndexOutOfBoundsException e) {
                return -1;
            }
        }

        public static void main(String[] args) {
            int[] table = new int[1000];
            long total = 0;
            for (int i = 0; i < 40_000_000; i++) total = total * 3 + at(table, i % 1000 + i / 20_000_000);
            System.out.println(total);
        }
    }

    /** Its branch comes within a few bytes of the loop's own test. */
    static class AtLoopStart {
        static long total(int count, int marked) {
            int total = 0;
            for (int i = 0; i < count; i++) {
                if (i == marked) { // AtLoopStart
                    total /= 7;
                }
                total = total * 3 + i;
            }
            return total;
        }

        public static void main(String[] args) {
            long total = 0;
            for (int round = 0; round < 200_000; round++) total += total(1000, round / 100_000 * 500 - 1);
            System.out.println(total);
        }
    }
}
