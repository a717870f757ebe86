import java.util.Iterator;
import java.util.stream.IntStream;

/** Each nested class with a main method calls a method that is too big to inline, on the line that names it. */
public class Oversized {
    static int scramble(int x) {
        x = (x ^ x >>> 7) * 1000003 + (x << 1) - (x >>> 2 | 300) + (x & 40000) - (x >> 3 ^ 900);
        x = (x ^ x >>> 8) * 1007922 + (x << 2) - (x >>> 3 | 301) + (x & 40031) - (x >> 4 ^ 901);
        x = (x ^ x >>> 9) * 1015841 + (x << 3) - (x >>> 4 | 302) + (x & 40062) - (x >> 5 ^ 902);
        x = (x ^ x >>> 10) * 1023760 + (x << 4) - (x >>> 5 | 303) + (x & 40093) - (x >> 6 ^ 903);
        x = (x ^ x >>> 11) * 1031679 + (x << 5) - (x >>> 6 | 304) + (x & 40124) - (x >> 7 ^ 904);
        x = (x ^ x >>> 12) * 1039598 + (x << 1) - (x >>> 7 | 305) + (x & 40155) - (x >> 8 ^ 905);
        x = (x ^ x >>> 13) * 1047517 + (x << 2) - (x >>> 8 | 306) + (x & 40186) - (x >> 9 ^ 906);
        x = (x ^ x >>> 14) * 1055436 + (x << 3) - (x >>> 2 | 307) + (x & 40217) - (x >> 10 ^ 907);
        x = (x ^ x >>> 15) * 1063355 + (x << 4) - (x >>> 3 | 308) + (x & 40248) - (x >> 11 ^ 908);
        x = (x ^ x >>> 16) * 1071274 + (x << 5) - (x >>> 4 | 309) + (x & 40279) - (x >> 3 ^ 909);
        x = (x ^ x >>> 17) * 1079193 + (x << 1) - (x >>> 5 | 310) + (x & 40310) - (x >> 4 ^ 910);
        x = (x ^ x >>> 18) * 1087112 + (x << 2) - (x >>> 6 | 311) + (x & 40341) - (x >> 5 ^ 911);
        x = (x ^ x >>> 19) * 1095031 + (x << 3) - (x >>> 7 | 312) + (x & 40372) - (x >> 6 ^ 912);
        x = (x ^ x >>> 7) * 1102950 + (x << 4) - (x >>> 8 | 313) + (x & 40403) - (x >> 7 ^ 913);
        x = (x ^ x >>> 8) * 1110869 + (x << 5) - (x >>> 2 | 314) + (x & 40434) - (x >> 8 ^ 914);
        x = (x ^ x >>> 9) * 1118788 + (x << 1) - (x >>> 3 | 315) + (x & 40465) - (x >> 9 ^ 915);
        x = (x ^ x >>> 10) * 1126707 + (x << 2) - (x >>> 4 | 316) + (x & 40496) - (x >> 10 ^ 916);
        x = (x ^ x >>> 11) * 1134626 + (x << 3) - (x >>> 5 | 317) + (x & 40527) - (x >> 11 ^ 917);
        x = (x ^ x >>> 12) * 1142545 + (x << 4) - (x >>> 6 | 318) + (x & 40558) - (x >> 3 ^ 918);
        x = (x ^ x >>> 13) * 1150464 + (x << 5) - (x >>> 7 | 319) + (x & 40589) - (x >> 4 ^ 919);
        return x;
    }

    static class InMain {
        public static void main(String[] args) {
            int total = 0;
            for (int i = 0; i < 4_000_000; i++) {
                total += scramble(i); // InMain
            }
            System.out.println(total);
        }
    }

    static class InCallee {
        static int bucket(int key) {
            return scramble(key) & 63; // InCallee
        }

        static int total(int from) {
            int total = 0;
            for (int i = from; i < from + 1000; i++) total += bucket(i);
            return total;
        }

        public static void main(String[] args) {
            int total = 0;
            for (int round = 0; round < 4_000; round++) total += total(round);
            System.out.println(total);
        }
    }

    /** LLVM inlines this one. */
    static int stir(int x) {
        x = (x ^ x >>> 7) * 1000003 + (x << 1) - (x >>> 2 | 300) + (x & 40000);
        x = (x ^ x >>> 8) * 1007922 + (x << 2) - (x >>> 3 | 301) + (x & 40031);
        x = (x ^ x >>> 9) * 1015841 + (x << 3) - (x >>> 4 | 302) + (x & 40062);
        x = (x ^ x >>> 10) * 1023760 + (x << 4) - (x >>> 5 | 303) + (x & 40093);
        x = (x ^ x >>> 11) * 1031679 + (x << 5) - (x >>> 6 | 304) + (x & 40124);
        x = (x ^ x >>> 12) * 1039598 + (x << 1) - (x >>> 7 | 305) + (x & 40155);
        x = (x ^ x >>> 13) * 1047517 + (x << 2) - (x >>> 8 | 306) + (x & 40186);
        x = (x ^ x >>> 14) * 1055436 + (x << 3) - (x >>> 2 | 307) + (x & 40217);
        x = (x ^ x >>> 15) * 1063355 + (x << 4) - (x >>> 3 | 308) + (x & 40248);
        x = (x ^ x >>> 16) * 1071274 + (x << 5) - (x >>> 4 | 309) + (x & 40279);
        x = (x ^ x >>> 17) * 1079193 + (x << 1) - (x >>> 5 | 310) + (x & 40310);
        x = (x ^ x >>> 18) * 1087112 + (x << 2) - (x >>> 6 | 311) + (x & 40341);
        x = (x ^ x >>> 19) * 1095031 + (x << 3) - (x >>> 7 | 312) + (x & 40372);
        return x;
    }

    static class ForTier1 {
        public static void main(String[] args) {
            int total = 0;
            for (int i = 0; i < 4_000_000; i++) {
                total += stir(total + i); // ForTier1
            }
            System.out.println(total);
        }
    }

    static class InLambda {
        public static void main(String[] args) {
            System.out.println(IntStream.range(0, 500_000)
                    .map(i -> scramble(i) + 1) // InLambda
                    .sum());
        }
    }

    static class InAnonymousClass {
        public static void main(String[] args) {
            Iterable<Integer> keys = () -> new Iterator<>() {
                int count;

                public boolean hasNext() { return count < 4_000_000; }

                public Integer next() {
                    return scramble(count++) & 63; // InAnonymousClass
                }
            };
            int total = 0;
            for (int key : keys) total += key;
            System.out.println(total);
        }
    }
}
