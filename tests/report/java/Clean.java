/** Nothing holds back the nested classes, though each comes close to a cause that the report looks for. */
public class Clean {
    /** Its loop is vectorized. */
    static class Saxpy {
        static void add(float[] to, float[] from, float scale) {
            for (int i = 0; i < to.length; i++) to[i] += scale * from[i];
        }

        public static void main(String[] args) {
            float[] to = new float[4096], from = new float[4096];
            for (int i = 0; i < from.length; i++) from[i] = i % 17;
            for (int round = 0; round < 500_000; round++) add(to, from, 0.5f);
            System.out.println(to[7]);
        }
    }

    /** Its objects never escape, and its interface call meets two classes. */
    static class Objects {
        record Pair(long low, long high) {}

        interface Mixer {
            long mix(Pair pair);
        }

        public static void main(String[] args) {
            Mixer[] mixers = {pair -> pair.low() * 31 + pair.high(), pair -> pair.low() ^ pair.high() << 3};
            long value = 1;
            for (int i = 0; i < 60_000_000; i++) value = mixers[i & 1].mix(new Pair(value, i));
            System.out.println(value);
        }
    }

    /** Its loops follow one another, so that each ends in code that was compiled before it had ever ended. */
    static class Phases {
        public static void main(String[] args) {
            long seed = 42;
            for (int i = 0; i < 30_000_000; i++) seed = seed * 6364136223846793005L + (seed >>> 29);
            for (int i = 0; i < 30_000_000; i++) seed ^= seed << 13 ^ seed >>> 7 ^ i;
            System.out.println(seed);
        }
    }

    static class Recursion {
        static int fibonacci(int n) {
            return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
        }

        public static void main(String[] args) {
            System.out.println(fibonacci(38));
        }
    }
}
