import java.math.*;
import java.util.*;
import java.util.function.*;

/** Big numbers, StrictMath, Random, sorts and short strings give the same results hot as cold. */
public class JitLibraryNumbers {
    static final Random RANDOM = new Random(11);

    static void check(String name, int rounds, IntToLongFunction step) {
        long sum = 0;
        for (int i = 0; i < rounds; i++) {
            try {
                sum = sum * 31 + step.applyAsLong(i);
            } catch (RuntimeException e) {
                sum = sum * 31 + e.getClass().getName().hashCode();
            }
        }
        System.out.println(name + " " + sum);
    }

    /** Words of all ones or all zeros make carries run, and estimates of a quotient go wrong. */
    static BigInteger big() {
        byte[] bytes = new byte[RANDOM.nextInt(RANDOM.nextInt(300) == 0 ? 5000 : RANDOM.nextBoolean() ? 14 : 90)];
        RANDOM.nextBytes(bytes);
        for (int run = RANDOM.nextInt(3); run > 0 && bytes.length > 0; run--) {
            int start = RANDOM.nextInt(bytes.length);
            Arrays.fill(bytes, start, Math.min(bytes.length, start + RANDOM.nextInt(50)), (byte) -RANDOM.nextInt(2));
        }
        return new BigInteger(RANDOM.nextBoolean() ? 1 : -1, bytes);
    }

    static long digest(BigInteger n) {
        return n.hashCode() * 31L + n.bitLength() + (n == BigInteger.ZERO ? 1 << 20 : 0);
    }

    static void checkBig(String name, BinaryOperator<BigInteger> operation) {
        check(name, 6000, i -> {
            BigInteger a = big();
            return digest(operation.apply(a, i % 50 == 0 ? a : i % 997 == 0 ? null : big()));
        });
    }

    static BigDecimal decimal(int i) {
        BigInteger digits = (i % 3 == 0 ? BigInteger.valueOf(RANDOM.nextLong() >> i) : big());
        return new BigDecimal(digits.multiply(BigInteger.TEN.pow(RANDOM.nextInt(45))), RANDOM.nextInt(40) - 10);
    }

    static final double[] EDGES = {0, 0x1p-1022, 0x1p-54, 0x1p-27, 0.3, 0.34657359, 0.41421356, 0.29289321, 0.4375, 0.5, 0.6875,
        0.78125, Math.PI / 4, 0.975, 1, 1.03972077, 1.1875, Math.sqrt(2), Math.PI / 2, 2, 0.75 * Math.PI, 2.4375, Math.PI, 22, 38,
        1000 * Math.PI, 0x1p53, Double.POSITIVE_INFINITY, Double.NaN};

    static double argument() {
        double x = switch (RANDOM.nextInt(4)) {
            case 0 -> Math.scalb(RANDOM.nextDouble(), RANDOM.nextInt(140) - 70);
            case 1 -> EDGES[RANDOM.nextInt(EDGES.length)] * (1 + Math.scalb(RANDOM.nextDouble() - 0.5, -10 - RANDOM.nextInt(50)));
            default -> Math.scalb(RANDOM.nextDouble(), RANDOM.nextInt(7));
        };
        return RANDOM.nextBoolean() ? x : -x;
    }

    static void checkStrict(String name, int rounds, DoubleUnaryOperator function) {
        check(name, rounds, i -> Double.doubleToLongBits(function.applyAsDouble(argument())));
    }

    static long elementary(double x, double y) {
        return Arrays.hashCode(new double[] {Math.exp(x), Math.log(x), Math.log10(x), Math.sin(x), Math.cos(x), Math.pow(x, y),
            Math.pow(x, 2), Math.pow(x, 0.5), Math.pow(2, y), Math.exp(1)});
    }

    /** Math's results differ between virtual machines, but must not within one. */
    static void checkMath() {
        double[] values = new double[150];
        Arrays.setAll(values, i -> i % 13 == 0 ? 2.0 / (1 + i % 4) : argument());
        long[] cold = new long[values.length - 1];
        Arrays.setAll(cold, i -> elementary(values[i], values[i + 1]));
        check("Math", 30_000, i -> elementary(values[i % cold.length], values[i % cold.length + 1]) - cold[i % cold.length]);
    }

    /** Some lie exactly halfway between two doubles, and some are malformed. */
    static String numeral(int i) {
        StringBuilder text = new StringBuilder();
        if (i % 4 == 0) text.append(argument());
        else if (i % 4 == 1) text.append(BigDecimal.valueOf(RANDOM.nextLong() >> 9 | 1).divide(BigDecimal.valueOf(1 << i % 5)));
        else text.append(Long.toUnsignedString(RANDOM.nextLong() >>> RANDOM.nextInt(64))).insert(RANDOM.nextInt(text.length() + 1), '.');
        if (i % 8 == 2) text.append('e').append(RANDOM.nextInt(60) - 30);
        if (i % 17 == 0) text.insert(RANDOM.nextInt(text.length() + 1), "+-.e0 d\0\u0131".charAt(RANDOM.nextInt(9)));
        return i % 97 == 0 ? text.substring(0, 1 + i % 2) : text.toString();
    }

    static long sort(int i) {
        long[] longs = new long[RANDOM.nextInt(i % 50 == 0 ? 3000 : 150)];
        for (int k = 0; k < longs.length; k++)
            longs[k] = i % 7 == 0 ? Long.MAX_VALUE - RANDOM.nextInt(2) : i % 7 == 1 ? k : RANDOM.nextLong() >> i;
        int[] ints = new int[longs.length];
        float[] floats = new float[longs.length];
        double[] doubles = new double[longs.length];
        for (int k = 0; k < longs.length; k++) {
            ints[k] = (int) (longs[k] >> i % 2 * 32);
            floats[k] = (float) (doubles[k] = k % 9 == i % 20 ? EDGES[k % EDGES.length] * -(k % 3) : longs[k]);
        }
        Arrays.sort(longs);
        Arrays.sort(ints, i % 3, ints.length - i % 4);
        Arrays.sort(floats);
        Arrays.sort(doubles);
        return Objects.hash(Arrays.hashCode(longs), Arrays.hashCode(ints), Arrays.hashCode(floats), Arrays.hashCode(doubles));
    }

    static long equality(int i) {
        char[] letters = "abcdefghijklmnopqrstuvwxyz".substring(0, i % 23).toCharArray();
        if (i % 5 == 0 && letters.length > 0) letters[0] = '\u20ac';
        String before = new String(letters);
        if (i % 29 < letters.length) letters[i % 29]++;
        int order = before.compareTo(new String(letters, 0, Math.min(letters.length, i % 31))) + before.compareTo("ab\0\u00ff".substring(0, i % 5));
        return order * 8L + (before.equals(new String(letters)) ? 1 : 0) + (before.equals("abc") ? 2 : 0) + ("".equals(before) ? 4 : 0);
    }

    public static void main(String[] args) {
        checkBig("add", (a, b) -> a.add(b));
        checkBig("subtract", (a, b) -> a.subtract(b));
        checkBig("multiply", (a, b) -> a.multiply(b).add(a.pow(2)));
        checkBig("divide", (a, b) -> a.divide(b));
        checkBig("remainder", (a, b) -> a.remainder(b));
        checkBig("both", (a, b) -> {
            BigInteger[] both = a.multiply(b).add(a.shiftRight(70)).divideAndRemainder(b);
            return both[0].xor(both[1]);
        });
        checkBig("gcd", (a, b) -> a.bitLength() + b.bitLength() > 2000 ? a : a.multiply(b).gcd(b.shiftLeft(a.intValue() & 127)));
        check("modPow", 300, i -> digest(big().modPow(BigInteger.valueOf(RANDOM.nextInt(1 << 20)), big().abs().setBit(0))));
        check("strip", 4000, i -> decimal(i).stripTrailingZeros().hashCode());
        check("underflow", 4000, i -> new BigDecimal(BigInteger.TEN.pow(30), Integer.MIN_VALUE + i % 40).stripTrailingZeros().hashCode());
        check("rounding", 4000, i -> decimal(i).divide(decimal(i + 1), RANDOM.nextInt(30), RoundingMode.values()[i % 7]).hashCode());
        check("by long", 4000, i -> decimal(i).divide(BigDecimal.valueOf(RANDOM.nextLong() >> i), MathContext.DECIMAL128).hashCode());
        check("text", 4000, i -> decimal(i).toString().hashCode());

        int rounds = args.length > 0 ? Integer.parseInt(args[0]) : 20_000;
        checkStrict("sin", rounds, x -> StrictMath.sin(x));
        checkStrict("cos", rounds, x -> StrictMath.cos(x));
        checkStrict("asin", rounds, x -> StrictMath.asin(x));
        checkStrict("acos", rounds, x -> StrictMath.acos(x));
        checkStrict("atan", rounds, x -> StrictMath.atan(x));
        checkStrict("atan2", rounds, x -> StrictMath.atan2(x, argument()));
        checkStrict("log", rounds, x -> StrictMath.log(x));
        checkStrict("log10", rounds, x -> StrictMath.log10(x));
        checkStrict("log1p", rounds, x -> StrictMath.log1p(x));
        checkStrict("expm1", rounds, x -> StrictMath.expm1(x));
        checkStrict("sinh", rounds, x -> StrictMath.sinh(x));
        checkStrict("tanh", rounds, x -> StrictMath.tanh(x));

        checkMath();

        Random constant = new Random(1) {
            @Override protected int next(int bits) { return bits; }
        };
        check("subclass", 12_000, i -> (i > 9000 && i % 7 == 0 ? constant : RANDOM).nextLong());
        check("round", 20_000, i -> {
            double x = i % 3 == 0 ? Math.nextAfter(RANDOM.nextInt(9) - 4.5, i % 5 * 9 - 18) : i % 7 == 0 ? i % 9 - 4.5 : argument();
            return Math.round(x) * 31 + Math.round((float) x);
        });
        check("floor", 20_000, i -> {
            long x = i % 11 == 0 ? Long.MIN_VALUE : RANDOM.nextLong() >> i, y = i > 15_000 ? i % 7 - 3 : 1 + i % 100;
            int n = (int) (x >> i % 2 * 32);
            return Objects.hash(Math.floorMod(n, 7), Math.floorMod(n, 8), Math.floorDiv(n, 1), Math.floorDiv(x, 1L << 40), Math.floorMod(x, -5L),
                Math.floorMod(x, y), Math.floorDiv(x, y), Math.floorMod(n, (int) y), Math.floorDiv(n, (int) y), Math.floorMod(x, (int) y));
        });
        check("symbols", 3000, i -> {
            var symbols = new java.text.DecimalFormatSymbols(Locale.forLanguageTag(i > 2500 && i % 9 == 0 ? "he" : "de"));
            return Objects.hash(symbols.getMinusSign(), symbols.getPercent(), symbols.getPerMill());
        });
        check("parse", rounds, i -> Double.doubleToLongBits(Double.parseDouble(numeral(i))));
        check("sort", 1500, JitLibraryNumbers::sort);
        check("equals", 12_000, JitLibraryNumbers::equality);
        check("digits", 12_000, i -> {
            long n = (i % 20 == 19 ? Long.MIN_VALUE : BigInteger.TEN.pow(i % 20).longValue()) * (i % 7 < 3 ? -1 : 1) + i % 3 - 1;
            return (n + " " + (int) n + " " + (int) (n >> 32)).hashCode();
        });
    }
}
