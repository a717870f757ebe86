import java.math.BigInteger;
import java.util.Random;

/** Modular powers and StrictMath give the same bits once their inner routines are called from compiled code. */
public class JitNumberIntrinsics {
    static long strict(double x, double y) {
        double[] results = {
            StrictMath.sin(x), StrictMath.cos(x), StrictMath.tan(x), StrictMath.asin(y), StrictMath.acos(y),
            StrictMath.atan(x), StrictMath.log(x), StrictMath.log10(x), StrictMath.log1p(x), StrictMath.expm1(y),
            StrictMath.sinh(y), StrictMath.cosh(y), StrictMath.tanh(x), StrictMath.atan2(y, x), StrictMath.exp(y),
            StrictMath.IEEEremainder(x, y), StrictMath.hypot(x, y), StrictMath.abs(y), x % y, (float) x % (float) y};
        long bits = 0;
        for (double result : results) bits = bits * 31 + Double.doubleToLongBits(result);
        return bits;
    }

    public static void main(String[] args) {
        Random random = new Random(5);
        long sum = 0;
        for (int i = 0; i < 30_000; i++) sum = sum * 31 + strict(random.nextGaussian() * 100, random.nextGaussian());
        System.out.println("StrictMath " + sum);

        sum = 0;
        for (int i = 0; i < 900; i++) {
            int bits = 2 + random.nextInt(400);
            // A modulus of all ones makes the sum carry out of its top limb.
            BigInteger modulus = i % 3 == 0 ? BigInteger.ONE.shiftLeft(64 * (1 + i % 5)).subtract(BigInteger.ONE)
                                            : new BigInteger(bits, random).setBit(0).setBit(bits - 1);
            BigInteger base = i % 4 == 0 ? modulus.subtract(BigInteger.ONE) : new BigInteger(bits + 9, random);
            sum = sum * 31 + base.modPow(new BigInteger(150, random), modulus).hashCode();
        }
        System.out.println("modPow " + sum);
    }
}
