// flags: -XX:+IgnoreUnrecognizedVMOptions -XX:+VerifyIR
/** Math.min and max of a signalling NaN and a value that cannot be NaN, and a comparison whose result is unused. */
public class JitOddNumbers {
    static int countNans(long n, double x, float y) {
        double[] wide = {Math.min(n, x), Math.max(x, n), Math.min(x, 0.0), Math.max(-0.0, x), Math.max(x, 0.0), Math.min(1.5, x)};
        float[] narrow = {Math.min(n, y), Math.max(y, n), Math.min(-0f, y), Math.max(y, 0f), Math.max(y, -3f)};
        int count = 0;
        for (double value : wide) count += Double.isNaN(value) ? 1 : 0;
        for (float value : narrow) count += Float.isNaN(value) ? 1 : 0;
        return count;
    }

    static int ignoresComparison(int n, double x) {
        if (n < Double.compare(0.0, x)) {}
        return n;
    }

    public static void main(String[] args) {
        double[] doubles = {1, -0.0, 0.0, -2, Double.NaN, Double.longBitsToDouble(0x7ff0000000000001L), Double.longBitsToDouble(0xfff0000000000009L)};
        float[] floats = {1, -0f, 0f, -2, Float.NaN, Float.intBitsToFloat(0x7f800001), Float.intBitsToFloat(0xff800009)};
        long nans = 0, sum = 0;
        for (int i = 0; i < 700_000; i++) {
            nans += countNans(i % 5 - 2, doubles[i % 7], floats[i % 7]);
            sum += ignoresComparison(i % 3 - 1, doubles[i % 7]);
        }
        System.out.println(nans + " " + sum);
    }
}
